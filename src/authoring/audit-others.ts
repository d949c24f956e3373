/** Audits shell and JavaScript scripts. They always need a process, so the findings say what that process needs. */

import { existsSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join, posix } from "node:path";
import { type AnyNode, parse as parseJavaScript } from "acorn";
import { forEachChild, parse as parseShell, type SyntaxNode } from "unbash";
import { readSkillFile } from "../skills/files.ts";
import { isLiteral } from "../skills/shell.ts";
import type { Finding, ScriptAudit } from "./audit.ts";

type Found = [kind: Finding["kind"], name: string, position: number];

const words = (text: string): Set<string> => new Set(text.split(/\s+/));

const SHELL_BUILTINS = words(`. : [ alias bg break builtin caller cd command compgen complete continue declare dirs
  disown echo exec exit export false fg getopts hash jobs kill let local mapfile popd printf pushd pwd read readarray
  readonly return set shift shopt source test times trap true type typeset ulimit umask unalias unset wait`);
const NETWORK_PROGRAMS = words("curl wget gh glab ssh scp sftp aws az gcloud kubectl npx pip pip3 uvx");
const NODE_MODULES: Record<string, Finding["kind"]> = {
  child_process: "subprocess",
  ...Object.fromEntries(["http", "https", "http2", "net", "tls", "dns", "dgram"].map((name) => [name, "network"])),
};

function readShell(source: string): Found[] {
  // The shell takes both for part of a word.
  if (source.startsWith("\uFEFF")) return [["syntax_error", "it starts with a byte order mark", 0]];
  if (/^.*\r\n/.test(source)) return [["syntax_error", "it has Windows line ends (CRLF)", 0]];
  const script = parseShell(source);
  const [error] = script.errors ?? [];
  if (error) return [["syntax_error", error.message, error.pos]];
  const found: Found[] = [];
  const functions = new Set<string>();
  const visit = (node: SyntaxNode): void => {
    if (node.type === "Function") functions.add(node.name.value);
    if (node.type === "Command" && node.name && isLiteral(node.name)) {
      const [first] = node.args;
      const replaced = node.name.value === "exec" && first?.type === "Word" && isLiteral(first);
      const name = replaced ? first.value : node.name.value;
      const kind = name === "eval" ? "dynamic_code" : NETWORK_PROGRAMS.has(name) ? "network" : "subprocess";
      if (!SHELL_BUILTINS.has(name)) found.push([kind, name, node.pos]);
    }
    forEachChild(node, visit);
  };
  visit(script);
  return found.filter(([, name]) => !functions.has(name));
}

function readJavaScript(source: string, script: string, isInstalled: (name: string) => boolean): Found[] {
  const types =
    ({ mjs: ["module"], cjs: ["commonjs"] } as const)[script.slice(-3)] ?? (["commonjs", "module"] as const);
  const errors: Found[] = [];
  const pending: unknown[] = [];
  for (const sourceType of types) {
    try {
      pending.push(parseJavaScript(source, { ecmaVersion: "latest", sourceType }));
      break;
    } catch (error) {
      const { message, pos = 0 } = error as SyntaxError & { pos?: number };
      errors.push(["syntax_error", message.replace(/ \(\d+:\d+\)$/, ""), pos]);
    }
  }
  // Of two readings, the one that got further is the one that was meant.
  if (pending.length === 0) return errors.sort((a, b) => b[2] - a[2]).slice(0, 1);

  const found: Found[] = [];
  const imported = (what: AnyNode): void => {
    if (what.type !== "Literal") return void found.push(["dynamic_code", "import", what.start]);
    const path = String(what.value);
    const name = /^(?:node:)?((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? path;
    if (/^(?:[./#]|file:|data:)/.test(path)) return;
    const kind = isBuiltin(path) ? NODE_MODULES[name] : isInstalled(name) ? "installed_package" : "missing_package";
    if (kind) found.push([kind, name, what.start]);
  };
  while (pending.length > 0) {
    const node = pending.pop() as AnyNode | null;
    if (typeof node !== "object" || !node) continue;
    if ("source" in node && node.type && node.source) imported(node.source);
    if (node.type === "CallExpression" && node.callee.type === "Identifier") {
      if (node.callee.name === "require" && node.arguments[0]) imported(node.arguments[0]);
      if (node.callee.name === "fetch") found.push(["network", "fetch", node.start]);
    }
    for (const child of Object.values(node)) pending.push(child);
  }
  return found;
}

export function auditOther(dir: string, script: string): ScriptAudit {
  const isShell = /\.sh$/i.test(script);
  const source = new TextDecoder("utf-8", { ignoreBOM: isShell }).decode(readSkillFile(dir, script));
  const folders = script.split("/").map((_, index, names) => posix.join(...names.slice(0, index)));
  const isInstalled = (name: string): boolean =>
    folders.some((folder) => existsSync(join(dir, folder, "node_modules", name)));
  const found = isShell ? readShell(source) : readJavaScript(source, script, isInstalled);

  // Each name once, where it first stands.
  const findings = new Map<string, Finding>();
  let [line, counted] = [1, 0];
  for (const [kind, name, position] of found.sort((a, b) => a[2] - b[2])) {
    line += source.slice(counted, position).split("\n").length - 1;
    counted = position;
    if (!findings.has(name)) findings.set(name, { kind, name, file: script, line, optional: false });
  }
  const verdict = found[0]?.[0] === "syntax_error" ? "invalid" : "needs_process";
  return { script, verdict, findings: [...findings.values()] };
}

/** Audits shell and JavaScript scripts. They always need a process, so the findings say what that process needs. */

import { existsSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join, posix } from "node:path";
import { type AnyNode, parse as parseJavaScript } from "acorn";
import { forEachChild, parse as parseShell, type SyntaxNode } from "unbash";
import type { Packages } from "../contract/packages.ts";
import { readSkillFile } from "../skills/files.ts";
import { isLiteral } from "../skills/shell.ts";
import type { Finding, ScriptAudit } from "./audit.ts";
import type { FileAudit } from "./audit-links.ts";

/** Besides findings: a piece of text, which may be a URL or another script's path, and a file that is loaded. */
type Found = [kind: Finding["kind"] | "text" | "loads", name: string, position: number];

const words = (text: string): Set<string> => new Set(text.split(/\s+/));

const SHELL_BUILTINS = words(`. : [ alias bg break builtin caller cd command compgen complete continue declare dirs
  disown echo exec exit export false fg getopts hash jobs kill let local mapfile popd printf pushd pwd read readarray
  readonly return set shift shopt source test times trap true type typeset ulimit umask unalias unset wait`);
const NETWORK_PROGRAMS = words("curl wget gh glab ssh scp sftp aws az gcloud kubectl npx pip pip3 uvx");
const NETWORK_PACKAGES = words("axios got ky node-fetch undici openai @anthropic-ai/sdk");
const NODE_MODULES: Record<string, Finding["kind"]> = {
  child_process: "subprocess",
  ...Object.fromEntries(["http", "https", "http2", "net", "tls", "dns", "dgram"].map((name) => [name, "network"])),
};

const SCRIPT_PATH = /^[^\s:]*\w\.(?:py|sh|[cm]?js)$/;
const URL_START = /^(https?:\/\/(?:(?:[\w-]+\.)+[\w-]+|localhost))(:\d*)?(?=$|[/?$])/i;
/** URLs that are only names. */
const NAMES = /[/.](?:example\.\w+|w3\.org|schema\.org|purl\.org|sitemaps\.org|openxmlformats\.org)$/;
/** What these are given is shown, and neither fetched nor run. */
const SHOWS = words("echo printf log warn error info");
const CALLS_HTTP = /\bhttps?["')]*\.(?:get|request)\b|\b(?:get|request)\b[^{}]*\}\s*(?:from|= require)/;

function readShell(source: string): Found[] {
  // The shell takes both for part of a word.
  if (source.startsWith("\uFEFF")) return [["syntax_error", "it starts with a byte order mark", 0]];
  if (/^.*\r\n/.test(source)) return [["syntax_error", "it has Windows line ends (CRLF)", 0]];
  const script = parseShell(source);
  const [error] = script.errors ?? [];
  if (error) return [["syntax_error", error.message, error.pos]];
  const found: Found[] = [];
  const functions = new Set<string>();
  const shown = new Set<SyntaxNode>();
  const visit = (node: SyntaxNode): void => {
    if (node.type === "Function") functions.add(node.name.value);
    if (node.type === "Command" && node.name && isLiteral(node.name)) {
      const [first] = node.args;
      const replaced = node.name.value === "exec" && first?.type === "Word" && isLiteral(first);
      const name = replaced ? first.value : node.name.value;
      const kind = name === "eval" ? "dynamic_code" : NETWORK_PROGRAMS.has(name) ? "network" : "subprocess";
      if (!SHELL_BUILTINS.has(name)) found.push([kind, name, node.pos]);
      if ((name === "source" || name === ".") && first?.type === "Word") found.push(["loads", first.value, node.pos]);
      if (SHOWS.has(name) || name === "source" || name === ".") for (const word of node.args) shown.add(word);
    }
    if (node.type === "Word" && !shown.has(node)) {
      // A variable's default is as good as the text itself.
      found.push(["text", node.value.replace(/^\$\{\w+:?[-=](.*)\}$/, "$1"), node.pos]);
    }
    forEachChild(node, visit);
  };
  visit(script);
  return found.filter(([, name]) => !functions.has(name));
}

/** Whether it is `globalThis.fetch`, or gives `fetch` another name, as code does whose tests replace it. */
function handsOnFetch(node: AnyNode): boolean {
  const nameOf = (part?: AnyNode | null): string => (part?.type === "Identifier" ? part.name : "");
  if (node.type === "MemberExpression")
    return /^global(?:This)?$/.test(nameOf(node.object)) && nameOf(node.property) === "fetch";
  if (node.type === "VariableDeclarator") return nameOf(node.init) === "fetch";
  return (node.type === "AssignmentPattern" || node.type === "LogicalExpression") && nameOf(node.right) === "fetch";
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
    if (path.startsWith(".")) return void found.push(["loads", path, what.start]);
    if (/^(?:[/#]|file:|data:)/.test(path)) return;
    const onlyListens = /^https?$/.test(name) && source.includes("createServer") && !CALLS_HTTP.test(source);
    if (onlyListens) return void found.push(["network", `${name}.createServer`, what.start]);
    if (NETWORK_PACKAGES.has(name)) found.push(["network", name, what.start]);
    const kind = isBuiltin(path) ? NODE_MODULES[name] : isInstalled(name) ? "installed_package" : "missing_package";
    if (kind) found.push([kind, name, what.start]);
  };
  while (pending.length > 0) {
    const node = pending.pop() as AnyNode | null;
    if (typeof node !== "object" || !node) continue;
    if ("source" in node && node.type && node.source) imported(node.source);
    if (node.type === "CallExpression" && node.callee.type === "Identifier") {
      if (node.callee.name === "require" && node.arguments[0]) imported(node.arguments[0]);
      // Only a web page can fetch a bare path.
      const isPath = /^["'`]\//.test(source.slice(node.arguments[0]?.start ?? 0).slice(0, 2));
      if (node.callee.name === "fetch" && !isPath) found.push(["network", "fetch", node.start]);
    }
    if (handsOnFetch(node)) found.push(["network", "fetch", node.start]);
    const text = node.type === "Literal" ? node.value : node.type === "TemplateElement" && node.value.cooked;
    if (typeof text === "string") found.push(["text", text, node.start]);
    for (const child of Object.values(node)) pending.push(child);
  }
  return found;
}

function namesIn(texts: string[]): ScriptAudit["names"] {
  const [hosts, loopback] = [new Set<string>(), new Set<string>()];
  for (const text of texts) {
    const [, origin, port = ""] = URL_START.exec(text.toLowerCase()) ?? [];
    if (!origin || NAMES.test(origin)) continue;
    if (port !== ":") hosts.add(origin.replace("https://", "") + port);
    else if (/\/(?:localhost|127\.0\.0\.1)$/.test(origin)) loopback.add(origin);
  }
  return { ...(hosts.size > 0 && { hosts: [...hosts].sort() }), ...(loopback.size > 0 && { loopback: [...loopback] }) };
}

export function auditOther(dir: string, script: string, packages?: Packages): FileAudit {
  const isShell = /\.sh$/i.test(script);
  const source = new TextDecoder("utf-8", { ignoreBOM: isShell }).decode(readSkillFile(dir, script));
  const folders = script.split("/").map((_, index, names) => posix.join(...names.slice(0, index)));
  const isInstalled = (name: string): boolean =>
    folders.some((folder) => existsSync(join(dir, folder, "node_modules", name))) ||
    (packages?.npm?.some(({ path }) => path === `node_modules/${name}`) ?? false);
  const found = isShell ? readShell(source) : readJavaScript(source, script, isInstalled);

  // Each name once, where it first stands.
  const findings = new Map<string, Finding>();
  let [line, counted] = [1, 0];
  for (const [kind, name, position] of found.sort((a, b) => a[2] - b[2])) {
    line += source.slice(counted, position).split("\n").length - 1;
    counted = position;
    if (kind === "text" || kind === "loads" || findings.has(`${kind} ${name}`)) continue;
    findings.set(`${kind} ${name}`, { kind, name, file: script, line, optional: false });
  }
  const verdict = found[0]?.[0] === "syntax_error" ? "invalid" : "needs_process";
  const all = (wanted: Found[0]): string[] => found.flatMap(([kind, name]) => (kind === wanted ? name : []));
  const [texts, loads] = [all("text"), all("loads")];
  const mayStart = isShell || all("subprocess").length > 0;
  return {
    script,
    verdict,
    findings: [...findings.values()],
    names: namesIn(texts),
    loads,
    starts: mayStart ? texts.filter((text) => SCRIPT_PATH.test(text) && !loads.includes(text)) : [],
    hasMain: /require\.main|import\.meta\.main|process\.argv|BASH_SOURCE.*\$\{?0|\$\{?0.*BASH_SOURCE/.test(source),
  };
}

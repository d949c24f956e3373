/** What a tool call does, in the terms that rules have: commands, a path, a subject. */

import { type Language, languageOf } from "../contract/languages.ts";
import { resolvePath } from "../files/paths.ts";
import type { ExecutionContext } from "./activation.ts";
import { matchesDomain, matchesWords } from "./rules.ts";

export interface ToolCall {
  name: string;
  input: Readonly<Record<string, unknown>>;
  /** For a tool of the host's own: the text that the pattern in `Tool(pattern)` is matched against. */
  subject?: string;
}

export const PATH_TOOLS: ReadonlySet<string> = new Set([
  ...["Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "Glob", "Grep"],
]);

export const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
export const slashed = (path: string): string => path.replaceAll("\\", "/");

/** The path that a file tool reaches. Absent when that cannot be told. */
export function pathOf({ name, input }: ToolCall, cwd: string): string | undefined {
  const written = text(input.file_path ?? input.notebook_path ?? input.path) ?? ".";
  const glob = name === "Glob" ? (text(input.pattern) ?? "") : "";
  // A backslash is a separator on one system and a letter on another, and braces can hide a step up.
  if ((written.includes("\\") && written.includes("..")) || /\.\.|[{,(|]\//.test(glob)) return undefined;
  return resolvePath(glob, resolvePath(slashed(written), slashed(cwd)));
}

/**
 * A skill's path pattern as Claude Code reads it, after gitignore: a bare name matches at any depth, and a folder
 * stands for what is in it. `/x` starts at the project there, and is also what `{baseDir}/x` becomes.
 */
export function skillPatterns(pattern: string, cwd: string, { baseDir }: ExecutionContext): string[] {
  const path = slashed(pattern);
  const spellings = /^\/(?!\/)/.test(path) ? [path, `.${path}`] : [/^[^/~]+\/?$/.test(path) ? `**/${path}` : path];
  return spellings
    .flatMap((each) => (each.endsWith("*") ? each : `${each}/**`))
    .flatMap((each) => [cwd, baseDir].map((base) => resolvePath(each, slashed(base))));
}

/** Programs that only run the rest of their line, each with the options that it may have. */
const WRAPPERS = new Map([
  ["timeout", /^(?:-[\w=.-]+|[\d.]+[smhd]?)$/],
  ["nice", /^(?:-n|-?n?-?\d+)$/],
  ["stdbuf", /^-[ioe]\w+$/],
  ["time", /^-p$/],
  ...["nohup", "command", "builtin", "noglob", "xargs"].map((name) => [name, /^--$/] as const),
]);

/** The command inside `timeout 30 ...` and its like, which is what Claude Code matches. */
export function unwrap(words: string[]): string[] {
  let at = 0;
  for (let options = WRAPPERS.get(words[0] ?? ""); options; options = WRAPPERS.get(words[at] ?? "")) {
    do at++;
    while (options.test(words[at] ?? ""));
  }
  return words.slice(at);
}

const STARTED_BY: Record<Language, string[][]> = {
  python: [["python"], ["python3"]],
  shell: [["bash"], ["sh"], []],
  javascript: [["node"]],
};

/** The Bash commands that a `run_skill_script` call amounts to. Skills write their rules for those. */
export function scriptCommands({ input }: ToolCall, baseDir: string): string[][] {
  const script = text(input.script);
  if (script === undefined) return [];
  const path = script.includes("/") ? script : `scripts/${script}`;
  const argv = [input.argv ?? input.args ?? []].flat().map(String);
  const files = path.startsWith("/") ? [path] : [path, `${baseDir}/${path}`];
  return STARTED_BY[languageOf(path) ?? "python"].flatMap((words) => files.map((file) => [...words, file, ...argv]));
}

export function matchesSubject(pattern: string, { name, input, subject }: ToolCall): boolean {
  if (name === "WebFetch" && pattern.startsWith("domain:")) {
    const url = text(input.url) ?? "";
    return URL.canParse(url) && matchesDomain(pattern.slice("domain:".length), new URL(url).hostname);
  }
  const line = subject ?? (name === "Skill" || name === "run_skill_script" ? text(input.skill) : undefined);
  return line !== undefined && matchesWords(pattern, line);
}

/**
 * Instructions name a skill's files as if from its own folder, or by where it was installed. Real bash knows neither, so
 * such words are rewritten. Whether the current folder has the path is tested when the command runs, since the line may
 * have changed folder or made the file by then.
 */

import { type Command, forEachChild, type SyntaxNode, type Word } from "unbash";
import { shellWord } from "../../backends/process/command.ts";
import { languageOf } from "../../contract/languages.ts";
import { insidePath, resolvePath, WORK } from "../../files/paths.ts";
import { unwrap } from "../../skills/calls.ts";
import { isLiteral, parseShell } from "../../skills/shell.ts";
import type { FileView } from "../view.ts";

/** Their words are text, or name what is to be made or removed. */
const NO_INPUTS = /^(?:echo|printf|mkdir|touch|rm|rmdir|mv|tee|git|basename|dirname|chmod|export)$/;
const LAST_IS_TARGET = /^(?:cp|ln|install|rsync)$/;
/** For any other command, a bare name such as `data.csv` is more likely an input that was forgotten. */
const TAKES_BARE_NAMES = /^(?:cat|head|tail|wc|ls|cd|source|\.)$/;
const FIRST_IS_PATTERN = /^(?:[ef]?grep|rg|sed|awk|jq)$/;
const INTERPRETER = /^(?:python[\d.]*|node|bash|sh|uv)$/;
/** Their value is a file to write, or a pattern. */
const NO_INPUT_OPTION = /^(?:-[oe]|-i?(?:path|name)|--(?:out|exclude|include)[\w-]*)=?$/;

type Edit = [start: number, end: number, text: string];

export function withSkillPaths(line: string, view: FileView): string {
  const baseDir = view.current?.baseDir;
  if (!baseDir) return line;
  const edits: Edit[] = [];
  const inSkill = (path: string): boolean =>
    Boolean(insidePath(path) && view.kindOf(resolvePath(`./${path}`, baseDir)));

  function rewrite(word: Word, role: "script" | "file" | "argument"): void {
    const flag = /^--?[\w-]+=/.exec(word.text)?.[0] ?? "";
    const [start, whole] = [word.pos + flag.length, word.value.slice(flag.length)];
    if (line.slice(word.pos, word.end) !== word.text || NO_INPUT_OPTION.test(flag) || whole.length > 1024) return;
    const isExact = isLiteral(word) && !/[*?[]/.test(whole);
    // Of a pattern or a word with a variable, only the folders at its start are known.
    const path = isExact ? whole : whole.replace(/[*?[{$`].*/s, "").replace(/[^/]*$/, "");
    if (role === "argument" && !path.includes("/")) return;
    if (inSkill(path)) {
      // As in the built-in shell, a skill's script wins over a file at the same path of the working directory.
      const isLocal = `${role === "script" ? `$PWD != ${WORK} && ` : ""}-e ${shellWord(path)}`;
      edits.push([start, start, `"$([[ ${isLocal} ]] || builtin echo ${shellWord(`${baseDir}/`)})"`]);
      return;
    }
    const installed = isExact && (role === "script" || /(?:^|\/)skills\//.test(path)) && view.installed(path);
    if (!installed || !view.kindOf(installed)) return;
    const written = line.slice(start, word.end);
    const choice = `[[ -e ${written} ]] && builtin printf %s ${written} || builtin echo ${shellWord(installed)}`;
    edits.push([start, word.end, `"$(${choice})"`]);
  }

  function rewriteCommand({ name, args }: Command): void {
    const all = [name, ...args].filter((word) => word?.type === "Word");
    const [first, ...rest] = all.slice(all.length - unwrap(all.map(({ value }) => value)).length);
    if (!first || NO_INPUTS.test(first.value)) return;
    if (first.value.includes("/")) rewrite(first, "script");
    const starts = INTERPRETER.test(first.value);
    const script = starts ? rest.find(({ value }) => !/^(?:-|run$|python[\d.]*$)/.test(value)) : undefined;
    const pattern =
      FIRST_IS_PATTERN.test(first.value) &&
      rest.find(({ value }, at) => !value.startsWith("-") && !/^-[ABCm]$/.test(rest[at - 1]?.value ?? ""));
    const target = LAST_IS_TARGET.test(first.value) && rest.at(-1);
    for (const [index, word] of rest.entries()) {
      const before = rest[index - 1]?.value ?? "";
      if (NO_INPUT_OPTION.test(before) || word === pattern || word === target) continue;
      if (word === script && languageOf(word.value)) rewrite(word, "script");
      else rewrite(word, TAKES_BARE_NAMES.test(first.value) ? "file" : "argument");
    }
  }

  const visit = (node: SyntaxNode): void => {
    if (node.type === "Command") rewriteCommand(node);
    if (node.type === "For") for (const word of node.wordlist ?? []) rewrite(word, "argument");
    if (node.type === "Redirect" && node.operator === "<" && node.target) rewrite(node.target, "argument");
    forEachChild(node, visit);
  };
  try {
    visit(parseShell(line));
  } catch {
    // Bash says what is wrong with it.
    return line;
  }
  return edits
    .sort(([a], [b]) => b - a)
    .reduce((text, [start, end, put]) => text.slice(0, start) + put + text.slice(end), line);
}

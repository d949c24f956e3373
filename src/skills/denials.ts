/** `disallowed-tools`. Where an allowing rule must surely match, a denying one need only possibly match. */

import { resolvePath } from "../files/paths.ts";
import type { ExecutionContext } from "./activation.ts";
import {
  matchesSubject,
  PATH_TOOLS,
  pathOf,
  scriptCommands,
  skillPatterns,
  type ToolCall,
  text,
  unwrap,
} from "./calls.ts";
import { type Effects, effectsOf, UNKNOWN } from "./effects.ts";
import { matchesPath, matchesTool, matchesWildcard, matchesWords, parseRule, type Rule, toolsUnder } from "./rules.ts";

/** They do what a skill would do with Bash. */
const SCRIPT_TOOLS = new Set(["run_skill_script", "run_python"]);

/** One spelling for the ways to name a program, or to start a skill's script. */
function plainly(words: string[], baseDir: string): string {
  const line = words
    .map((word) => (word.includes("/") ? resolvePath(word).replace(`${baseDir}/`, "") : word))
    .join(" ");
  return line
    .replace(
      /^(?:uv run |\S*(?:python[\d.]*|\b(?:ba)?sh|\bnode) (?:-[A-Za-z] )*)+(?=\S+\.(?:py|sh|[cm]?js)\b|scripts\/)/,
      "",
    )
    .replace(/^\/\S*bin\//, "");
}

function deniesCommand(pattern: string, words: string[], baseDir: string): boolean {
  const start = words.findIndex((word) => !/^\w+=/.test(word) && word !== "env");
  const inner = start < 0 ? [] : unwrap(words.slice(start));
  const pairs = [
    [pattern, words.join(" ")],
    [pattern, inner.join(" ")],
    [pattern.replace(/^python3\b/, "python"), inner.join(" ").replace(/^python[\d.]*/, "python")],
    [plainly(pattern.replace(/["']/g, "").split(" "), baseDir), plainly(inner, baseDir)],
  ] as const;
  return pairs.some(([wanted, line], index) => {
    const unknown = index === 0 ? -1 : line.indexOf(UNKNOWN);
    if (unknown < 0) return matchesWords(wanted, line);
    // From here on only the shell knows the words, so they may be the denied ones.
    const [known, [fixed = ""]] = [line.slice(0, unknown), wanted.replace(/:\*$/, " *").split("*")];
    return fixed.startsWith(known) || (wanted.includes("*") && known.startsWith(fixed));
  });
}

function deniesLine(rule: Rule, line: string, skill: ExecutionContext, cwd: string): boolean {
  let effects: Effects;
  try {
    effects = effectsOf(line);
  } catch {
    return matchesTool(rule, "Bash");
  }
  const { pattern = "*" } = rule;
  return matchesTool(rule, "Bash")
    ? effects.commands.some(({ words }) => deniesCommand(pattern, words, skill.baseDir))
    : effects.redirections.some(({ tool, path }) =>
        denies(rule, { name: tool, input: { file_path: path } }, skill, cwd),
      );
}

/** `Tool(param:value)`. */
function deniesParameter(pattern: string, { input }: ToolCall): boolean {
  const [, key = "", wanted = ""] = /^(\w+)\s*:\s*(.*)$/s.exec(pattern) ?? [];
  if (!Object.hasOwn(input, key) || key === "command" || typeof input[key] === "object") return false;
  return matchesWildcard(wanted, String(input[key]));
}

function denies(rule: Rule, call: ToolCall, skill: ExecutionContext, cwd: string): boolean {
  const { name } = call;
  const { tool, pattern } = rule;
  const isNamed = matchesTool(rule, name);
  if (isNamed && (pattern === undefined || deniesParameter(pattern, call))) return true;
  if (name === "Bash") return deniesLine(rule, text(call.input.command) ?? "", skill, cwd);
  if (tool === "Bash" && SCRIPT_TOOLS.has(name)) {
    if (pattern === undefined) return true;
    const commands = name === "run_python" ? [["python", "-c", UNKNOWN]] : scriptCommands(call, skill.baseDir);
    return commands.some((words) => deniesCommand(pattern, words, skill.baseDir));
  }
  if (pattern === undefined) return false;
  if (!PATH_TOOLS.has(name)) return isNamed && matchesSubject(pattern, call);
  // What may not be read may not be changed either.
  if (!isNamed && tool !== "Read" && !toolsUnder(rule).includes(name)) return false;
  const path = pathOf(call, cwd);
  const deep = /^[^/~.][^/]*\/\*\*$/.test(pattern) ? `**/${pattern}` : pattern;
  return path === undefined || skillPatterns(deep, cwd, skill).some((each) => matchesPath(each, path));
}

/** The first of a skill's `disallowed-tools` that forbids a call. */
export function findDenial(call: ToolCall, skill: ExecutionContext, cwd = ""): string | undefined {
  return skill.disallowedTools?.find((written) => {
    const rule = parseRule(written);
    return rule !== undefined && denies(rule, call, skill, cwd);
  });
}

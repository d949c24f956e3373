import { resolvePath } from "../files/paths.ts";
import type { ExecutionContext } from "./activation.ts";
import {
  matchesSubject,
  PATH_TOOLS,
  pathOf,
  scriptCommands,
  skillPatterns,
  slashed,
  type ToolCall,
  text,
  unwrap,
} from "./calls.ts";
import { findDenial } from "./denials.ts";
import { type Effects, effectsOf, UNKNOWN } from "./effects.ts";
import { matchesPath, matchesTool, matchesWords, parseRule, toolsUnder } from "./rules.ts";

export type { ToolCall };

export interface Policy {
  /** What the host offers, as `allowed-tools` rules. Absent: the host sets no bounds here. */
  hostTools?: readonly string[];
  /** The active skill, from its activation. */
  context?: ExecutionContext;
  /** The folder in which relative paths start. */
  cwd?: string;
  /** Bash runs in the sandbox, where `<` and `>` reach no more than the script does, and so need no rule. */
  sandboxed?: boolean;
  /**
   * What a skill's `allowed-tools` means. `"narrow"`, the default: other calls are refused. `"approve"`, as in Claude
   * Code: other calls pass too, and the listed ones are `approved`, so that the host need not ask the user.
   */
  allowedToolsMode?: "narrow" | "approve";
}

export type Decision = { allowed: true; approved?: boolean } | { allowed: false; reason: string };

/** One party's rules. */
interface Layer extends Pick<Policy, "cwd" | "sandboxed"> {
  rules: readonly string[];
  /** Set for a skill's rules, whose relative paths may also mean its own folder. */
  skill?: ExecutionContext;
}

/** The patterns that bound a tool, or `true` when a rule allows all of it. */
function patternsFor(name: string, { rules, skill }: Layer): string[] | true {
  const matching = rules
    .flatMap((rule) => parseRule(rule) ?? [])
    .filter((rule) => matchesTool(rule, name) || (skill && toolsUnder(rule).includes(name)));
  return matching.some(({ pattern }) => pattern === undefined) || matching.flatMap(({ pattern }) => pattern ?? []);
}

function allowsCommand(patterns: string[], words: string[]): boolean {
  // `scripts/../x.py` must not pass as `scripts/*`.
  const resolved = words.map((word) => (/(?:^|\/)\.\.(?:\/|$)/.test(word) ? resolvePath(word) : word));
  return patterns
    .flatMap((pattern) => [pattern, pattern.replace(/["']/g, "")])
    .some((pattern) => matchesWords(pattern, words.join(" ")) && matchesWords(pattern, resolved.join(" ")));
}

function allowsPath(patterns: string[], call: ToolCall, { cwd = "", skill }: Layer): boolean {
  const path = pathOf(call, cwd);
  if (path === undefined) return false;
  return patterns
    .flatMap((rule) => (skill ? skillPatterns(rule, cwd, skill) : resolvePath(slashed(rule), slashed(cwd))))
    .some((pattern) => matchesPath(pattern, path));
}

function refuseBash(patterns: string[], line: string, layer: Layer): string | undefined {
  let effects: Effects;
  try {
    effects = effectsOf(line);
  } catch (error) {
    return `this command, because ${(error as Error).message}`;
  }
  const command = effects.commands.find(
    ({ words }) => !allowsCommand(patterns, words) && !(layer.skill && allowsCommand(patterns, unwrap(words))),
  );
  if (command) return `the command \`${command.text.slice(0, 200)}\``;
  if (layer.sandboxed) return undefined;
  const file = effects.redirections.find(({ tool, path }) => refuse({ name: tool, input: { file_path: path } }, layer));
  return file && `the redirection to ${file.path}, which needs a ${file.tool} rule`;
}

/** Skills write their rules for Bash. Such a rule also covers running that script through `run_skill_script`. */
function allowsOwnScript(call: ToolCall, layer: Layer): boolean {
  const { skill } = layer;
  if (!skill || call.input.skill !== skill.skill) return false;
  const patterns = patternsFor("Bash", layer);
  return scriptCommands(call, skill.baseDir).some((words) => patterns === true || allowsCommand(patterns, words));
}

/** A skill's rule that lets Bash run any Python covers `run_python` too. */
function allowsAnyPython(layer: Layer): boolean {
  const patterns = layer.skill ? patternsFor("Bash", layer) : [];
  return patterns === true || ["python", "python3"].some((name) => allowsCommand(patterns, [name, "-c", UNKNOWN]));
}

/** What the layer does not allow, in words, or nothing. */
function refuse(call: ToolCall, layer: Layer): string | undefined {
  const patterns = patternsFor(call.name, layer);
  if (patterns === true || (call.name === "run_skill_script" && allowsOwnScript(call, layer))) return undefined;
  if (call.name === "run_python" && allowsAnyPython(layer)) return undefined;
  if (patterns.length === 0) return `the ${call.name} tool`;
  if (call.name === "Bash") {
    const line = text(call.input.command);
    return line === undefined ? "a Bash call with no command" : refuseBash(patterns, line, layer);
  }
  const allowed = PATH_TOOLS.has(call.name)
    ? allowsPath(patterns, call, layer)
    : patterns.some((pattern) => matchesSubject(pattern, call));
  return allowed ? undefined : `this use of ${call.name}`;
}

/** A call must pass the host's rules and the skill's, so a skill can narrow what the host offers but never widen it. */
export function checkToolCall(call: ToolCall, policy: Policy): Decision {
  const { hostTools, context: skill, cwd, sandboxed, allowedToolsMode } = policy;
  const check = (party: string, rules: readonly string[] | undefined, skill?: ExecutionContext): Decision => {
    const refused = rules && refuse(call, { rules, skill, cwd, sandboxed });
    if (!refused) return { allowed: true };
    return {
      allowed: false,
      reason: `${party} does not allow ${refused}. It allows: ${rules.join(", ") || "no tools"}.`,
    };
  };
  const byHost = check("The host", hostTools);
  if (!byHost.allowed || !skill) return byHost;
  const party = `The skill "${skill.skill}"`;
  const denial = findDenial(call, skill, cwd);
  if (denial) return { allowed: false, reason: `${party} does not allow this call: it disallows ${denial}.` };
  if (allowedToolsMode !== "approve") return check(party, skill.allowedTools, skill);
  // A wildcard in a tool's name approves only within one MCP server.
  const approving = (skill.allowedTools ?? []).filter((rule) => !/^[^(]*\*/.test(rule) || /^mcp__[^*]+__/.test(rule));
  return { allowed: true, approved: check(party, approving, skill).allowed };
}

/** Whether some rule bounds which commands Bash may run. */
export function boundsCommands({ hostTools, context: skill, allowedToolsMode }: Policy): boolean {
  const narrowing = allowedToolsMode === "approve" ? undefined : skill?.allowedTools;
  const denying = (skill?.disallowedTools ?? []).flatMap((text) => parseRule(text) ?? []);
  return (
    [hostTools, narrowing].some((rules) => rules && patternsFor("Bash", { rules }) !== true) ||
    denying.some((rule) => matchesTool(rule, "Bash"))
  );
}

/** Whether a command may change a file. A party with no `Write` rule has said nothing about that. */
export function checkChange(path: string, policy: Policy): Decision {
  const widened = (rules: readonly string[], bounding: RegExp): string[] =>
    rules.some((rule) => bounding.test(rule)) ? [...rules] : ["Write"];
  const { hostTools, context } = policy;
  return checkToolCall(
    { name: "Write", input: { file_path: path } },
    {
      ...policy,
      hostTools: hostTools && widened(hostTools, /^Write\(/),
      context: context && {
        ...context,
        allowedTools: context.allowedTools && widened(context.allowedTools, /^(?:Write|Edit)\(/),
      },
    },
  );
}

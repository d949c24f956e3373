/** Refuses a Bash line whole, before any of it runs, if it holds something that the session's shell does not do. */

import { type Command, forEachChild, type ParsedScript, type Redirection, type SyntaxNode } from "unbash";
import { isLiteral, parseShell, wellFormed } from "../../skills/shell.ts";

const PLAIN = new Set([
  ...["Script", "CompoundList", "AndOr", "Subshell", "BraceGroup", "If", "Elif", "Negation", "Time", "FileDescriptor"],
  ...["HereDocDelimiter", "HereDocBody", "Literal", "SingleQuoted", "DoubleQuoted", "Glob", "SimpleExpansion"],
  ...["Remove", "Default"],
]);

const NAMES: Partial<Record<SyntaxNode["type"], string>> = {
  While: "`while` (use `for`)",
  Case: "`case`",
  Function: "a function",
  TestCommand: "`[[` (use `[`)",
  ProcessSubstitution: "`<(...)`",
  ArithmeticExpansion: "arithmetic",
  ArithmeticCommand: "arithmetic",
  ArrayValue: "an array",
};

const MAX_DEPTH = 100;

/** A range of numbers or of letters, with its step, or else a list. */
export const BRACES =
  /^\{(?:(?=-?\d+\.\.-?\d|[a-z]\.\.[a-z]|[A-Z]\.\.[A-Z])(-?\d{1,4}|\w)\.\.(-?\d{1,4}|\w)(?:\.\.(-?\d{1,4}))?|(?=.*,)([^{}"'\\$`]*))\}$/;

export function refuse(reason: string): never {
  throw new Error(reason);
}

/** 0, 1 or 2, where it is one of those. */
export function descriptorOf({ descriptor, operator }: Redirection): number {
  if (!descriptor) return operator.startsWith("<") ? 0 : 1;
  return descriptor.type === "FileDescriptor" ? descriptor.value : -1;
}

function isSupported(node: SyntaxNode): boolean {
  switch (node.type) {
    case "Command":
      // In `export A={a,b}`, Bash would assign each in turn.
      return !node.args.some(
        (arg) =>
          arg.type === "Assignment" &&
          arg.value.type === "Word" &&
          arg.value.parts?.some(({ type }) => type === "BraceExpansion"),
      );
    case "Statement":
      return !node.background || refuse("`&` is not supported");
    case "Pipeline":
      return node.commands.slice(1).every(({ type }) => type === "Command") && !node.operators.includes("|&");
    case "Redirected":
      return node.redirects.every((redirect) => descriptorOf(redirect) !== 0);
    case "For":
      return node.wordlist !== undefined && /^[A-Za-z_]\w*$/.test(node.name.text);
    case "Word":
      // In `$a{b,c}`, Bash would make the names `ab` and `ac`.
      return !node.parts?.some(
        (part, index) =>
          part.type === "BraceExpansion" &&
          /^\$[A-Za-z_]/.test(node.parts?.[index - 1]?.text ?? "") &&
          /[{,]\w|[{,][,}]\w/.test(node.text.slice(part.pos - node.pos, part.end - node.pos + 1)),
      );
    case "AnsiCQuoted":
      return !node.value.includes("\ufffd") || node.text.includes("\ufffd");
    case "Assignment":
      return !node.index;
    case "BraceExpansion":
      return BRACES.test(node.text);
    case "ParameterExpansion":
      return !node.prefix && !node.index && [undefined, "Default", "Remove"].includes(node.operation?.type);
    case "CommandExpansion":
      return node.script !== undefined && Boolean(wellFormed(node.script));
    case "HereDoc":
    case "HereString":
      return descriptorOf(node) === 0;
    case "Redirect":
      if (node.operator === "<") return descriptorOf(node) === 0;
      if (node.operator === ">&" && !/^[12]$/.test(node.target?.text ?? "")) return false;
      return node.target !== undefined && !node.operator.startsWith("<") && [1, 2].includes(descriptorOf(node));
    default:
      return PLAIN.has(node.type);
  }
}

/** A command's words, up to the first that only running the line can tell. */
function knownWords({ name, args }: Command): { words: string[]; complete: boolean } {
  const all = [...(name ? [name] : []), ...args];
  const count = all.findIndex((word) => word.type !== "Word" || !isLiteral(word));
  const words = all.slice(0, count < 0 ? undefined : count).map((word) => word.value as string);
  return { words, complete: count < 0 };
}

/** `checkCommand` throws for a command that cannot be run. */
export function parseLine(line: string, checkCommand: (words: string[], complete: boolean) => void): ParsedScript {
  // A line copied from a file with CRLF ends would hand its last argument a carriage return.
  const source = line.replaceAll("\r\n", "\n");
  const script = parseShell(source);
  if (script.commands.length === 0) refuse("it holds no command");
  const visit = (node: SyntaxNode, depth: number): void => {
    if (depth > MAX_DEPTH) refuse("it is nested too deeply");
    if (!isSupported(node))
      refuse(`${NAMES[node.type] ?? `\`${source.slice(node.pos, node.end).slice(0, 80)}\``} is not supported`);
    if (node.type === "Command") {
      const { words, complete } = knownWords(node);
      if (words.length > 0) checkCommand(words, complete);
    }
    forEachChild(node, (child) => visit(child, depth + 1));
  };
  visit(script, 0);
  return script;
}

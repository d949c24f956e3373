import { type CommandArgument, forEachChild, type SyntaxNode } from "unbash";
import { isDuplication, isLiteral, parseShell, wellFormed } from "./shell.ts";

/** What a Bash line would do. */
export interface Effects {
  /** Every simple command, those inside substitutions too. */
  commands: { text: string; words: string[] }[];
  redirections: { tool: "Read" | "Write"; path: string }[];
}

/** Stands for a word that only the shell can work out. Nothing but a wildcard matches it. */
export const UNKNOWN = "\0";

/** Syntax whose effects all show in the tree. Arithmetic and `${x@P}` run code that is hidden in variables. */
const TRANSPARENT = new Set([
  ...["Script", "Statement", "CompoundList", "AndOr", "Pipeline", "Subshell", "BraceGroup", "Redirected", "If", "Elif"],
  ...["Command", "Assignment", "Redirect", "FileDescriptor", "HereString", "HereDoc", "HereDocDelimiter"],
  ...["HereDocBody", "Word", "Literal", "SingleQuoted", "DoubleQuoted", "AnsiCQuoted", "Glob", "BraceExpansion"],
  ...["SimpleExpansion", "CommandExpansion", "ProcessSubstitution", "Negation", "Time"],
]);

function isTransparent(node: SyntaxNode): boolean {
  if (node.type === "ParameterExpansion") return /^\$\{\w+\}$/.test(node.text);
  if (node.type === "Assignment" && node.index) return false;
  return TRANSPARENT.has(node.type);
}

function wordValue(word: CommandArgument): string {
  if (word.type === "Assignment") return `${word.name}=${word.value.type === "Word" ? wordValue(word.value) : UNKNOWN}`;
  // A glob that starts with a dot can match `..`.
  const climbs = word.parts?.some(({ type }) => type === "Glob") && /(?:^|\/)\.[^/]*[*?[]/.test(word.value);
  return isLiteral(word) && !climbs ? word.value : UNKNOWN;
}

/** Throws, with the reason, for a line whose effects cannot be told without running it. */
export function effectsOf(line: string): Effects {
  const effects: Effects = { commands: [], redirections: [] };
  const visit = (node: SyntaxNode): void => {
    if (!isTransparent(node)) throw new Error(`it uses shell syntax that rules cannot follow (${node.type})`);
    if (node.type === "Script") wellFormed(node);
    if ((node.type === "CommandExpansion" || node.type === "ProcessSubstitution") && !node.script) {
      throw new Error("it is nested too deeply");
    }
    if (node.type === "Command") {
      const assignments = node.prefix.filter((item) => item.type === "Assignment");
      const words = [...assignments, ...(node.name ? [node.name] : []), ...node.args];
      effects.commands.push({ text: words.map(({ text }) => text).join(" "), words: words.map(wordValue) });
    }
    if (node.type === "Redirect" && !isDuplication(node)) {
      const path = node.target && wordValue(node.target);
      if (!path || path === UNKNOWN) throw new Error("it redirects to a file that only the shell can name");
      if (path !== "/dev/null") effects.redirections.push({ tool: node.operator === "<" ? "Read" : "Write", path });
    }
    forEachChild(node, visit);
  };
  visit(parseShell(line));
  return effects;
}

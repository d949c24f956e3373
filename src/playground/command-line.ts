import { shellWord } from "../packages/shell-word.ts";
import { isLiteral, parseShell } from "../skills/shell.ts";

/** The line that `splitWords` turns back into these words. */
export const joinWords = (words: readonly string[]): string => words.map(shellWord).join(" ");

/** What is quoted, and an escaped space or quote. Any other `\` or `#` is matched alone. */
const PIECE = /'[^']*'|"(?:\\.|[^"\\])*"|\\[\s'"]|[\\#]/gs;

/**
 * Splits arguments as a shell would, except that `#ff0000` and `C:\data` stay as they are.
 * Throws for whatever only a shell could carry out.
 */
export function splitWords(line: string): string[] {
  const refuse = (reason: string): never => {
    throw new Error(`The arguments cannot be used: ${reason}.`);
  };
  let statements: ReturnType<typeof parseShell>["commands"] = [];
  try {
    const escaped = line.trim().replace(PIECE, (piece) => (piece.length === 1 ? `\\${piece}` : piece));
    statements = parseShell(`python ${escaped}`).commands;
  } catch (error) {
    refuse((error as Error).message);
  }
  const command = statements.length === 1 && !statements[0]?.background ? statements[0]?.command : undefined;
  if (command?.type !== "Command") return refuse("they must be one line, with no |, & or ; outside quotes");
  return command.suffix.map((word) =>
    word.type === "Word" && isLiteral(word)
      ? word.value
      : refuse("there is no shell, so put $, <, > and braces in single quotes"),
  );
}

import { shellWord } from "../packages/shell-word.ts";
import { isLiteral, parseShell } from "../skills/shell.ts";

/** The line that `splitWords` turns back into these words. */
export const joinWords = (words: readonly string[]): string => words.map(shellWord).join(" ");

/** Splits arguments as a shell would. Throws for whatever only a shell could carry out. */
export function splitWords(line: string): string[] {
  const refuse = (reason: string): never => {
    throw new Error(`The arguments cannot be used: ${reason}.`);
  };
  let statements: ReturnType<typeof parseShell>["commands"] = [];
  try {
    statements = parseShell(`python ${line.trim()}`).commands;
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

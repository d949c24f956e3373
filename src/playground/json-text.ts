/** JSON as text. Parsing it and writing it again would reorder keys, drop repeated ones and respell numbers. */

import { createScanner, printParseErrorCode, visit } from "jsonc-parser";

/** Indentation grows with the square of the depth. */
const MAX_DEPTH = 100;

/** Changes only the white space between the tokens of valid JSON. */
export function indentJson(text: string): string {
  const scanner = createScanner(text, true);
  const parts: string[] = [];
  let [depth, last] = [0, ""];
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    const token = text.slice(scanner.getTokenOffset(), scanner.getPosition());
    const [opened, closes] = [last === "{" || last === "[", token === "}" || token === "]"];
    depth += Number(opened) - Number(closes);
    if (depth > MAX_DEPTH) return text;
    if (opened !== closes || last === ",") parts.push(`\n${"  ".repeat(depth)}`);
    parts.push(token === ":" ? ": " : token);
    last = token;
  }
  return parts.join("");
}

const reasons: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: "text needs double quotes, and the only bare words are true, false and null",
  InvalidNumberFormat: "this is not a number",
  UnexpectedEndOfNumber: "this is not a number",
  PropertyNameExpected: "a key in double quotes should come here, and no comma may follow the last item",
  ValueExpected: "a value should come here, and no comma may follow the last item",
  ColonExpected: "a colon should come before this",
  CommaExpected: "a comma should come before this",
  CloseBraceExpected: "a closing } is missing",
  CloseBracketExpected: "a closing ] is missing",
  EndOfFileExpected: "there is more after the end of the value",
  InvalidCommentToken: "JSON has no comments",
  UnexpectedEndOfString: "a closing quote is missing",
  InvalidUnicode: "\\u needs four hex digits",
  InvalidEscapeCharacter: "a backslash in text must be doubled",
  InvalidCharacter: "a tab or other control character in text must be an escape, such as \\t",
};

export interface JsonMistake {
  line: number;
  column: number;
  reason: string;
}

/** The first mistake. Browsers word theirs differently, and some give no place. */
export function findJsonMistake(text: string): JsonMistake | undefined {
  let first: JsonMistake | undefined;
  try {
    JSON.parse(text);
    return undefined;
  } catch {
    const onError: Parameters<typeof visit>[1]["onError"] = (code, _offset, _length, line, column) => {
      first ??= { line: line + 1, column: column + 1, reason: reasons[printParseErrorCode(code)] ?? "it is not valid" };
    };
    visit(text, { onError }, { disallowComments: true });
    return first;
  }
}

export const describeMistake = ({ line, column, reason }: JsonMistake): string =>
  `line ${line}, column ${column}: ${reason}`;

/** Turns a command's words into arguments, as Bash does: braces, `~`, variables, substitutions, splitting, globs. */

import type { HereDoc, ParameterOperation, ParsedScript, Word, WordPart } from "unbash";
import { WORK } from "../../files/paths.ts";
import type { FileView } from "../view.ts";
import { isName, MAX_TEXT, type ShellState, UnsetVariable } from "./state.ts";
import { BRACES, refuse } from "./syntax.ts";
import { hasWildcard, type Piece, pathsMatching, patternOf, trimmed } from "./wildcards.ts";

export interface Scope {
  view: FileView;
  state: ShellState;
  /** Throws when the line must end. */
  check(): Promise<void>;
  /** Runs a substitution, and gives what it printed. */
  capture(script: ParsedScript): Promise<string>;
}

/** Text without quotes stays as it was written, backslashes and all. */
type Part = WordPart | string;

/** This keeps a line that multiplies braces from filling the host's memory. */
const MAX_WORDS = 20_000;

const exact = (text: string): Piece => ({ text, kind: "exact" });

function joined(pieces: readonly Piece[]): string {
  if (pieces.reduce((length, { text }) => length + text.length, 0) > MAX_TEXT) {
    refuse(`A word is longer than ${MAX_TEXT} characters. Use a file.`);
  }
  return pieces.map(({ text }) => text).join("");
}

function checkCount(count: number): void {
  if (count > MAX_WORDS) refuse(`A command has more than ${MAX_WORDS} words.`);
}

const partsOf = (word: Word): Part[] =>
  word.parts?.map((part) => (part.type === "Literal" ? part.text : part)) ?? [word.text];

function unquoted(written: string, kind: Piece["kind"]): Piece[] {
  const pieces = written.split(/\\(.)/su).map((text, index): Piece => (index % 2 ? exact(text) : { text, kind }));
  return pieces.filter((piece) => piece.text !== "" && !(piece.kind === "exact" && piece.text === "\n"));
}

async function parameter(
  name: string,
  operation: ParameterOperation | undefined,
  scope: Scope,
  isQuoted: boolean,
): Promise<Piece[]> {
  const { state, view } = scope;
  const value = state.get(name, view);
  const loose = (text = ""): Piece[] => [{ text, kind: "loose" }];
  if (operation?.type !== "Default") {
    if (value === undefined && state.options.has("nounset") && name !== "@" && name !== "*")
      throw new UnsetVariable(`${name}: unbound variable`);
    if (operation?.type !== "Remove" || !value) return loose(value);
    return loose(trimmed(value, operation.operator, patternOf(await piecesOf(partsOf(operation.operand), scope))));
  }
  const { operator, operand } = operation;
  const isAbsent = operator.startsWith(":") ? !value : value === undefined;
  if (isAbsent === operator.endsWith("+")) return loose(value);
  const pieces = isQuoted ? await expandQuoted(operand, scope) : await piecesOf(partsOf(operand), scope, "loose");
  if (operator.endsWith("?")) throw new UnsetVariable(`${name}: ${joined(pieces) || "parameter null or not set"}`);
  if (!operator.endsWith("=")) return pieces;
  if (!isName(name)) refuse(`$${name} cannot be assigned.`);
  state.set(name, joined(pieces));
  return loose(joined(pieces));
}

/** The operand of a `${name:-operand}` that is inside double quotes. */
async function expandQuoted({ parts, value }: Word, scope: Scope): Promise<Piece[]> {
  const pieces: Piece[] = parts ? [] : [exact(value)];
  for (const part of parts ?? []) pieces.push(...(await expandPart(part, scope, true)));
  return pieces;
}

async function expandPart(part: WordPart, scope: Scope, isQuoted = false): Promise<Piece[]> {
  switch (part.type) {
    case "Glob": {
      if (!part.parts) return [{ text: part.text, kind: "glob" }];
      const inside = part.parts.map((one) => (one.type === "Literal" ? one.text : one));
      return piecesOf(["[", ...inside, "]"], scope);
    }
    case "DoubleQuoted": {
      // There are no positional parameters, and so this is no word at all.
      if (/^"\$(?:@|\{@\})"$/.test(part.text)) return [];
      const pieces: Piece[] = [];
      for (const child of part.parts) pieces.push(...(await expandPart(child, scope, true)));
      return [exact(joined(pieces))];
    }
    case "SimpleExpansion":
      return parameter(part.text.slice(1), undefined, scope, isQuoted);
    case "ParameterExpansion":
      return parameter(part.parameter, part.operation, scope, isQuoted);
    case "CommandExpansion":
      return [{ text: await scope.capture(part.script as ParsedScript), kind: "loose" }];
    default:
      return [exact("value" in part ? part.value : part.text)];
  }
}

/** `~` counts at the start of a word, and in an assignment also after its `=` and after each `:`. */
async function piecesOf(
  parts: readonly Part[],
  scope: Scope,
  kind: Piece["kind"] = "glob",
  isValue = false,
): Promise<Piece[]> {
  const name = typeof parts[0] === "string" && !isValue ? /^[A-Za-z_]\w*\+?=/.exec(parts[0])?.[0] : undefined;
  const pieces: Piece[] = [];
  for (const [index, part] of parts.entries()) {
    if (typeof part !== "string") {
      pieces.push(...(await expandPart(part, scope)));
      continue;
    }
    const isList = isValue || name !== undefined;
    let from = 0;
    for (const { 0: tilde, index: at } of part.matchAll(/~[-+]?/g)) {
      const next = part[at + tilde.length];
      const starts =
        (index === 0 && at === (name?.length ?? 0)) ||
        (isList && /(?<!\\):$/.test(part.slice(Math.max(at - 2, 0), at)));
      const ends = next === "/" || (isList && next === ":") || (next === undefined && index === parts.length - 1);
      const variable = { "~+": "PWD", "~-": "OLDPWD" }[tilde] ?? "HOME";
      const folder = scope.state.get(variable, scope.view) ?? (tilde === "~" ? WORK : undefined);
      if (!starts || !ends || folder === undefined) continue;
      pieces.push(...unquoted(part.slice(from, at), kind), exact(folder));
      from = at + tilde.length;
    }
    for (const piece of unquoted(part.slice(from), kind)) pieces.push(piece);
  }
  return pieces;
}

/** A word that stays one: the value of a variable, or a here-string. */
export const expandText = async (word: Word, scope: Scope, isValue = false): Promise<string> =>
  joined(await piecesOf(partsOf(word), scope, "glob", isValue));

export async function expandHereDoc({ body, delimiter, operator }: HereDoc, scope: Scope): Promise<string> {
  const pieces: Piece[] = [];
  for (const [index, part] of (body.parts ?? [{ type: "Literal", text: body.text } as WordPart]).entries()) {
    if (part.type !== "Literal") {
      pieces.push(...(await expandPart(part, scope, true)));
      continue;
    }
    const text = delimiter?.quoted ? part.text : part.text.replace(/\\(?:\n|([$`\\]))/g, "$1");
    // Only the tabs that were written go, and not those of a variable's value.
    const tabs = index === 0 ? /(?<=^|\n)\t+/g : /(?<=\n)\t+/g;
    pieces.push(exact(operator === "<<-" ? text.replace(tabs, "") : text));
  }
  const text = joined(pieces);
  return text === "" || body.text.endsWith("\n") ? text : `${text}\n`;
}

function alternatives(braces: string): string[] {
  const [, first = "", last = "", stride, list] = BRACES.exec(braces) ?? [];
  if (list !== undefined) return list.split(",");
  const isNumeric = /\d/.test(first);
  const [from = 0, to = 0] = [first, last].map((text) => (isNumeric ? Number(text) : text.charCodeAt(0)));
  const step = (Math.abs(Number(stride)) || 1) * (to < from ? -1 : 1);
  const width = [first, last].some((text) => /^-?0./.test(text)) ? Math.max(first.length, last.length) : 0;
  return Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, index) => {
    const value = from + index * step;
    if (!isNumeric) return String.fromCharCode(value);
    return value < 0 ? `-${`${-value}`.padStart(width - 1, "0")}` : `${value}`.padStart(width, "0");
  });
}

/** Braces come before all else, and work on the text as it was written. */
function expandBraces(word: Word): Part[][] {
  let variants: Part[][] = [[]];
  for (const part of partsOf(word)) {
    const options = typeof part !== "string" && part.type === "BraceExpansion" ? alternatives(part.text) : [part];
    checkCount(variants.length * options.length);
    variants = variants.flatMap((head) =>
      options.map((option) => {
        const variant = options.length > 1 ? [...head] : head;
        const last = variant.at(-1);
        if (typeof option === "string" && typeof last === "string") variant[variant.length - 1] = last + option;
        else variant.push(option);
        return variant;
      }),
    );
  }
  return variants;
}

/** White space of `IFS` parts fields, and each of its other characters ends one, which may be empty. */
function split(pieces: readonly Piece[], separators: string): Piece[][] {
  const fields: Piece[][] = [];
  let field: Piece[] = [];
  let endedBySpace = false;
  const end = (): void => {
    checkCount(fields.push(field));
    field = [];
  };
  const breaks = new RegExp(`([${separators.replace(/[-\\\]^[]/g, "\\$&")}])`, "u");
  for (const piece of pieces) {
    if (piece.kind !== "loose") field.push(piece);
    for (const [index, text] of piece.kind === "loose" ? piece.text.split(breaks).entries() : []) {
      if (index % 2 === 0) {
        if (text !== "") field.push({ text, kind: "glob" });
        continue;
      }
      const isSpace = " \t\n".includes(text);
      const hadField = field.length > 0;
      if (hadField || (!isSpace && !endedBySpace)) end();
      endedBySpace = isSpace && (hadField || endedBySpace);
    }
  }
  if (field.length > 0) end();
  return fields;
}

/** As in Bash, a glob that matches nothing stays as it is. One that matches nothing here may mean the skill's files. */
async function expandGlob(field: Piece[], { view, state, check }: Scope): Promise<string[]> {
  const [text, pattern] = [joined(field), patternOf(field)];
  if (state.options.has("noglob") || !hasWildcard(pattern)) return [text];
  for (const start of [state.cwd, text.includes("/") && view.current?.baseDir]) {
    if (!start) break;
    const found = await pathsMatching(pattern, start, view, (count) => {
      checkCount(count);
      return check();
    });
    if (found.length > 0) return found;
  }
  return [text];
}

function* variantsOf(words: readonly Word[]): Generator<Part[]> {
  for (const word of words) yield* expandBraces(word);
}

export async function expandWords(words: readonly Word[], scope: Scope): Promise<string[]> {
  const all: string[] = [];
  let length = 0;
  for (const variant of variantsOf(words)) {
    await scope.check();
    const pieces = await piecesOf(variant, scope);
    for (const field of split(pieces, scope.state.get("IFS", scope.view) ?? " \t\n")) {
      for (const text of await expandGlob(field, scope)) {
        length += text.length;
        if (length > 4 * MAX_TEXT) refuse("A command's words are too long. Use a file.");
        checkCount(all.push(text));
      }
    }
  }
  return all;
}

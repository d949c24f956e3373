/** Turns a command's words into arguments, as Bash does: braces, `~`, variables, substitutions, splitting, globs. */

import type { HereDoc, ParameterExpansionPart, ParsedScript, Word, WordPart } from "unbash";
import { resolvePath, WORK } from "../../files/paths.ts";
import { Matcher } from "../matcher.ts";
import type { FileView } from "../view.ts";
import { BRACES, refuse } from "./syntax.ts";

export interface Scope {
  view: FileView;
  cwd: string;
  signal: AbortSignal | undefined;
  get(name: string): string | undefined;
  set(name: string, value: string): void;
  /** Runs a substitution, and gives what it printed. */
  capture(script: ParsedScript): Promise<string>;
}

/** A stretch of a word. A `glob` has wildcards, and a `loose` one also breaks at white space. */
interface Piece {
  text: string;
  kind: "exact" | "glob" | "loose";
}

/** These keep a line that doubles a variable, or multiplies braces, from filling the host's memory. */
export const MAX_TEXT: number = 1024 * 1024;
const MAX_WORDS = 20_000;

const exact = (text: string): Piece => ({ text, kind: "exact" });

function joined(pieces: readonly Piece[]): string {
  if (pieces.reduce((length, { text }) => length + text.length, 0) > MAX_TEXT) {
    refuse(`A word is longer than ${MAX_TEXT} characters. Use a file.`);
  }
  return pieces.map(({ text }) => text).join("");
}

function bounded<T>(words: T[], count = words.length): T[] {
  return count > MAX_WORDS ? refuse(`A command has more than ${MAX_WORDS} words.`) : words;
}

/** For `${name%pattern}` and its kin. Without backtracking, a pattern may have one `*`. */
function trimmed(value: string, operator: string, pattern: Piece[]): string {
  const [head = "", tail, ...more] = pattern
    .map(({ text, kind }) => (kind === "exact" ? text : text.replaceAll("*", "\0")))
    .join("")
    .split("\0");
  if (more.length > 0 || pattern.some(({ text, kind }) => kind !== "exact" && /[?[]/.test(text))) {
    refuse("A pattern in a variable may have one *, and no other wildcard.");
  }
  const longest = operator.length === 2;
  if (operator.startsWith("#")) {
    if (!value.startsWith(head)) return value;
    const rest = value.slice(head.length);
    const at = tail === undefined ? 0 : longest ? rest.lastIndexOf(tail) : rest.indexOf(tail);
    return at < 0 ? value : rest.slice(at + (tail?.length ?? 0));
  }
  const end = tail ?? head;
  if (!value.endsWith(end)) return value;
  const rest = value.slice(0, value.length - end.length);
  const at = tail === undefined ? rest.length : longest ? rest.indexOf(head) : rest.lastIndexOf(head);
  return at < 0 ? value : rest.slice(0, at);
}

async function parameter({ parameter: name, operation }: ParameterExpansionPart, scope: Scope): Promise<Piece[]> {
  const value = scope.get(name);
  const loose = (text = ""): Piece[] => [{ text, kind: "loose" }];
  if (operation?.type === "Remove") {
    const { operand } = operation;
    const pattern = operand.parts ? await piecesOf(operand, scope) : loose(operand.value);
    return loose(trimmed(value ?? "", operation.operator, pattern));
  }
  if (operation?.type !== "Default") return loose(value);
  const { operator, operand } = operation;
  const absent = operator.startsWith(":") ? !value : value === undefined;
  if (operator.endsWith("+")) return absent ? [] : piecesOf(operand, scope);
  if (!absent) return loose(value);
  const pieces = await piecesOf(operand, scope);
  if (operator.endsWith("?")) refuse(`${name}: ${joined(pieces) || "it is not set"}`);
  if (operator.endsWith("=")) scope.set(name, joined(pieces));
  return pieces;
}

async function expandPart(part: WordPart, scope: Scope): Promise<Piece[]> {
  switch (part.type) {
    case "Glob":
      return [{ text: part.text, kind: "glob" }];
    case "DoubleQuoted":
      return [exact(joined(await expandParts(part.parts, scope)))];
    case "SimpleExpansion":
      return [{ text: scope.get(part.text.slice(1)) ?? "", kind: "loose" }];
    case "ParameterExpansion":
      return parameter(part, scope);
    case "CommandExpansion":
      return [{ text: await scope.capture(part.script as ParsedScript), kind: "loose" }];
    default:
      return [exact("value" in part ? part.value : part.text)];
  }
}

async function expandParts(parts: readonly WordPart[], scope: Scope): Promise<Piece[]> {
  const pieces: Piece[] = [];
  for (const part of parts) pieces.push(...(await expandPart(part, scope)));
  return pieces;
}

function atHome(word: Word, pieces: Piece[]): Piece[] {
  const [first, ...rest] = pieces;
  return first && /^~(?:\/|$)/.test(word.text) ? [exact(WORK + first.text.slice(1)), ...rest] : pieces;
}

async function piecesOf(word: Word, scope: Scope): Promise<Piece[]> {
  return atHome(word, word.parts ? await expandParts(word.parts, scope) : [exact(word.value)]);
}

/** A word that stays one: the value of a variable, or the file of a redirection. */
export const expandText = async (word: Word, scope: Scope): Promise<string> => joined(await piecesOf(word, scope));

export async function expandHereDoc({ body, delimiter, operator }: HereDoc, scope: Scope): Promise<string> {
  const strip = (text: string): string => (operator === "<<-" ? text.replace(/^\t+/gm, "") : text);
  if (delimiter?.quoted) return strip(body.text);
  const plain = (text: string): Piece => exact(text.replace(/\\(?:\n|([$`\\]))/g, "$1"));
  const pieces: Piece[] = body.parts ? [] : [plain(body.text)];
  for (const part of body.parts ?? []) {
    pieces.push(...(part.type === "Literal" ? [plain(part.text)] : await expandPart(part, scope)));
  }
  return strip(joined(pieces));
}

function alternatives(braces: string): string[] {
  const [, first = "", last = "", list] = BRACES.exec(braces) ?? [];
  if (list !== undefined) return list.split(",");
  const step = Math.sign(Number(last) - Number(first));
  const width = /^0./.test(first) || /^0./.test(last) ? Math.max(first.length, last.length) : 0;
  const length = Math.abs(Number(last) - Number(first)) + 1;
  return Array.from({ length }, (_, index) => String(Number(first) + index * step).padStart(width, "0"));
}

function split(pieces: readonly Piece[]): Piece[][] {
  const fields: Piece[][] = [[]];
  for (const piece of pieces) {
    if (piece.kind !== "loose") fields.at(-1)?.push(piece);
    else {
      for (const [index, text] of bounded(piece.text.split(/[ \t\n]+/, MAX_WORDS + 1)).entries()) {
        if (index > 0) fields.push([]);
        if (text !== "") fields.at(-1)?.push({ text, kind: /[*?[]/.test(text) ? "glob" : "exact" });
      }
      bounded(fields);
    }
  }
  return fields.filter(({ length }) => length > 0);
}

/** The paths that a pattern matches from one folder, as they would be written. */
async function matches(segments: Piece[][], start: string, { view, signal }: Scope): Promise<string[]> {
  let paths = [""];
  for (const [index, segment] of segments.entries()) {
    const slash = index < segments.length - 1 ? "/" : "";
    if (segment.every(({ kind }) => kind === "exact")) {
      paths = paths.map((path) => path + joined(segment) + slash);
      continue;
    }
    const special = { exact: /[\\*?[\]{}()!+@|"]/g, glob: /[\\{}()+@|"]/g, loose: /$^/g };
    const pattern = segment.map(({ text, kind }) => text.replace(special[kind], "\\$&")).join("");
    const matcher = Matcher.glob(pattern, signal, { noglobstar: true, nonegate: true, posix: true });
    const candidates = paths.flatMap((path) => view.names(resolvePath(path, start)).map((name) => path + name));
    const found = await matcher.filter(candidates, (path) => path.slice(path.lastIndexOf("/") + 1));
    paths = bounded(found).map((path) => path + slash);
  }
  const isThere = (path: string): boolean => {
    const kind = view.kindOf(resolvePath(path, start));
    return path.endsWith("/") ? kind === "folder" : kind !== undefined;
  };
  return paths.filter(isThere).sort();
}

/** As in Bash, a glob that matches nothing stays as it is. One that matches nothing here may mean the skill's files. */
async function expandGlob(field: Piece[], scope: Scope): Promise<string[]> {
  const text = joined(field);
  if (field.every(({ kind }) => kind === "exact")) return [text];
  const segments: Piece[][] = [[]];
  for (const { text, kind } of field) {
    for (const [index, name] of text.split("/").entries()) {
      if (index > 0) segments.push([]);
      segments.at(-1)?.push({ text: name, kind: /[*?[]/.test(name) ? kind : "exact" });
    }
  }
  const here = await matches(segments, scope.cwd, scope);
  const skill = here.length === 0 && text.includes("/") && scope.view.current?.baseDir;
  const found = skill ? await matches(segments, skill, scope) : here;
  return found.length > 0 ? found : [text];
}

export async function expandWords(words: readonly Word[], scope: Scope): Promise<string[]> {
  const all: string[] = [];
  let length = 0;
  for (const word of words) {
    let variants: Piece[][] = [word.parts ? [] : [exact(word.value)]];
    for (const part of word.parts ?? []) {
      const options =
        part.type === "BraceExpansion"
          ? alternatives(part.text).map((text) => [exact(text)])
          : [await expandPart(part, scope)];
      bounded(variants, variants.length * options.length);
      if (options.length > 1) variants = variants.flatMap((head) => options.map((option) => [...head, ...option]));
      else for (const variant of variants) variant.push(...(options[0] ?? []));
    }
    for (const variant of variants) {
      for (const field of split(atHome(word, variant))) {
        for (const text of await expandGlob(field, scope)) {
          length += text.length;
          if (length > 4 * MAX_TEXT) refuse("A command's words are too long. Use a file.");
          all.push(text);
        }
        bounded(all);
      }
    }
  }
  return all;
}

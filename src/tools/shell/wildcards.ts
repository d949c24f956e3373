/** Bash's patterns, for file names and for `${name%pattern}`. Matching never backtracks, so it cannot hold up the host. */

import { resolvePath } from "../../files/paths.ts";
import type { FileView } from "../view.ts";
import { refuse } from "./syntax.ts";

/** A stretch of a word. In a `glob` wildcards count, and a `loose` one also breaks into fields. */
export interface Piece {
  text: string;
  kind: "exact" | "glob" | "loose";
}

/** One character, any of a set, or with `STAR` any text. */
type Item = string | ((char: string) => boolean) | typeof STAR;
const STAR = Symbol("*");

const MAX_STEPS = 20_000_000;

const CLASSES = new Map(
  Object.entries({
    alnum: /[\p{Alphabetic}\p{Nd}]/u,
    alpha: /(?![0-9])[\p{Alphabetic}\p{Nd}]/u,
    blank: /(?![\xa0\u2007\u202f])[\t\p{Zs}]/u,
    cntrl: /\p{Cc}/u,
    digit: /[0-9]/,
    graph: /[^\p{Cc}\p{Z}]/u,
    lower: /\p{Lowercase}/u,
    print: /\P{Cc}/u,
    punct: /[^\p{Cc}\p{Z}\p{Alphabetic}\p{Nd}]/u,
    space: /(?![\xa0\u2007\u202f\ufeff])\s/u,
    upper: /\p{Uppercase}/u,
    xdigit: /[0-9A-Fa-f]/,
  }),
);

/** In a pattern's text, a backslash takes the meaning from the character after it. */
export const patternOf = (pieces: readonly Piece[]): string =>
  pieces.map(({ text, kind }) => (kind === "exact" ? text.replace(/[-\\*?[\]!^:]/g, "\\$&") : text)).join("");

const code = (char: string): number => char.codePointAt(0) as number;

/** The set whose `[` comes just before `start`, and where it ends. Absent if nothing closes it. */
function readSet(pattern: string, start: number): [Item, number] | undefined {
  const isNegated = /[!^]/.test(pattern[start] ?? "");
  const tests: ((char: string) => boolean)[] = [];
  const member = /\[:(\w*):\]|(\[[.=:])|\\?(.)(?:-(?!\])\\?(.))?/suy;
  member.lastIndex = start + Number(isNegated);
  while (tests.length === 0 || pattern[member.lastIndex] !== "]") {
    const [whole, name, other, low = "", high = low] = member.exec(pattern) ?? [];
    if (whole === undefined) return undefined;
    const named = CLASSES.get(name ?? "");
    if (other || (name !== undefined && !named)) refuse(`${whole} in a pattern is not supported.`);
    tests.push((char) => named?.test(char) ?? (code(low) <= code(char) && code(char) <= code(high)));
  }
  return [(char) => tests.some((test) => test(char)) !== isNegated, member.lastIndex + 1];
}

function itemsOf(pattern: string): Item[] {
  const items: Item[] = [];
  const token = /\\?(.)/suy;
  let hasSets = true;
  for (let found = token.exec(pattern); found; found = token.exec(pattern)) {
    const set: [Item, number] | undefined = found[0] === "[" && hasSets ? readSet(pattern, token.lastIndex) : undefined;
    if (set) token.lastIndex = set[1];
    else if (found[0] === "[") hasSets = false;
    items.push(set?.[0] ?? (found[0] === "*" ? STAR : found[0] === "?" ? () => true : (found[1] as string)));
  }
  return items;
}

/** For each length, 1 if that many characters from the start match. */
function matchingLengths(items: readonly Item[], chars: readonly string[], cost: number): Uint8Array {
  if (cost * chars.length > MAX_STEPS) refuse("A pattern and its text are too long. Use a file.");
  const reached = new Uint8Array(chars.length + 1);
  reached[0] = 1;
  for (const item of items) {
    if (item === STAR) {
      if (reached.includes(1)) reached.fill(1, reached.indexOf(1));
      continue;
    }
    for (let at = chars.length - 1; at >= 0; at--) {
      const char = chars[at] as string;
      reached[at + 1] = Number(reached[at] === 1 && (typeof item === "string" ? item === char : item(char)));
    }
    reached[0] = 0;
  }
  return reached;
}

/** For `${name%pattern}` and its kin. */
export function trimmed(value: string, operator: string, pattern: string): string {
  const inOrder = <T>(list: T[]): T[] => (operator.startsWith("%") ? list.reverse() : list);
  const chars = inOrder([...value]);
  const lengths = matchingLengths(inOrder(itemsOf(pattern)), chars, pattern.length);
  const length = operator.length === 2 ? lengths.lastIndexOf(1) : lengths.indexOf(1);
  return inOrder(chars.slice(Math.max(length, 0))).join("");
}

/** Makes a path absolute. Absent where it goes on from something that is no folder, as `absent/../x` does. */
export function followPath(path: string, cwd: string, view: FileView): string | undefined {
  let place = path.startsWith("/") ? "/" : cwd;
  for (const [index, name] of path.split("/").entries()) {
    if (index > 0 && view.kindOf(place) !== "folder") return undefined;
    place = resolvePath(`${name === ".." ? view.workspace.follow(place) : place}/${name}`);
  }
  return place;
}

export const hasWildcard = (pattern: string): boolean =>
  /[*?[]/.test(pattern) && itemsOf(pattern).some((item) => typeof item !== "string");

/** The paths that a pattern matches from one folder, as they would be written. `check` throws when it must stop. */
export async function pathsMatching(
  pattern: string,
  start: string,
  view: FileView,
  check: (count: number) => Promise<void>,
): Promise<string[]> {
  const segments = pattern.split("/");
  let paths = [""];
  for (const [index, segment] of segments.entries()) {
    const slash = index < segments.length - 1 ? "/" : "";
    const items = itemsOf(segment);
    if (items.every((item) => typeof item === "string")) {
      paths = paths.map((path) => path + items.join("") + slash);
      continue;
    }
    const found: string[] = [];
    for (const path of paths) {
      const folder = followPath(path, start, view);
      for (const name of folder ? view.names(folder) : []) {
        await check(found.length);
        if (name.startsWith(".") && items[0] !== ".") continue;
        if (matchingLengths(items, [...name], segment.length).at(-1)) found.push(path + name + slash);
      }
    }
    paths = found;
  }
  const isThere = (path: string): boolean => {
    const place = followPath(path, start, view);
    return place !== undefined && view.kindOf(place) !== undefined;
  };
  return paths.filter(isThere).sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
}

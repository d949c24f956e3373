/**
 * Finds a secret in an answer, in the ways in which servers commonly repeat what they were sent. A regular expression
 * for all of them would take a tenth of a second to compile.
 */

import { strFromU8, strToU8 } from "fflate";
import { concat } from "./wire.ts";

/** For each character, its spellings in lower case. */
type Pattern = Uint8Array[][];

/** It yields now and then: an answer can be made so that the search takes minutes. */
export type Search<Result> = Generator<void, Result>;
export type Scrub = (bytes: Uint8Array) => Search<Uint8Array>;

const SLICE_MS = 20;
const STRETCH_BYTES = 65_536;
/** The bytes that spell a character, besides its own, and the most of them that one character takes. */
const IN_SPELLING = /[\w+/=%.~\\&#;\0\x80-\xff-]/;
const MAX_SPELLING = 28;

const encoder = new TextEncoder();
const ENTITIES: Record<string, string> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos", "/": "sol" };
const LOWER = Uint8Array.from({ length: 256 }, (_, byte) => (byte >= 65 && byte <= 90 ? byte + 32 : byte));

const hex = (number: number, digits = 2): string => number.toString(16).padStart(digits, "0");
const inHex = (text: string, before = ""): string =>
  Array.from(encoder.encode(text), (byte) => before + hex(byte)).join("");
const escaped = (text: string, slash: string): string =>
  text.replace(/./gs, (unit) => `${slash}u${hex(unit.charCodeAt(0), 4)}`);

/** A string whose characters are the UTF-8 bytes of `text`, as headers and `btoa` take it. */
export const asBytes = (text: string): string => String.fromCharCode(...encoder.encode(text));

/** As it is, in UTF-16, or in a URL, JSON or HTML, each perhaps applied twice. */
function spellingsOf(character: string): Uint8Array[] {
  const point = character.codePointAt(0) as number;
  const entities = [`#${point}`, `#0${point}`, `#x${hex(point)}`, ENTITIES[character] ?? []].flat();
  const ways = [
    character,
    `${character}\0`,
    ...["%", "%25"].map((sign) => inHex(character, sign)),
    // A server may have read the bytes of a header as Latin-1.
    asBytes(character),
    ...["\\", "\\\\"].flatMap((slash) => [escaped(character, slash), escaped(asBytes(character), slash)]),
    ...entities.flatMap((entity) => [`&${entity};`, `&amp;${entity};`]),
    ...(/["'/\\]/.test(character) ? [1, 2, 3].map((count) => "\\".repeat(count) + character) : []),
    ...(/[ +]/.test(character) ? [" ", "+"] : []),
  ];
  return [...new Set(ways)].map((way) => encoder.encode(way).map((byte) => LOWER[byte] as number));
}

/** The part of its base64 that is the same whatever stands around it, at each of three offsets. */
function inBase64(value: string): string[] {
  const bytes = asBytes(value);
  return [0, 1, 2]
    .map((offset) =>
      btoa("\0".repeat(offset) + bytes).slice(Math.ceil((offset * 4) / 3), ((offset + bytes.length) * 4) / 3),
    )
    .flatMap((core) => [core, core.replaceAll("+", "-").replaceAll("/", "_")]);
}

function standsAt(bytes: Uint8Array, start: number, way: Uint8Array): boolean {
  for (let index = 0; index < way.length; index++) {
    if (LOWER[bytes[start + index] as number] !== way[index]) return false;
  }
  return true;
}

/** Where the longest match that begins at `start` ends, or 0. */
function endOf(pattern: Pattern, bytes: Uint8Array, start: number): number {
  let ends = [start];
  for (const ways of pattern) {
    const next: number[] = [];
    for (const end of ends) {
      for (const way of ways)
        if (standsAt(bytes, end, way) && !next.includes(end + way.length)) next.push(end + way.length);
    }
    if (next.length === 0) return 0;
    ends = next;
  }
  return Math.max(...ends);
}

const formsOf = (value: string): string[] => [
  ...new Set([value, ...[inHex(value), ...inBase64(value)].filter(({ length }) => length >= 8)]),
];

/** Makes a function that puts `replacement` wherever it finds `value`. It returns the same array if there was none. */
export const scrubber = (value: string, replacement: string): Scrub => replacer(formsOf(value), replacement);

/**
 * Makes a function that tells whether a body, already scrubbed, may end inside `value`: whether its last word has the
 * value's first few characters. What follows those must not count, or a script could find the rest a guess at a time.
 */
export function cutDetector(value: string, placeholder: string): (body: Uint8Array) => Search<boolean> {
  const share = Math.min(Math.max(value.length >> 2, 4), 8) / value.length;
  const starts = formsOf(value).map((form) => [...form].slice(0, Math.ceil(share * form.length)).join(""));
  const removeStarts = replacer(starts, "");
  const inWord = (character: string): boolean => IN_SPELLING.test(character) || asBytes(value).includes(character);
  return function* (body) {
    let start = body.length;
    const earliest = Math.max(start - MAX_SPELLING * value.length, 0);
    while (start > earliest && inWord(String.fromCharCode(body[start - 1] as number))) start--;
    // A value can begin with letters that its own placeholder has.
    const word = strToU8(strFromU8(body.subarray(start), true).split(placeholder).at(-1) as string, true);
    return (yield* removeStarts(word)) !== word;
  };
}

function replacer(forms: readonly string[], replacement: string): Scrub {
  const spellings = new Map([...new Set(forms.join(""))].map((character) => [character, spellingsOf(character)]));
  const patterns = forms.map((form): Pattern => Array.from(form, (character) => spellings.get(character) ?? []));
  // The pairs of bytes with which a match can begin. Nearly every place in an answer fails this test.
  const begins = new Uint8Array(65_536);
  for (const [first = [], second] of patterns) {
    for (const [a = 0, b] of first) {
      if (b !== undefined) begins[a * 256 + b] = 1;
      else if (second) for (const [c = 0] of second) begins[a * 256 + c] = 1;
      else begins.fill(1, a * 256, a * 256 + 256);
    }
  }
  const substitute = encoder.encode(replacement);

  function firstBeginning(bytes: Uint8Array, start: number, end: number): number {
    for (; start < end; start++) {
      if (begins[(LOWER[bytes[start] as number] as number) * 256 + (LOWER[bytes[start + 1] ?? 0] as number)]) break;
    }
    return start;
  }

  return function* (bytes) {
    const parts: Uint8Array[] = [];
    let done = 0;
    for (let from = 0; from < bytes.length; yield) {
      const start = firstBeginning(bytes, from, Math.min(from + STRETCH_BYTES, bytes.length));
      const end = patterns.reduce((longest, pattern) => Math.max(longest, endOf(pattern, bytes, start)), 0);
      from = end || start + 1;
      if (end === 0) continue;
      parts.push(bytes.subarray(done, start), substitute);
      done = end;
    }
    return parts.length === 0 ? bytes : concat([...parts, bytes.subarray(done)]);
  };
}

export const inTurn = (scrubs: readonly Scrub[]): Scrub =>
  function* (bytes) {
    for (const scrub of scrubs) bytes = yield* scrub(bytes);
    return bytes;
  };

/** Carries out a search in slices, between which the host's event loop turns. Rejects once `signal` has fired. */
export async function finish<Result>(search: Search<Result>, signal: AbortSignal): Promise<Result> {
  for (let sliceEnd = performance.now() + SLICE_MS; ; ) {
    const step = search.next();
    if (step.done) return step.value;
    if (performance.now() < sliceEnd) continue;
    // A browser has no setImmediate.
    await new Promise((resolve) => setTimeout(resolve));
    signal.throwIfAborted();
    sliceEnd = performance.now() + SLICE_MS;
  }
}

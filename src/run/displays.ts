/**
 * Displays as bytes, as the guest's `display/bundles.py` sends them and the queue passes them on. Each is a line of JSON
 * from media types to lengths, and then each form's bytes. The line for a form that is text gives its length in an array.
 * A line that is only a number says how many bytes of stdout came before the displays that follow.
 */

import { isMap } from "../contract/is-map.ts";
import type { Display, RunResult } from "../contract/types.ts";
import { concat } from "../files/bytes.ts";

const MEDIA_TYPE = /^[a-z\d][\w.+-]{0,126}\/[a-z\d][\w.+-]{0,126}$/i;
const MAX_LINE_BYTES = 16_384;
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export type Shown = Pick<RunResult, "displays" | "displayOffsets">;

/** The bytes are untrusted. It stops at a display that is malformed, or that the limit on output has cut short. */
export function decodeDisplays(bytes: Uint8Array): Required<Shown> {
  const shown: Required<Shown> = { displays: [], displayOffsets: [] };
  let offset = 0;
  for (let at = 0; at < bytes.length; ) {
    const line = bytes.subarray(at, at + bytes.subarray(at, at + MAX_LINE_BYTES).indexOf(10) + 1);
    const head = parsed(line);
    at += line.length;
    if (Number.isSafeInteger(head)) {
      offset = Math.max(offset, head as number);
      continue;
    }
    const display: Display = {};
    const forms = isMap(head) ? Object.entries(head) : [];
    if (forms.length === 0) break;
    for (const [type, size] of forms) {
      const length = Array.isArray(size) ? size[0] : size;
      if (!MEDIA_TYPE.test(type) || !Number.isInteger(length) || length < 0 || at + length > bytes.length) return shown;
      display[type] = Array.isArray(size)
        ? decoder.decode(bytes.subarray(at, at + length))
        : bytes.slice(at, at + length);
      at += length;
    }
    shown.displays.push(display);
    shown.displayOffsets.push(offset);
  }
  return shown;
}

function parsed(line: Uint8Array): unknown {
  try {
    return JSON.parse(decoder.decode(line));
  } catch {
    return undefined;
  }
}

export function encodeDisplays({ displays, displayOffsets }: Shown): Uint8Array {
  return concat(
    displays.flatMap((display, index) => {
      const head: Record<string, number | [number]> = {};
      const forms = Object.entries(display).map(([type, form]) => {
        const bytes = typeof form === "string" ? encoder.encode(form) : form;
        head[type] = typeof form === "string" ? [bytes.length] : bytes.length;
        return bytes;
      });
      const offset = displayOffsets?.[index] ? `${displayOffsets[index]}\n` : "";
      return [encoder.encode(`${offset}${JSON.stringify(head)}\n`), ...forms];
    }),
  );
}

/** Cuts stdout at the first `count` displays: what came before each of them, and then the rest. */
export function printedAround(
  { stdoutBytes, displayOffsets = [] }: Pick<RunResult, "stdoutBytes" | "displayOffsets">,
  count: number,
): Uint8Array[] {
  const cuts = displayOffsets.slice(0, count);
  return [0, ...cuts].map((start, index) => stdoutBytes.subarray(start, cuts[index]));
}

/** The bytes of a display's picture, if it has one that is made of pixels. */
export const pictureIn = (display: Display): Uint8Array | undefined =>
  ["image/png", "image/jpeg", "image/gif", "image/webp"]
    .map((type) => display[type])
    .find((form) => form instanceof Uint8Array);

/** A `repr` such as `<IPython.core.display.HTML object>`, which says nothing of the content. */
const PLACEHOLDER = /^<[^\n]*>$/;
const SOURCES = ["text/markdown", "text/latex", "application/json", "text/html", "image/svg+xml"];

/** A display for a reader of text: its plain form if that says something, and otherwise its source. */
export function displayText(display: Display): string {
  const plain = display["text/plain"];
  if (typeof plain === "string" && !PLACEHOLDER.test(plain)) return plain;
  const source = SOURCES.map((type) => display[type]).find((form) => typeof form === "string");
  if (source !== undefined) return source;
  const others = Object.keys(display).filter((type) => type !== "text/plain" || typeof plain !== "string");
  const note = others.length > 0 ? `[Shown as ${others.join(", ")}, which has no form as text.]` : "";
  return [typeof plain === "string" && plain, note].filter(Boolean).join(" ");
}

/** About how many bytes they hold. */
export const sizeOfDisplays = (displays: readonly Display[]): number =>
  displays
    .flatMap(Object.entries<string | Uint8Array>)
    .reduce((sum, [type, form]) => sum + type.length + form.length, 0);

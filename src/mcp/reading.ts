/** How the reading tools hand a file to a model. */

import { StringDecoder } from "node:string_decoder";
import { lookup } from "mrmime";
import * as z from "zod";
import { eachInSlices } from "../files/slices.ts";
import { bufferOf } from "../run/serialize.ts";
import type { ToolResult } from "../tools/tool.ts";

/** Hosts refuse or cut results not far above this. A multiple of 4, so that a page of base64 decodes by itself. */
export const PAGE_LENGTH = 30_000;
/** What model APIs take. */
const IMAGE_TYPES = new Set(["image/png", "image/jpeg", "image/gif", "image/webp"]);
const MAX_IMAGE_BYTES = 3_750_000;
const PIECE_BYTES = 1024 * 1024;

export const offsetInput = z.int().min(0).optional().describe("The character to start at. Default 0.");

export function mediaType(path: string, isText: boolean): string {
  const known = lookup(path);
  if (!isText) return known ?? "application/octet-stream";
  return known && /^text\/|json|xml|yaml/.test(known) ? known : "text/plain";
}

/** Decodes UTF-8 a piece at a time, so that the event loop keeps turning. */
export async function textOf(bytes: Uint8Array): Promise<string> {
  const decoder = new StringDecoder();
  let text = "";
  const starts = Array.from({ length: Math.ceil(bytes.length / PIECE_BYTES) }, (_, index) => index * PIECE_BYTES);
  await eachInSlices(starts, (start) => {
    text += decoder.write(bufferOf(bytes.subarray(start, start + PIECE_BYTES)));
  });
  return text;
}

function checkOffset(offset: number, length: number): void {
  if (offset > length) throw new Error(`The offset ${offset} is past the end, ${length}.`);
}

const onward = (end: number, length: number): string =>
  end < length ? `[${length - end} more characters. Go on with offset ${end}.]` : "";

/** One page, exact, with a remark on where the next one starts. No page splits a surrogate pair. */
export function pageOf(text: string, offset = 0): ToolResult {
  checkOffset(offset, text.length);
  const align = (index: number): number => ((text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index);
  const start = align(offset);
  const end = align(start + PAGE_LENGTH);
  return { text: text.slice(start, end), isError: false, remark: onward(end, text.length) };
}

/** A page of the base64 of some bytes, of which it encodes no more than the page. */
export function base64PageOf(bytes: Uint8Array, offset = 0): ToolResult {
  const length = 4 * Math.ceil(bytes.length / 3);
  checkOffset(offset, length);
  const first = 3 * Math.floor(offset / 4);
  const digits = bufferOf(bytes).toString("base64", first, first + PAGE_LENGTH);
  const text = digits.slice(offset % 4, (offset % 4) + PAGE_LENGTH);
  return { text, isError: false, remark: `[This is base64.]\n${onward(offset + PAGE_LENGTH, length)}`.trimEnd() };
}

/** Absent unless the file is a picture that a model can look at. */
export function imageOf(path: string, bytes: Uint8Array): ToolResult | undefined {
  const mimeType = mediaType(path, false);
  if (!IMAGE_TYPES.has(mimeType) || bytes.length > MAX_IMAGE_BYTES) return undefined;
  return { text: "", isError: false, image: { base64: bufferOf(bytes).toString("base64"), mimeType } };
}

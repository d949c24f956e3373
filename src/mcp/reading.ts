/** How the reading tools hand a file to a model. */

import { StringDecoder } from "node:string_decoder";
import { lookup } from "mrmime";
import * as z from "zod";
import { eachInSlices } from "../files/slices.ts";
import { bufferOf } from "../run/serialize.ts";
import { toPicture } from "../tools/pictures.ts";
import type { ToolResult } from "../tools/tool.ts";
import { shrinkToFit, weigh } from "./hosts.ts";

/** What a page leaves for its remark and the protocol. */
export const FRAME_BYTES = 300;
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
  return text + decoder.end();
}

function checkOffset(offset: number, length: number): void {
  if (offset > length) throw new Error(`The offset ${offset} is past the end, ${length}.`);
}

const onward = (end: number, length: number): string =>
  end < length ? `[${length - end} more characters. Go on with offset ${end}.]` : "";

/** One page, exact, with a remark on where the next one starts. No page splits a surrogate pair. */
export function pageOf(text: string, maxBytes: number, offset = 0): ToolResult {
  checkOffset(offset, text.length);
  const align = (index: number): number => ((text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index);
  const start = align(offset);
  const room = maxBytes - FRAME_BYTES;
  const end = shrinkToFit(
    room,
    (length) => align(start + length),
    (at) => weigh(text.slice(start, at)) <= room + 2,
  );
  return { text: text.slice(start, end), isError: false, remark: onward(end, text.length) };
}

/** A page of the base64 of some bytes, of which it encodes no more than the page. */
export function base64PageOf(bytes: Uint8Array, maxBytes: number, offset = 0): ToolResult {
  // A multiple of 4, so that a page decodes by itself.
  const page = 4 * Math.floor((maxBytes - FRAME_BYTES) / 4);
  const length = 4 * Math.ceil(bytes.length / 3);
  checkOffset(offset, length);
  const first = 3 * Math.floor(offset / 4);
  const digits = bufferOf(bytes).toString("base64", first, first + page);
  const text = digits.slice(offset % 4, (offset % 4) + page);
  return { text, isError: false, remark: `[This is base64.]\n${onward(offset + page, length)}`.trimEnd() };
}

/** Absent unless the file is a picture that a model can look at. */
export function imageOf(bytes: Uint8Array): ToolResult | undefined {
  const picture = toPicture(bytes);
  return typeof picture === "string" ? undefined : { text: "", isError: false, images: [picture] };
}

/** How the reading tools hand a file to a model. */

import { lookup } from "mrmime";
import * as z from "zod";
import type { ToolResult } from "../tools/tool.ts";

/** Hosts refuse or cut results not far above this. A multiple of 4, so that a page of base64 decodes by itself. */
export const PAGE_LENGTH = 30_000;
/** What model APIs take. */
const IMAGE_TYPES = new Set(["image/png", "image/jpeg", "image/gif", "image/webp"]);
const MAX_IMAGE_BASE64 = 5_000_000;

export const offsetInput = z.int().min(0).optional().describe("The character to start at. Default 0.");

export function mediaType(path: string, isText: boolean): string {
  const known = lookup(path);
  if (!isText) return known ?? "application/octet-stream";
  return known && /^text\/|json|xml|yaml/.test(known) ? known : "text/plain";
}

/** One page, exact, and in a block of its own where the next one starts. No page splits a surrogate pair. */
export function pageOf(text: string, offset = 0, remark = ""): ToolResult {
  if (offset > text.length) throw new Error(`The offset ${offset} is past the end, ${text.length}.`);
  const align = (index: number): number => ((text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index);
  const start = align(offset);
  const end = align(start + PAGE_LENGTH);
  const more = end < text.length ? `[${text.length - end} more characters. Go on with offset ${end}.]` : "";
  return { text: text.slice(start, end), isError: false, remark: [remark, more].filter(Boolean).join("\n") };
}

/** Absent unless the file is a picture that a model can look at. */
export function imageOf(path: string, base64: string): ToolResult | undefined {
  const mimeType = mediaType(path, false);
  if (!IMAGE_TYPES.has(mimeType) || base64.length > MAX_IMAGE_BASE64) return undefined;
  return { text: "", isError: false, image: { base64, mimeType } };
}

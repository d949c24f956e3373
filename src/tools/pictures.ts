/** Which bytes a model can be sent as a picture. */

import { bufferOf } from "../run/serialize.ts";
import type { Picture } from "./tool.ts";

/** What model APIs take, by a file's first bytes. They fail the whole request if the stated type is not the true one. */
const TYPES = Object.entries({
  "image/png": /^89504e470d0a1a0a/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
});
/** Anthropic's API refuses more than 5 MB of base64, or a longer side in pixels. The others take more. */
export const MAX_PICTURE_BYTES = 3_750_000;
const MAX_SIDE = 8000;

export function pictureType(bytes: Uint8Array): string | undefined {
  const start = bufferOf(bytes).toString("hex", 0, 12);
  return TYPES.find(([, signature]) => signature.test(start))?.[0];
}

function jpegSides(bytes: Buffer): number[] {
  for (let at = 2; at + 9 <= bytes.length && bytes[at] === 0xff; at += 2 + bytes.readUInt16BE(at + 2)) {
    const marker = bytes[at + 1] as number;
    const startsFrame = marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker);
    if (startsFrame) return [bytes.readUInt16BE(at + 7), bytes.readUInt16BE(at + 5)];
  }
  return [];
}

function webpSides(bytes: Buffer): number[] {
  const kind = bytes.toString("latin1", 12, 16);
  if (kind === "VP8X") return [24, 27].map((at) => bytes.readUIntLE(at, 3) + 1);
  if (kind === "VP8L") return [0, 14].map((shift) => ((bytes.readUInt32LE(21) >> shift) & 0x3fff) + 1);
  return [26, 28].map((at) => bytes.readUInt16LE(at) & 0x3fff);
}

/** The width and the height, where the header gives them. */
function sidesOf(bytes: Buffer, type: string): number[] {
  if (bytes.length < 30) return [];
  if (type === "image/png") return [bytes.readUInt32BE(16), bytes.readUInt32BE(20)];
  if (type === "image/gif") return [bytes.readUInt16LE(6), bytes.readUInt16LE(8)];
  return type === "image/jpeg" ? jpegSides(bytes) : webpSides(bytes);
}

/** The picture, or a clause that says why a model cannot be sent it. */
export function toPicture(bytes: Uint8Array): Picture | string {
  const mimeType = pictureType(bytes);
  if (!mimeType) return "it is no PNG, JPEG, GIF or WebP";
  if (bytes.length > MAX_PICTURE_BYTES) return `it has ${bytes.length} bytes, and the limit is ${MAX_PICTURE_BYTES}`;
  const sides = sidesOf(bufferOf(bytes), mimeType);
  if (Math.max(...sides) > MAX_SIDE) return `it is ${sides.join(" by ")} pixels, and the limit is ${MAX_SIDE} a side`;
  return { base64: bufferOf(bytes).toString("base64"), mimeType };
}

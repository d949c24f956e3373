/** A checkpoint as bytes, without its ancestors: a line of JSON, and then the memory that it holds. */

import { concat } from "../../files/bytes.ts";
import { type Checkpoint, ownBytes, packRanges, RANGE } from "../machine/checkpoint.ts";
import { type Library, readFrom } from "../machine/image.ts";
import { CARD_TABLE_BYTES, PAGE_BYTES } from "../machine/memory.ts";
import { message } from "../machine/message.ts";

interface Header {
  size: number;
  bounds: number[];
  libraries: [path: string, base: number, cells: number][];
}

/** What a checkpoint is checked against as it is read. */
export interface Surroundings {
  /** The address of the card table, which no checkpoint holds. */
  cards: number;
  memoryBytes: number;
  library(path: string): Library | string;
}

export function encodeCheckpoint(checkpoint: Checkpoint & { bytes: Uint8Array }): Uint8Array<ArrayBuffer> {
  const { parent, size, ranges, libraries, bytes } = checkpoint;
  const header: Header = {
    size,
    bounds: Array.from(ranges).filter((_, index) => index % RANGE < 2),
    libraries: libraries.slice(parent?.libraries.length).map(({ library, base, cells }) => [library.path, base, cells]),
  };
  return concat([message([JSON.stringify(header)]), bytes]);
}

/** The bytes may be hostile. Whatever they are, the checkpoint stays inside one machine's memory, or this throws. */
export function decodeCheckpoint(encoded: Uint8Array, parent: Checkpoint, around: Surroundings): Checkpoint {
  const end = encoded.indexOf(0xff);
  const { size, bounds, libraries: added }: Header = JSON.parse(new TextDecoder().decode(encoded.subarray(0, end)));
  const bytes = encoded.subarray(end + 1);
  const isInPlace = (bound: number, index: number): boolean => {
    const previous = bounds[index - 1] ?? 0;
    const coversCards = index % 2 === 1 && previous < around.cards + CARD_TABLE_BYTES && bound > around.cards;
    return Number.isInteger(bound) && bound >= previous && bound <= size && !coversCards;
  };
  const isSized = Number.isInteger(size) && size % PAGE_BYTES === 0 && size >= parent.size;
  if (!isSized || bounds.length % 2 !== 0 || !bounds.every(isInPlace)) throw new Error("its memory is damaged");
  if (size > Math.max(around.memoryBytes, parent.size)) throw new Error("it has more memory than limits.memoryBytes");
  const ranges = packRanges(bounds);
  if (ownBytes({ ranges }) !== bytes.length) throw new Error("its memory is cut short");

  const libraries = [...parent.libraries];
  for (const [path, base, cells] of added) {
    const library = around.library(`${path}`);
    if (typeof library === "string") throw new Error(library);
    if (libraries.some((placed) => placed.library.path === library.path)) throw new Error("it has a library twice");
    libraries.push({ library, base: base | 0, cells: cells | 0 });
  }
  return { parent, size, ranges, read: readFrom(bytes), libraries: added.length > 0 ? libraries : parent.libraries };
}

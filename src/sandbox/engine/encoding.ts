/** A checkpoint as bytes, without its ancestors: a line of JSON, and then the memory that it holds. */

import { concat } from "../../files/bytes.ts";
import { type Checkpoint, ownBytes, packRanges, RANGE } from "../machine/checkpoint.ts";
import { type Library, readFrom } from "../machine/image.ts";
import { fitsTable } from "../machine/machine.ts";
import { CARD_TABLE_BYTES, PAGE_BYTES } from "../machine/memory.ts";
import { message } from "../machine/message.ts";

interface Header {
  size: number;
  bounds: number[];
  libraries: [path: string, base: number, cells: number, slots: number][];
}

/** `facts` are whatever else should be kept with it. */
export function encode(checkpoint: (Checkpoint & { bytes: Uint8Array }) | undefined, facts?: object): Uint8Array {
  const added = checkpoint?.libraries.slice(checkpoint.parent?.libraries.length);
  const libraries = added?.map(({ library, base, cells }) => [library.path, base, cells, library.slots]);
  const bounds = Array.from(checkpoint?.ranges ?? []).filter((_, index) => index % RANGE < 2);
  const header = JSON.stringify({ facts, size: checkpoint?.size, bounds, libraries });
  return concat([message([header]), checkpoint?.bytes ?? []]);
}

/**
 * The bytes may be hostile. Whatever they are, this throws, or the checkpoint lies inside one machine's memory, clear
 * of the card table at the address `cards`, and has only libraries that a run could have loaded itself.
 */
export function decode<Facts>(
  encoded: Uint8Array,
  parent: Checkpoint,
  cards: number,
  findLibrary: (path: string) => Library | string,
): { facts: Facts; checkpoint?: Checkpoint } {
  const end = encoded.indexOf(0xff);
  const header: Header & { facts: Facts } = JSON.parse(new TextDecoder().decode(encoded.subarray(0, end)));
  const { facts, size, bounds } = header;
  if (size === undefined) return { facts };
  const isInPlace = (bound: number, index: number): boolean => {
    const previous = bounds[index - 1] ?? 0;
    const isBadEnd = bound === previous || (previous < cards + CARD_TABLE_BYTES && bound > cards);
    return Number.isInteger(bound) && bound >= previous && bound <= size && !(index % 2 === 1 && isBadEnd);
  };
  const isSized = Number.isInteger(size) && size % PAGE_BYTES === 0 && size >= parent.size;
  if (!isSized || bounds.length % 2 !== 0 || !bounds.every(isInPlace)) throw new Error("its memory is out of place");
  const [ranges, bytes] = [packRanges(bounds), encoded.subarray(end + 1)];
  if (ownBytes({ ranges }) !== bytes.length) throw new Error("its memory is cut short");

  let { libraries } = parent;
  for (const [path, base, cells, slots] of header.libraries) {
    const library = findLibrary(`${path}`);
    if (typeof library === "string") throw new Error(library);
    if (library.slots !== slots || !fitsTable(libraries, library)) throw new Error(`${path} does not fit`);
    libraries = [...libraries, { library, base: base | 0, cells: cells | 0 }];
  }
  return { facts, checkpoint: { parent, size, ranges, read: readFrom(bytes), libraries } };
}

import type { Placed, ReadInto } from "./image.ts";

/**
 * An interpreter between two calls into it, kept as the difference from an earlier one. It never changes.
 *
 * The image is the checkpoint that has no parent. Imported packages and loaded scripts are checkpoints
 * over it. Between calls the interpreter's globals are always the image's, so they are not repeated.
 */
export interface Checkpoint {
  readonly parent: Checkpoint | undefined;
  /** Linear memory's size, in bytes. */
  readonly size: number;
  /** Where memory differs from the parent's, or else from zero. Each range is a start, an end and an offset for `read`. */
  readonly ranges: Uint32Array;
  readonly read: ReadInto;
  /** The parent's and its own, in the order in which they fill the call table. */
  readonly libraries: readonly Placed[];
}

/** How many numbers describe a range. */
export const RANGE = 3;

/** Makes `ranges` of starts and ends in ascending order, for bytes that are stored end to end. */
export function packRanges(bounds: ArrayLike<number>): Uint32Array {
  const ranges = new Uint32Array((bounds.length / 2) * RANGE);
  for (let from = 0, to = 0, offset = 0; from < bounds.length; from += 2, to += RANGE) {
    ranges[to] = bounds[from] as number;
    ranges[to + 1] = bounds[from + 1] as number;
    ranges[to + 2] = offset;
    offset += (bounds[from + 1] as number) - (bounds[from] as number);
  }
  return ranges;
}

/** How many bytes of memory a checkpoint holds itself. */
export function ownBytes({ ranges }: Pick<Checkpoint, "ranges">): number {
  const [start = 0, end = 0, offset = 0] = ranges.subarray(-RANGE);
  return offset + end - start;
}

/** A checkpoint and its ancestors, the image last. */
export function lineage(checkpoint: Checkpoint): Checkpoint[] {
  return checkpoint.parent ? [checkpoint, ...lineage(checkpoint.parent)] : [checkpoint];
}

/** The checkpoints on the way from one to another. Memory can differ between the two only in their ranges. */
export function between(one: Checkpoint, other: Checkpoint): Checkpoint[] {
  if (one === other) return [];
  const [ours, theirs] = [lineage(one), lineage(other)];
  return [...ours.filter((each) => !theirs.includes(each)), ...theirs.filter((each) => !ours.includes(each))];
}

/**
 * Copies a checkpoint's memory between two addresses to `into`, whose first byte stands for the address `origin`.
 * If `into` is `blank`, zeroes are not written, so that the system need not back their pages.
 */
export function copyMemory(
  checkpoint: Checkpoint | undefined,
  from: number,
  to: number,
  into: Uint8Array,
  origin = 0,
  blank = false,
): void {
  if (!checkpoint) {
    if (!blank) into.fill(0, from - origin, to - origin);
    return;
  }
  const { ranges, parent } = checkpoint;
  for (let at = firstEndingAfter(ranges, from), position = from; position < to; at += RANGE) {
    const start = at < ranges.length ? Math.min(ranges[at] as number, to) : to;
    if (position < start) copyMemory(parent, position, start, into, origin, blank);
    if (start === to) return;
    const [first, end] = [Math.max(position, start), Math.min(ranges[at + 1] as number, to)];
    checkpoint.read(into.subarray(first - origin, end - origin), (ranges[at + 2] as number) + first - start);
    position = end;
  }
}

function firstEndingAfter(ranges: Uint32Array, address: number): number {
  let [low, high] = [0, ranges.length / RANGE];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ranges[middle * RANGE + 1] as number) > address) high = middle;
    else low = middle + 1;
  }
  return low * RANGE;
}

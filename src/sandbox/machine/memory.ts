import { E, fail } from "../../contract/errno.ts";
import { type Checkpoint, copyMemory, RANGE } from "./checkpoint.ts";

export const PAGE_BYTES = 65_536;
/** The write barrier keeps one byte for each card of 2^CARD_SHIFT bytes. */
export const CARD_SHIFT = 9;
/** A write may reach this far past the end of the card that it marks. */
export const CARD_SPILL = 64;
/** Enough for the most memory that a run may have, and for the mark of an empty write at its very end. */
export const CARD_TABLE_BYTES: number = ((2 ** 31) >>> CARD_SHIFT) + 4096;

const CARD_BYTES = 1 << CARD_SHIFT;
const COMPARED_BYTES = 256 * 1024;
/** What memory is compared with, a piece at a time. */
const expected = new Uint8Array(COMPARED_BYTES);
const PATH_MAX = 4096;
const strictUtf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/**
 * The guest's linear memory. The guest controls all of it, so the host reads and writes it only through this class:
 * a range that is out of bounds is `EFAULT`, and every write is marked like one of the guest's own.
 */
export class GuestMemory {
  readonly wasm: WebAssembly.Memory;
  /** The address of the card table. */
  readonly #cards: number;
  #bytes: Uint8Array;
  #words: DataView;

  constructor(checkpoint: Checkpoint, cards: number, maxBytes: number) {
    this.#cards = cards;
    const maximum = Math.floor(Math.max(maxBytes, checkpoint.size) / PAGE_BYTES);
    this.wasm = new WebAssembly.Memory({ initial: checkpoint.size / PAGE_BYTES, maximum });
    this.#bytes = new Uint8Array(this.wasm.buffer);
    this.#words = new DataView(this.wasm.buffer);
    copyMemory(checkpoint, 0, checkpoint.size, this.#bytes, 0, true);
  }

  get size(): number {
    return this.#bytes.length;
  }

  /** The start of a range that is in bounds. */
  #readable(pointer: number, length: number): number {
    return (pointer >>> 0) + (length >>> 0) > this.#bytes.length ? fail(E.FAULT) : pointer >>> 0;
  }

  /** The same, for a range that is about to be written. */
  #writable(pointer: number, length: number): number {
    const start = this.#readable(pointer, length);
    const end = start + (length >>> 0);
    // The mark comes before the write here, so the write must not be able to erase it.
    if (start < this.#cards + CARD_TABLE_BYTES && end > this.#cards) fail(E.FAULT);
    for (let card = start >>> CARD_SHIFT; card <= end >>> CARD_SHIFT; card++) this.#bytes[this.#cards + card] = 1;
    return start;
  }

  /** A view, valid until memory grows. */
  read(pointer: number, length: number): Uint8Array {
    return new Uint8Array(this.#words.buffer, this.#readable(pointer, length), length >>> 0);
  }

  /** A view to write to, valid until the guest runs again. */
  writable(pointer: number, length: number): Uint8Array {
    return new Uint8Array(this.#words.buffer, this.#writable(pointer, length), length >>> 0);
  }

  write(pointer: number, bytes: Uint8Array): void {
    this.#bytes.set(bytes, this.#writable(pointer, bytes.length));
  }

  struct(pointer: number, length: number): DataView {
    return new DataView(this.#words.buffer, this.#readable(pointer, length), length);
  }

  /** A zeroed structure to fill in. */
  newStruct(pointer: number, length: number): DataView {
    const start = this.#writable(pointer, length);
    this.#bytes.fill(0, start, start + length);
    return new DataView(this.#words.buffer, start, length);
  }

  int(pointer: number): number {
    return this.#words.getInt32(this.#readable(pointer, 4), true);
  }

  setInt(pointer: number, value: number): void {
    this.#words.setInt32(this.#writable(pointer, 4), value, true);
  }

  setLong(pointer: number, value: bigint): void {
    this.#words.setBigInt64(this.#writable(pointer, 8), value, true);
  }

  /** A C string of UTF-8, shorter than `PATH_MAX`. */
  string(pointer: number): string {
    const window = this.#bytes.subarray(pointer >>> 0, (pointer >>> 0) + PATH_MAX);
    const length = window.indexOf(0);
    if (length < 0) fail(window.length < PATH_MAX ? E.FAULT : E.NAMETOOLONG);
    try {
      return strictUtf8.decode(window.subarray(0, length));
    } catch {
      return fail(E.ILSEQ);
    }
  }

  /** Grows to at least `wanted` bytes, by half again where the limit allows, since each step is slow. */
  grow(wanted: number, maxBytes: number): boolean {
    const most = Math.floor(maxBytes / PAGE_BYTES);
    const needed = Math.ceil(wanted / PAGE_BYTES);
    const current = this.size / PAGE_BYTES;
    if (needed > most) return false;
    if (needed <= current) return true;
    this.wasm.grow(Math.min(most, Math.max(needed, Math.ceil(current * 1.5))) - current);
    this.#bytes = new Uint8Array(this.wasm.buffer);
    this.#words = new DataView(this.wasm.buffer);
    return true;
  }

  /** Whether the guest has written to the card table itself, which then says nothing. */
  get marksAreForged(): boolean {
    const [first, end] = [(this.#cards >>> CARD_SHIFT) - 1, (this.#cards + CARD_TABLE_BYTES) >>> CARD_SHIFT];
    const own = new Int32Array(this.#words.buffer, this.#cards + first + 1, (end - first - 1) / 4);
    let marks = this.#bytes[this.#cards + first] as number;
    for (let at = 0; at < own.length; at++) marks |= own[at] as number;
    return marks !== 0;
  }

  /** Marks the ranges in which a checkpoint differs from its parent. */
  mark({ ranges }: Checkpoint): void {
    for (let at = 0; at < ranges.length; at += RANGE) {
      const start = ranges[at] as number;
      const last = Math.max(start, (ranges[at + 1] as number) - 1 - CARD_SPILL) >>> CARD_SHIFT;
      for (let card = start >>> CARD_SHIFT; card <= last; card++) this.#bytes[this.#cards + card] = 1;
    }
  }

  /** The starts and ends of all of memory but the card table, for when the barrier cannot tell. It clears the marks. */
  takeAll(): number[] {
    this.#bytes.fill(0, this.#cards, this.#cards + CARD_TABLE_BYTES);
    return [0, this.#cards, this.#cards + CARD_TABLE_BYTES, this.size];
  }

  /** Marks each card between these starts and ends that differs from a checkpoint's, and gives their size. */
  markDifferences(checkpoint: Checkpoint, bounds: readonly number[]): number {
    let marked = 0;
    const [theirs, ours] = [new Int32Array(expected.buffer), new Int32Array(this.#words.buffer)];
    for (let range = 0; range < bounds.length; range += 2) {
      const [from, to] = [bounds[range] as number, bounds[range + 1] as number];
      for (let start = from; start < to; start += COMPARED_BYTES) {
        const end = Math.min(start + COMPARED_BYTES, to);
        copyMemory(checkpoint, start, end, expected, start);
        for (let at = 0, first = start >>> 2, count = (end - start) >>> 2; at < count; at++) {
          if (theirs[at] === ours[first + at]) continue;
          this.#bytes[this.#cards + ((first + at) >>> (CARD_SHIFT - 2))] = 1;
          at |= CARD_BYTES / 4 - 1;
          marked += CARD_BYTES;
        }
      }
    }
    return marked;
  }

  /** Clears the marks, and gives the starts and ends of what they covered. The card table is never part of that. */
  takeMarked(): number[] {
    const count = this.size >>> CARD_SHIFT;
    const table = this.#bytes.subarray(this.#cards, this.#cards + count + 4);
    const words = new Int32Array(table.buffer, this.#cards, count / 4);
    const bounds: number[] = [];
    for (let word = 0; word < words.length; word++) {
      if (words[word] === 0) continue;
      for (let card = word * 4; card < word * 4 + 4; card++) {
        if (table[card] === 0) continue;
        const start = card * CARD_BYTES;
        const end = Math.min(start + CARD_BYTES + CARD_SPILL, start < this.#cards ? this.#cards : this.size);
        if (bounds[bounds.length - 1] === start + CARD_SPILL) bounds[bounds.length - 1] = end;
        else bounds.push(start, end);
      }
      words[word] = 0;
    }
    table[count] = 0;
    return bounds;
  }

  /** Copies from a checkpoint between these starts and ends. Nothing is marked. */
  restore(checkpoint: Checkpoint, bounds: readonly number[]): void {
    for (let at = 0; at < bounds.length; at += 2) {
      copyMemory(checkpoint, bounds[at] as number, bounds[at + 1] as number, this.#bytes);
    }
  }

  /** Copies out what lies between these starts and ends, end to end. */
  gather(bounds: readonly number[], into: Uint8Array): void {
    for (let at = 0, offset = 0; at < bounds.length; at += 2) {
      const part = this.#bytes.subarray(bounds[at], bounds[at + 1]);
      into.set(part, offset);
      offset += part.length;
    }
  }
}

import { E, fail } from "../../contract/errno.ts";
import { concat } from "../../files/bytes.ts";
import type { Snapshot } from "./image.ts";

export const PAGE_BYTES = 65_536;
/** The write barrier keeps one byte for each card of 2^CARD_SHIFT bytes. */
export const CARD_SHIFT = 9;
/** A write may reach this far past the end of the card that it marks. */
export const CARD_SPILL = 64;
export const CARD_TABLE_BYTES = 262_144;
/** A larger snapshot is restored whole. */
export const MAX_TRACKED_BYTES: number = (CARD_TABLE_BYTES << CARD_SHIFT) - PAGE_BYTES;

/** Runs of whole cards, each with its spill. */
export type Patch = [start: number, bytes: Uint8Array][];

const MAX_ORIGINALS = 12_000;
const PATH_MAX = 4096;
const strictUtf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/**
 * The guest's linear memory. The guest controls all of it, so the host reads and writes it only through this class:
 * a range that is out of bounds is `EFAULT`, and every write is marked like one of the guest's own.
 */
export class GuestMemory {
  readonly wasm: WebAssembly.Memory;
  readonly #snapshot: Snapshot;
  #bytes: Uint8Array;
  #words: DataView;
  /** The snapshot's bytes for each card that runs have written, ready to copy: most runs write the same cards. */
  readonly #originals: (Uint8Array | undefined)[];
  #originalCount = 0;
  /** While a patch is held: it, and what stands in for the originals of the cards that it reaches. */
  #held: { patch: Patch; cards: (Uint8Array | undefined)[] } | undefined;

  constructor(snapshot: Snapshot, maxBytes: number) {
    this.#snapshot = snapshot;
    const maximum = Math.floor(Math.max(maxBytes, snapshot.size) / PAGE_BYTES);
    this.wasm = new WebAssembly.Memory({ initial: snapshot.size / PAGE_BYTES, maximum });
    this.#bytes = new Uint8Array(this.wasm.buffer);
    this.#words = new DataView(this.wasm.buffer);
    this.#originals = new Array(snapshot.size >>> CARD_SHIFT);
    copyImage(snapshot, this.#bytes, 0);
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
    const { size, layout } = this.#snapshot;
    // The mark comes before the write here, so the write must not be able to erase it.
    if (start < layout.cards + CARD_TABLE_BYTES && end > layout.cards) fail(E.FAULT);
    const last = Math.min(end, size) >>> CARD_SHIFT;
    for (let card = Math.min(start, size) >>> CARD_SHIFT; card <= last; card++) this.#bytes[layout.cards + card] = 1;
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

  /** Puts every byte back. Memory must not have grown. */
  restoreAll(): void {
    this.#held = undefined;
    let position = 0;
    for (const [start, end] of this.#snapshot.segments) {
      this.#bytes.fill(0, position, start);
      position = end;
    }
    this.#bytes.fill(0, position);
    copyImage(this.#snapshot, this.#bytes, 0);
  }

  /**
   * Puts every byte back, given that only code with the write barrier has run since the last restore. If `patch` is the
   * one that is held, it may stay applied. Returns whether it did.
   */
  restoreMarked(patch?: Patch): boolean {
    if (this.#held && this.#held.patch !== patch) {
      this.#mark(this.#held.patch);
      this.#held = undefined;
    }
    const held = this.#held?.cards;
    const { cards } = this.#snapshot.layout;
    const table = this.#bytes.subarray(cards, cards + CARD_TABLE_BYTES);
    if (this.#forged) {
      this.restoreAll();
      return false;
    }
    const count = this.size >>> CARD_SHIFT;
    const words = new Int32Array(table.buffer, cards, count / 4 + 1);
    for (let word = 0; word < words.length; word++) {
      if (words[word] === 0) continue;
      for (let card = word * 4; card < word * 4 + 4 && card < count; card++) {
        if (table[card] === 0) continue;
        this.#bytes.set(held?.[card] ?? this.#originals[card] ?? this.#original(card), card << CARD_SHIFT);
      }
      words[word] = 0;
    }
    return this.#held !== undefined;
  }

  /** Whether the guest has written to the card table itself, which then says nothing. */
  get #forged(): boolean {
    const { cards } = this.#snapshot.layout;
    const [first, end] = [(cards >>> CARD_SHIFT) - 1, (cards + CARD_TABLE_BYTES) >>> CARD_SHIFT];
    return this.#bytes.subarray(cards + first, cards + end).includes(1);
  }

  /** The cards that have been marked since the last restore, as they are now, if the marks can be trusted. */
  marked(): Patch | undefined {
    if (this.#forged) return undefined;
    const { cards } = this.#snapshot.layout;
    const table = this.#bytes.subarray(cards, cards + (this.size >>> CARD_SHIFT));
    const runs: [start: number, end: number][] = [];
    for (let card = 0; card < table.length; card++) {
      const first = card;
      while (table[card] === 1) card++;
      if (card > first) runs.push([first << CARD_SHIFT, Math.min((card << CARD_SHIFT) + CARD_SPILL, this.size)]);
    }
    // One buffer, since making each costs more than filling it.
    const copy = concat(runs.map(([start, end]) => this.#bytes.subarray(start, end)));
    let offset = 0;
    return runs.map(([start, end]) => {
      offset += end - start;
      return [start, copy.subarray(offset - (end - start), offset)];
    });
  }

  /** Applies a patch to restored memory. To `hold` it costs more now, and spares later restores to the same patch. */
  apply(patch: Patch, hold: boolean): void {
    for (const [start, bytes] of patch) this.#bytes.set(bytes, start);
    if (!hold) {
      this.#mark(patch);
      return;
    }
    const cards = new Array<Uint8Array | undefined>(this.#originals.length);
    for (const [start, { length }] of patch) {
      // The card before it spills into it, and it spills into the card after.
      for (let card = Math.max((start >>> CARD_SHIFT) - 1, 0); card << CARD_SHIFT < start + length; card++) {
        cards[card] = this.#bytes.slice(card << CARD_SHIFT, ((card + 1) << CARD_SHIFT) + CARD_SPILL);
      }
    }
    this.#held = { patch, cards };
  }

  #mark(patch: Patch): void {
    const { cards } = this.#snapshot.layout;
    for (const [start, bytes] of patch) {
      const end = cards + ((start + bytes.length) >>> CARD_SHIFT);
      for (let mark = cards + (start >>> CARD_SHIFT); mark < end; mark++) this.#bytes[mark] = 1;
    }
  }

  #original(card: number): Uint8Array {
    if (++this.#originalCount > MAX_ORIGINALS) {
      this.#originals.fill(undefined);
      this.#originalCount = 1;
    }
    const start = card << CARD_SHIFT;
    const bytes = new Uint8Array(Math.min((1 << CARD_SHIFT) + CARD_SPILL, this.size - start));
    copyImage(this.#snapshot, bytes, start);
    this.#originals[card] = bytes;
    return bytes;
  }
}

/** Fills `into` with what the snapshot holds from the address `from`, but for its zeroes. */
function copyImage({ segments, readMemory }: Snapshot, into: Uint8Array, from: number): void {
  let offset = 0;
  for (const [start, end] of segments) {
    const [first, last] = [Math.max(start, from), Math.min(end, from + into.length)];
    if (first < last) readMemory(into.subarray(first - from, last - from), offset + first - start);
    offset += end - start;
  }
}

/** The bytes of a runner's states: parts of memory, files and history. The least recently used go to disk. */

import type { LazyBytes, StateLimit } from "../contract/job.ts";
import type { Limits } from "../contract/limits.ts";
import { Counted } from "./counted.ts";

/** What keeping track of a chunk takes, however small it is. */
const OVERHEAD_BYTES = 256;

/** A state cannot be kept within a limit. */
export class NoRoom extends Error {
  readonly limit: StateLimit;

  constructor(limit: StateLimit, limits: Limits) {
    super(noRoomFor(limit, limits));
    this.limit = limit;
  }
}

export const noRoomFor = (limit: StateLimit, limits: Limits): string =>
  ({
    stateBytes: `The states would take more than ${limits.stateBytes} bytes of memory, and no more can go to a temporary file. Close some, or raise limits.stateBytes.`,
    stateDiskBytes: `The caller's states would hold more than ${limits.stateDiskBytes} bytes. Close some, or raise limits.stateDiskBytes.`,
    stateFiles: `The state's files would hold more than ${limits.inputBytes} bytes. Remove some first, or raise limits.inputBytes.`,
  })[limit];

export interface Spilled {
  read(offset: number, length: number): Uint8Array;
  free(): void;
}

/** Moves bytes out of memory, or throws. */
export type Spill = (bytes: Uint8Array) => Spilled;

let lastId = 0;
export const newChunkId = (): number => ++lastId;
const liveIds = new Set<number>();
export const chunkExists = (id: number): boolean => liveIds.has(id);

/** Bytes that never change, wherever they are kept. */
export class Chunk extends Counted implements LazyBytes {
  /** No other chunk in the process has it. */
  readonly id: number;
  readonly size: number;
  held: Uint8Array | undefined;
  spilled: Spilled | undefined;
  readonly #store: ChunkStore;
  readonly caller: string;

  constructor(store: ChunkStore, bytes: Uint8Array, caller: string, id: number) {
    super();
    this.id = id;
    liveIds.add(id);
    this.#store = store;
    this.held = bytes;
    this.size = bytes.length;
    this.caller = caller;
  }

  /** All of it, which the caller must not change. */
  get bytes(): Uint8Array {
    this.#store.touch(this);
    return this.held ?? (this.spilled as Spilled).read(0, this.size);
  }

  /** A copy. */
  read(offset: number, length: number): Uint8Array {
    this.#store.touch(this);
    return this.held?.slice(offset, offset + length) ?? (this.spilled as Spilled).read(offset, length);
  }

  protected override free(): void {
    liveIds.delete(this.id);
    this.#store.remove(this);
    this.spilled?.free();
    this.held = this.spilled = undefined;
  }
}

export class ChunkStore {
  readonly limits: Limits;
  readonly #spill: Spill | undefined;
  /** The most recently used is last. */
  readonly #inMemory = new Set<Chunk>();
  #memoryBytes = 0;
  /** What each caller's chunks take, in memory or on disk. */
  readonly #used = new Map<string, number>();
  readonly #byArray = new WeakMap<Uint8Array, Chunk>();

  /** Without `spill`, as in a browser, all must fit in memory. */
  constructor(limits: Limits, spill: Spill | undefined) {
    this.limits = limits;
    this.#spill = spill;
  }

  /** Keeps an array that nobody will change, for as long as `holder` or another does. Throws `NoRoom`. */
  add(bytes: Uint8Array, caller: string, holder: Counted, id = newChunkId()): Chunk {
    const known = this.#byArray.get(bytes);
    if (known?.held && known.caller === caller) return holder.hold(known);
    const used = (this.#used.get(caller) ?? 0) + bytes.length + OVERHEAD_BYTES;
    if (used > this.limits.stateDiskBytes) throw new NoRoom("stateDiskBytes", this.limits);
    const chunk = holder.hold(new Chunk(this, bytes, caller, id));
    this.#used.set(caller, used);
    this.#byArray.set(bytes, chunk);
    this.#inMemory.add(chunk);
    this.#memoryBytes += chunk.size;
    this.#makeRoom();
    return chunk;
  }

  touch(chunk: Chunk): void {
    if (this.#inMemory.delete(chunk)) this.#inMemory.add(chunk);
  }

  remove(chunk: Chunk): void {
    if (this.#inMemory.delete(chunk)) this.#memoryBytes -= chunk.size;
    const used = (this.#used.get(chunk.caller) as number) - chunk.size - OVERHEAD_BYTES;
    if (used > 0) this.#used.set(chunk.caller, used);
    else this.#used.delete(chunk.caller);
  }

  /** What a caller's chunks count for against `limits.stateDiskBytes`. */
  usedBy(caller: string): number {
    return this.#used.get(caller) ?? 0;
  }

  /** Moves a chunk to disk, unless it is there. False if that fails. */
  spill(chunk: Chunk): boolean {
    if (!chunk.held) return true;
    try {
      chunk.spilled = (this.#spill as Spill)(chunk.held);
    } catch {
      return false;
    }
    chunk.held = undefined;
    this.#inMemory.delete(chunk);
    this.#memoryBytes -= chunk.size;
    return true;
  }

  #makeRoom(): void {
    while (this.#memoryBytes > this.limits.stateBytes) {
      if (!this.spill(this.#inMemory.values().next().value as Chunk)) throw new NoRoom("stateBytes", this.limits);
    }
  }
}

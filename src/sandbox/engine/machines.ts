import { createImports } from "../boundary.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { type Checkpoint, packRanges } from "../machine/checkpoint.ts";
import type { ReadInto, Snapshot } from "../machine/image.ts";
import { Machine } from "../machine/machine.ts";
import { Cache } from "./cache.ts";

/** What V8 spends on each slot of the call table, for each library. */
const SLOT_BYTES = 24;

/** A worker's machines. Each is in use by one run, one child or the compiler, or else waits here for the next. */
export class Machines {
  /** The checkpoint that all others descend from. */
  readonly image: Checkpoint;
  /** The most memory that a machine had gained when it was left to the garbage collector. */
  discardedBytes = 0;
  readonly #snapshot: Snapshot;
  readonly #maxBytes: number;
  readonly #cache: Cache<unknown, unknown>;
  /** The most recently used is last. */
  #idle: Machine<Kernel>[] = [];

  constructor(snapshot: Snapshot, read: ReadInto, maxBytes: number, cache = new Cache<unknown, unknown>()) {
    this.image = { parent: undefined, size: snapshot.size, ranges: packRanges(snapshot.bounds), read, libraries: [] };
    this.#snapshot = snapshot;
    this.#maxBytes = maxBytes;
    this.#cache = cache;
  }

  /** The address of each one's card table. */
  get cards(): number {
    return this.#snapshot.layout.cards;
  }

  /** Gives a machine that is at a checkpoint. Give it back with `release`. */
  take(checkpoint: Checkpoint): Machine<Kernel> {
    const machine =
      this.#idle.findLast((one) => one.at === checkpoint) ?? this.#idle.findLast((one) => one.canMoveTo(checkpoint));
    if (!machine) return new Machine(this.#snapshot, checkpoint, this.#maxBytes, createImports);
    this.#remove(machine);
    machine.moveTo(checkpoint);
    return machine;
  }

  /** Takes back a machine as it was released, unless something else has run on it since `kernel` did. */
  resume(machine: Machine<Kernel>, kernel: Kernel): boolean {
    if (machine.kernel !== kernel || !this.#idle.includes(machine)) return false;
    this.#remove(machine);
    return true;
  }

  /** One that has outgrown its checkpoint can serve no run again. */
  release(machine: Machine<Kernel>): void {
    const { memory, at, libraries } = machine;
    if (!machine.canMoveTo(at)) {
      this.discardedBytes = Math.max(this.discardedBytes, memory.size - at.size);
      return;
    }
    // Each of the two builds has the libraries' code, and its own copies of the table.
    let bytes = memory.size;
    for (const { library } of libraries) bytes += 2 * (library.bytes + libraries.length * library.slots * SLOT_BYTES);
    this.#idle.push(machine);
    this.#cache.set(machine, machine, bytes);
  }

  /** Those that the cache has kept. */
  idle(): readonly Machine<Kernel>[] {
    this.#idle = this.#idle.filter((machine) => this.#cache.has(machine));
    return this.#idle;
  }

  #remove(machine: Machine<Kernel>): void {
    this.#idle.splice(this.#idle.indexOf(machine), 1);
    this.#cache.delete(machine);
  }
}

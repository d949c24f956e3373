import { E, fail } from "../../../contract/errno.ts";
import type { GuestMemory } from "../../machine/memory.ts";
import type { File } from "./nodes.ts";

const MAX_MAPPINGS = 256;

export interface Mapping {
  memory: GuestMemory;
  file: File;
  /** Where in the file it starts. */
  offset: number;
  pointer: number;
  length: number;
  writable: boolean;
}

/**
 * One run's shared mappings of files. Each is a copy in the guest's heap, so it is brought into step with its file
 * whenever either could be seen to differ: `collect` before the file is read, `spread` after it is written.
 */
export class Mappings {
  readonly #all = new Set<Mapping>();

  requireRoom(): void {
    if (this.#all.size >= MAX_MAPPINGS) fail(E.NOMEM);
  }

  add(mapping: Mapping): void {
    mapping.file.references++;
    this.#all.add(mapping);
  }

  in(memory: GuestMemory): Mapping[] {
    return [...this.#all].filter((mapping) => mapping.memory === memory);
  }

  /** Brings the mapping at an address into its file, and returns it. `forget` ends it. */
  flush(memory: GuestMemory, pointer: number, forget: boolean): Mapping | undefined {
    const mapping = [...this.#all].find((one) => one.memory === memory && one.pointer === pointer);
    if (!mapping) return undefined;
    this.collect(mapping.file, mapping.offset, mapping.offset + mapping.length);
    if (forget) this.#all.delete(mapping);
    return mapping;
  }

  /** Brings into a range of a file what the guest has stored in its mappings. */
  collect(file: File, from: number, to: number): void {
    if (this.#all.size === 0) return;
    const writers = this.#overlaps(file, from, to).filter(({ writable }) => writable);
    if (writers.length === 0) return;
    // Among several writers, a byte that differs from the file's is the one that was stored.
    const before = writers.length > 1 ? file.content.slice(from, to) : undefined;
    for (const { memory, pointer, offset, length } of writers) {
      const stored = memory.read(pointer, length);
      const merge = (byte: number, index: number): number =>
        stored[index] === before?.[offset - from + index] ? byte : (stored[index] as number);
      file.content.write(before ? file.content.slice(offset, offset + length).map(merge) : stored, offset);
    }
    this.spread(file, from, to);
  }

  /** Copies a range of a file to its mappings. */
  spread(file: File, from: number, to: number): void {
    if (this.#all.size === 0) return;
    for (const { memory, pointer, offset, length } of this.#overlaps(file, from, to)) {
      file.content.read(memory.writable(pointer, length), offset);
    }
  }

  /** The part of each of a file's mappings that lies in a range and in the file. */
  #overlaps(file: File, from: number, to: number): Mapping[] {
    return [...this.#all].flatMap((mapping) => {
      const offset = Math.max(from, mapping.offset);
      const length = Math.min(to, file.size, mapping.offset + mapping.length) - offset;
      const pointer = mapping.pointer + offset - mapping.offset;
      return mapping.file === file && length > 0 ? [{ ...mapping, pointer, offset, length }] : [];
    });
  }
}

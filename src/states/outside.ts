/** A folder of the host's that cells see in `/work`, and of which a state owns only what they have read. */

import type { LazyBytes } from "../contract/job.ts";
import { concat } from "../files/bytes.ts";
import type { Chunk } from "./chunks.ts";
import { Counted } from "./counted.ts";

/** As much as a run reads of a file at once, at the least. */
export const BLOCK_BYTES: number = 256 * 1024;

/** A file has a size, and a `version` that is another once its bytes may have changed. A folder has neither. */
export type OutsideEntry = { mode: number; mtimeMs: number } & (
  | { size: number; version: string }
  | { size?: undefined; version?: undefined }
);

/** Paths are relative to the folder, and a folder's ends in `/`. `list` and `read` may throw an `Error` that says why. */
export interface Outside {
  /** What enters before the cell, in order. Nothing stands for a removal. A folder is listed when a cell looks in it. */
  edits: [path: string, entry: OutsideEntry | undefined][];
  /** What is removed from `/tmp` before the cell, since a request's `tmpFiles` can only add to it. */
  tmpRemoved?: string[];
  /** Does the slow part of `list` ahead of it, without holding up the event loop. It never rejects. */
  scan?(folder: string): Promise<unknown>;
  /** What the folder holds under each name. The state keeps what it has already. */
  list(folder: string): [name: string, entry: OutsideEntry][];
  /** Exactly `length` bytes, which are the caller's to keep, of a file that still has this version. */
  read(path: string, version: string, offset: number, length: number): Uint8Array;
}

/** The key of a cell's request that has one. Only our own front ends know it, so no request can name a host's path. */
export const OUTSIDE: unique symbol = Symbol.for("skillcell.outside");

/** One version of such a file. What a cell reads of it is kept, so that later cells and a rebuild read the same. */
export class OutsideFile extends Counted implements LazyBytes {
  readonly path: string;
  readonly size: number;
  readonly version: string;
  /** By index. */
  readonly blocks = new Map<number, Chunk>();

  constructor(path: string, size: number, version: string) {
    super();
    this.path = path;
    this.size = size;
    this.version = version;
  }

  get partial(): boolean {
    return this.blocks.size < Math.ceil(this.size / BLOCK_BYTES);
  }

  get bytes(): Uint8Array {
    return this.read(0, this.size);
  }

  /** `fetch` gives a block that has not been read yet. */
  read(offset: number, length: number, fetch?: (offset: number, length: number) => Chunk): Uint8Array {
    const parts: Uint8Array[] = [];
    for (let start = offset - (offset % BLOCK_BYTES); start < offset + length; start += BLOCK_BYTES) {
      let block = this.blocks.get(start / BLOCK_BYTES);
      if (!block && !fetch) throw new Error("no cell had read it, so the state does not hold it. Give it in files");
      block ??= this.keep(start / BLOCK_BYTES, fetch?.(start, Math.min(BLOCK_BYTES, this.size - start)) as Chunk);
      parts.push(block.bytes.subarray(Math.max(offset - start, 0), offset + length - start));
    }
    return concat(parts);
  }

  keep(index: number, block: Chunk): Chunk {
    this.blocks.set(index, this.hold(block));
    return block;
  }
}

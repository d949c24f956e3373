import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Spilled } from "./chunks.ts";

const BLOCK_BYTES = 32 * 1024;

/**
 * One private temporary file, in blocks that are used again once they are free. It has no name, so nothing is left of
 * it however the process ends.
 */
export class SpillFile {
  #fd: number | undefined;
  #blocks = 0;
  #free: number[] = [];

  write(bytes: Uint8Array): Spilled {
    this.#fd ??= openUnnamed();
    const fd = this.#fd;
    const length = Math.ceil(bytes.length / BLOCK_BYTES) || 1;
    const blocks = Array.from({ length }, () => this.#free.pop() ?? this.#blocks++);
    /** Reads or writes `part`, which lies at `offset` among the bytes. */
    const move = (how: typeof readSync, part: Uint8Array, offset: number): Uint8Array => {
      for (let done = 0; done < part.length; ) {
        const [block, start] = [blocks[Math.floor((offset + done) / BLOCK_BYTES)], (offset + done) % BLOCK_BYTES];
        const count = Math.min(BLOCK_BYTES - start, part.length - done);
        const moved = how(fd, part, done, count, (block as number) * BLOCK_BYTES + start);
        if (moved === 0) throw new Error("its temporary file was cut short");
        done += moved;
      }
      return part;
    };
    try {
      move(writeSync as typeof readSync, bytes, 0);
    } catch (error) {
      this.#giveBack(blocks);
      throw error;
    }
    return {
      read: (offset, length) => move(readSync, new Uint8Array(length), offset),
      free: () => this.#giveBack(blocks),
    };
  }

  #giveBack(blocks: number[]): void {
    for (const block of blocks.toReversed()) this.#free.push(block);
    if (this.#free.length < this.#blocks) return;
    closeSync(this.#fd as number);
    [this.#fd, this.#blocks, this.#free] = [undefined, 0, []];
  }
}

function openUnnamed(): number {
  const path = join(tmpdir(), `skillcell-states-${randomUUID()}`);
  const fd = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return fd;
}

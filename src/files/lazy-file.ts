import { E, type Errno } from "../contract/errno.ts";
import type { LazyBytes } from "../contract/job.ts";

/** A large input that stays on the host's disk. Only our own front ends make one, so no request can name a host's path. */
export class LazyFile implements LazyBytes {
  readonly size: number;
  readonly #readAt: LazyBytes["read"];

  /** `readAt` is what a source's `open` gave. */
  constructor(size: number, readAt: LazyBytes["read"]) {
    this.size = size;
    this.#readAt = readAt;
  }

  read(offset: number, length: number): Uint8Array {
    try {
      return this.#readAt(offset, length);
    } catch (error) {
      const hasChanged = [E.STALE, E.NOENT].includes((error as Errno).code as never);
      throw new Error(
        hasChanged ? "it changed on the disk during the run. Run it again" : "the disk refused to read it",
      );
    }
  }
}

/** All of a file's bytes as they were when it became an input, unless it has changed since. */
export function wholeOf(file: Uint8Array | LazyFile | undefined): Uint8Array | undefined {
  try {
    return file instanceof LazyFile ? file.read(0, file.size) : file;
  } catch {
    return undefined;
  }
}

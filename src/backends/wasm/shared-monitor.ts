import { type Denial, denials } from "../../contract/types.ts";
import type { Monitor } from "../../sandbox/engine/sandbox.ts";
import type { Recorded } from "./pool.ts";

/** The header's words. 1 and 2 are the lengths of stdout and stderr. */
const [ABORT, DENIED] = [0, 3];
const HEADER_BYTES = 16;

/**
 * A run's output and abort flag, in memory that a worker shares with the main thread. The guest cannot reach it, and
 * it outlives a killed worker. The system backs only the pages that are written.
 */
export class SharedMonitor implements Monitor {
  readonly buffer: SharedArrayBuffer;
  readonly #header: Int32Array;
  readonly #streams: Record<1 | 2, Uint8Array>;

  constructor(buffer: SharedArrayBuffer) {
    const capacity = (buffer.byteLength - HEADER_BYTES) / 2;
    this.buffer = buffer;
    this.#header = new Int32Array(buffer, 0, 4);
    this.#streams = {
      1: new Uint8Array(buffer, HEADER_BYTES, capacity),
      2: new Uint8Array(buffer, HEADER_BYTES + capacity),
    };
  }

  static allocate(outputBytes: number): SharedMonitor {
    return new SharedMonitor(new SharedArrayBuffer(HEADER_BYTES + 2 * outputBytes));
  }

  write(fd: 1 | 2, bytes: Uint8Array): void {
    this.#streams[fd].set(bytes, this.#header[fd]);
    Atomics.add(this.#header, fd, bytes.length);
  }

  deny(denial: Denial): void {
    Atomics.or(this.#header, DENIED, 1 << denials.indexOf(denial));
  }

  clear(): void {
    this.#header.fill(0, 1);
  }

  aborted(): boolean {
    return Atomics.load(this.#header, ABORT) === 1;
  }

  setAborted(aborted: boolean): void {
    Atomics.store(this.#header, ABORT, Number(aborted));
  }

  recorded(): Recorded {
    const copy = (fd: 1 | 2): Uint8Array => this.#streams[fd].slice(0, Atomics.load(this.#header, fd));
    const denied = Atomics.load(this.#header, DENIED);
    return { stdout: copy(1), stderr: copy(2), denied: denials.filter((_, bit) => denied & (1 << bit)) };
  }
}

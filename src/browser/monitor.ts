import type { Recorded } from "../backends/wasm/pool.ts";
import { type Denial, denials } from "../contract/types.ts";
import { concat } from "../image/wasm/binary.ts";
import type { Monitor } from "../sandbox/engine/sandbox.ts";
import type { Recording } from "./protocol.ts";

/** A run may send this many messages at once, and then one each millisecond. */
const BURST = 2000;
/** Held output is sent at this size, whatever the rate. `limits.outputBytes` bounds how often that can be. */
const BATCH_BYTES = 64 * 1024;

/**
 * Sends a run's output to the page as it is written, so that it outlives a killed worker. Only a flood is held back
 * and sent in batches, at the next write or tick: a message for each of a million writes would freeze the page.
 */
export class MessageMonitor implements Monitor {
  readonly #send: (recording: Recording) => void;
  readonly #denied = new Set<Denial>();
  readonly #held: Record<1 | 2, Uint8Array[]> = { 1: [], 2: [] };
  #heldBytes = 0;
  #sent = 0;
  #started = 0;

  constructor(send: (recording: Recording) => void) {
    this.#send = send;
  }

  write(fd: 1 | 2, bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    this.#held[fd].push(bytes.slice());
    this.#heldBytes += bytes.length;
    this.#flushIfDue();
  }

  deny(denial: Denial): void {
    if (this.#denied.has(denial)) return;
    this.#send({ kind: "deny", denial });
    this.#denied.add(denial);
  }

  clear(): void {
    if (this.#sent > 0 || this.#denied.size > 0) this.#send({ kind: "clear" });
    this.#denied.clear();
    this.#held[1].length = this.#held[2].length = this.#heldBytes = this.#sent = 0;
    this.#started = performance.now();
  }

  /** Called at every tick. A busy worker hears nothing from the page, which aborts a run by killing it. */
  aborted(): boolean {
    if (this.#heldBytes > 0) this.#flushIfDue();
    return false;
  }

  flush(): void {
    for (const fd of [1, 2] as const) {
      if (this.#held[fd].length === 0) continue;
      this.#send({ kind: "write", fd, bytes: concat(this.#held[fd]) });
      this.#held[fd].length = 0;
      this.#sent++;
    }
    this.#heldBytes = 0;
  }

  #flushIfDue(): void {
    if (this.#heldBytes >= BATCH_BYTES || this.#sent < BURST + (performance.now() - this.#started)) this.flush();
  }
}

/** The page's end of a `MessageMonitor`. */
export class Transcript {
  #streams: Record<1 | 2, Uint8Array[]> = { 1: [], 2: [] };
  readonly #denied = new Set<Denial>();

  add(recording: Recording): void {
    if (recording.kind === "write") this.#streams[recording.fd].push(recording.bytes);
    else if (recording.kind === "deny") this.#denied.add(recording.denial);
    else {
      this.#streams = { 1: [], 2: [] };
      this.#denied.clear();
    }
  }

  recorded(): Recorded {
    const denied = denials.filter((denial) => this.#denied.has(denial));
    return { stdout: concat(this.#streams[1]), stderr: concat(this.#streams[2]), denied };
  }
}

import { type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import type { Answer, Fetch, Question } from "../../contract/job.ts";
import type { Monitor } from "../../sandbox/engine/journal.ts";
import { REFUSAL_BYTES, type Track } from "../../sandbox/kernel/kernel.ts";

/** The header's words. `TRACKS` has a bit for each track in use. `NOTIFY` is set while the reader wants a word of news. */
const [ABORT, LENGTH, TRACKS, NOTIFY, ANSWERED] = [0, 1, 2, 3, 4];
const SPIN_MS = 0.1;
const HEADER_BYTES = 20;

/**
 * A run's output and abort flag, in memory that a worker shares with the main thread, and a port for its questions.
 * The guest cannot reach the memory, and it outlives a killed worker. The system backs only the pages that are written.
 */
export class SharedMonitor implements Monitor {
  readonly buffer: SharedArrayBuffer;
  readonly #port: MessagePort;
  readonly #header: Int32Array;
  /** Everything that was written, in order, and the track of each byte. */
  readonly #bytes: Uint8Array;
  readonly #tracks: Uint8Array;
  #delivered = 0;

  constructor(buffer: SharedArrayBuffer, port: MessagePort) {
    const capacity = (buffer.byteLength - HEADER_BYTES) / 2;
    this.buffer = buffer;
    this.#port = port;
    this.#header = new Int32Array(buffer, 0, HEADER_BYTES / 4);
    this.#bytes = new Uint8Array(buffer, HEADER_BYTES, capacity);
    this.#tracks = new Uint8Array(buffer, HEADER_BYTES + capacity);
  }

  static allocate(outputBytes: number, port: MessagePort): SharedMonitor {
    return new SharedMonitor(new SharedArrayBuffer(HEADER_BYTES + 2 * (outputBytes + REFUSAL_BYTES)), port);
  }

  // The worker's side

  write(track: Track, bytes: Uint8Array): void {
    const start = this.#header[LENGTH] as number;
    this.#bytes.set(bytes, start);
    this.#tracks.fill(track, start, start + bytes.length);
    Atomics.or(this.#header, TRACKS, 1 << track);
    Atomics.add(this.#header, LENGTH, bytes.length);
    if (Atomics.exchange(this.#header, NOTIFY, 0) === 1) this.#port.postMessage(undefined);
  }

  ask(question: Question): Answer {
    // A function often answers sooner than a thread that sleeps would wake.
    return this.#wait(question, question.kind === "call" || question.kind === "wait" ? SPIN_MS : 0);
  }

  fetch(wanted: Fetch): Answer {
    return this.#wait(wanted, SPIN_MS);
  }

  /** The main thread always answers, at the deadline if not before. */
  #wait(question: Question | Fetch, spinMs: number): Answer {
    Atomics.store(this.#header, ANSWERED, 0);
    this.#port.postMessage(question);
    const patience = performance.now() + spinMs;
    while (Atomics.load(this.#header, ANSWERED) === 0 && performance.now() < patience);
    for (;;) {
      // Each time, since word of the last answer may come after that was read.
      Atomics.store(this.#header, ANSWERED, 0);
      const received = receiveMessageOnPort(this.#port);
      if (received) return received.message as Answer;
      Atomics.wait(this.#header, ANSWERED, 0);
    }
  }

  aborted(): boolean {
    return Atomics.load(this.#header, ABORT) === 1;
  }

  // The main thread's side

  /** Readies it for the next run. If that is `live`, its first write sends an empty message. */
  clear(live: boolean): void {
    this.#header.fill(0)[NOTIFY] = Number(live);
    this.#delivered = 0;
  }

  abort(): void {
    Atomics.store(this.#header, ABORT, 1);
  }

  answer(answer: Answer): void {
    this.#port.postMessage(answer);
    Atomics.store(this.#header, ANSWERED, 1);
    Atomics.notify(this.#header, ANSWERED);
  }

  /** Hands over what has been written since the last call, in order, and asks for news of more. */
  deliver(listener: (track: Track, bytes: Uint8Array) => void): void {
    Atomics.store(this.#header, NOTIFY, 1);
    const length = Atomics.load(this.#header, LENGTH);
    while (this.#delivered < length) {
      const start = this.#delivered;
      const track = this.#tracks[start] as Track;
      let end = start + 1;
      while (end < length && this.#tracks[end] === track) end++;
      this.#delivered = end;
      listener(track, this.#bytes.slice(start, end));
    }
  }

  /** All that has been written to a track. */
  recorded(track: Track): Uint8Array {
    const length = Atomics.load(this.#header, LENGTH);
    const used = Atomics.load(this.#header, TRACKS);
    if (used === 1 << track) return this.#bytes.slice(0, length);
    const [bytes, tracks] = [this.#bytes, this.#tracks.subarray(0, used & (1 << track) ? length : 0)];
    const first = tracks.indexOf(track);
    if (first < 0) return new Uint8Array();
    const own = new Uint8Array(tracks.lastIndexOf(track) + 1 - first);
    let size = 0;
    for (let at = first; at < first + own.length; at++) if (tracks[at] === track) own[size++] = bytes[at] as number;
    return size === own.length ? own : own.slice(0, size);
  }
}

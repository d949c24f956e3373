import type { Answer, Ending, Fetch, Question } from "../../contract/job.ts";
import { sameBytes } from "../../files/bytes.ts";
import { REFUSALS, type Stop, type Track } from "../kernel/kernel.ts";
import { Interrupted } from "./faults.ts";

/** A worker's line to the thread that gave it the job. */
export interface Monitor {
  /** `bytes` is valid only during the call. */
  write(track: Track, bytes: Uint8Array): void;
  /** A worker that cannot wait gives `undefined`. It runs the job again once it has the answer. */
  ask(question: Question): Answer | undefined;
  /** Only a worker that can wait is sent a job that leaves files behind. */
  fetch(wanted: Fetch): Uint8Array | Ending;
  aborted(): boolean;
}

/**
 * All that a job has had from outside, and how much it has sent there. A run is a pure function of its job and those
 * answers, so one that starts again is given the same ones, repeats no effect, and is silent until it has caught up.
 */
export class Journal {
  readonly monitor: Monitor;
  /** By `performance.now()`. */
  readonly deadline: number;
  readonly #entries: [Question, Answer][] = [];
  readonly #delivered = { 1: 0, 2: 0, 3: 0, 4: 0 };
  #written = { ...this.#delivered };
  #asked = 0;

  constructor(monitor: Monitor, remainingMs: number) {
    this.monitor = monitor;
    this.deadline = performance.now() + remainingMs;
  }

  rewind(): void {
    this.#asked = 0;
    this.#written = { 1: 0, 2: 0, 3: 0, 4: 0 };
  }

  write(track: Track, bytes: Uint8Array): void {
    const sent = this.#delivered[track] - this.#written[track];
    // Refusals are counted whole. The host parses them, and attempts can differ if the skill changes between them.
    this.#written[track] += track === REFUSALS ? 1 : bytes.length;
    if (this.#written[track] <= this.#delivered[track]) return;
    this.#delivered[track] = this.#written[track];
    this.monitor.write(track, bytes.subarray(sent));
  }

  ask(question: Question): Uint8Array | Stop {
    const [earlier = question, answer = this.monitor.ask(question)] = this.#entries[this.#asked] ?? [];
    if (!answer) return { kind: "waiting" };
    this.#entries[this.#asked++] = [earlier, answer];
    const same = earlier.kind === question.kind && sameBytes(earlier.payload, question.payload);
    return same ? answer : { kind: "crashed", cause: "divergence" };
  }

  /** Inputs are part of the job, so reading one again repeats no effect, and needs no entry. */
  read(path: string, offset: number, length: number): Uint8Array {
    const answer = this.monitor.fetch({ path, offset, length });
    if (answer instanceof Uint8Array) return answer;
    throw new Interrupted(answer);
  }
}

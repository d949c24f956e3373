import type { Answer, Fetch, Job, Question } from "../../contract/job.ts";
import type { Report } from "../../sandbox/engine/report.ts";
import type { Track } from "../../sandbox/kernel/kernel.ts";

/** What a thread tells of the job that it runs. */
export interface Listener {
  /** Always resolves. */
  ask(question: Question): Promise<Answer>;
  fetch(wanted: Fetch): Answer | Promise<Answer>;
  /** Gets bytes of its own. */
  output: ((track: Track, bytes: Uint8Array) => void) | undefined;
}

/** A thread that runs a `Sandbox`, one job at a time. Node and the browser each have a kind. */
export interface Thread {
  /** Resolves when the thread can take a job. Rejects if it never will. */
  readonly ready: Promise<void>;
  readonly dead: boolean;
  /** Whether it holds on to memory that a large run needed. */
  readonly bloated: boolean;
  /** Rejects if the thread dies. */
  run(job: Job, listener: Listener): Promise<Report>;
  /** Asks the current job to end as `aborted`. */
  abort(): void;
  /** What the last job wrote to a track, even if the thread is dead. Its listener has then had all that it will get. */
  recorded(track: Track): Uint8Array;
  kill(): Promise<void>;
}

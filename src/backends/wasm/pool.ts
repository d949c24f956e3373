import { type Backend, type Ending, emptyOutcome, type Job, type Outcome } from "../../contract/backend.ts";
import type { Limits } from "../../contract/limits.ts";
import type { Report, SandboxJob } from "../../sandbox/engine/sandbox.ts";
import { Gate } from "../gate.ts";
import { drain } from "./stdin.ts";

/** How long a run that was told to stop may take to do so, before its thread is killed. */
const GRACE_MS = 250;
/** How long a thread that holds surplus memory may sit idle, before it is replaced to give the memory back. */
const BLOATED_IDLE_MS = 1000;

export type Recorded = Pick<Outcome, "stdout" | "stderr" | "denied">;

/** A thread that runs a `Sandbox`, one job at a time. Node and the browser each have a kind. */
export interface Thread {
  /** Resolves when the thread can take a job. Rejects if it never will. */
  readonly ready: Promise<void>;
  readonly dead: boolean;
  /** Whether it holds on to memory that a large run needed. */
  readonly bloated: boolean;
  /** Rejects if the thread dies. */
  run(job: SandboxJob): Promise<Report>;
  /** Asks the current job to end as `aborted`. */
  abort(): void;
  /** What the last job has written and been refused so far, even if the thread is dead. */
  recorded(): Recorded;
  kill(): Promise<void>;
}

/**
 * The sandbox backend. Threads start as they are needed, up to `size`. A job is first asked to stop, which keeps its
 * thread; one that is stuck in C code, where nothing listens, is killed with it.
 */
export class Pool implements Backend {
  readonly #spawn: () => Thread;
  readonly #limits: Limits;
  readonly #gate: Gate;
  /** The most recently used is last, and is used next: its caches are warm. */
  readonly #idle: Thread[] = [];
  readonly #retirements = new Map<Thread, ReturnType<typeof setTimeout>>();
  readonly #dying = new Set<Promise<void>>();
  #closing: Promise<void> | undefined;

  constructor(spawn: () => Thread, size: number, limits: Limits) {
    this.#spawn = spawn;
    this.#limits = limits;
    this.#gate = new Gate(size, limits.waitingRuns);
    this.#idle.push(spawn());
  }

  /** Resolves when the first thread has started. */
  async start(): Promise<void> {
    await this.#idle[0]?.ready;
  }

  async run(job: Job, signal: AbortSignal | undefined): Promise<Outcome> {
    // A stream may never end, so it is read only if the script asks. The script then starts again.
    const stdin = job.stdin instanceof Uint8Array ? job.stdin : undefined;
    const outcome = await this.#gate.pass(() => this.#execute({ ...job, stdin }, signal), signal);
    if (outcome.ending.kind !== "wants_stdin") return outcome as Outcome;
    const bytes = await drain(job.stdin as AsyncIterable<Uint8Array>, job, this.#limits, signal);
    return bytes instanceof Uint8Array ? this.run({ ...job, stdin: bytes }, signal) : { ...outcome, ending: bytes };
  }

  close(): Promise<void> {
    this.#closing ??= this.#gate.close().then(async () => {
      for (const thread of this.#idle.splice(0)) this.#discard(thread);
      await Promise.all(this.#dying);
    });
    return this.#closing;
  }

  async #execute(job: SandboxJob, signal: AbortSignal | undefined): Promise<Report & Recorded> {
    let thread: Thread | undefined;
    try {
      thread = this.#take();
      await thread.ready;
    } catch (error) {
      if (thread) this.#discard(thread);
      return emptyOutcome({ kind: "crashed", detail: `A worker failed to start: ${(error as Error).message}` });
    }
    if (signal?.aborted) {
      this.#release(thread);
      return emptyOutcome({ kind: "aborted" });
    }
    const { report, lost } = await supervise(thread, job, signal);
    const outcome = { ...report, ...thread.recorded() };
    if (lost) this.#replace(thread);
    else this.#release(thread);
    return outcome;
  }

  #take(): Thread {
    for (let thread = this.#idle.pop(); thread; thread = this.#idle.pop()) {
      this.#cancelRetirement(thread);
      if (!thread.dead) return thread;
      this.#discard(thread);
    }
    return this.#spawn();
  }

  #release(thread: Thread): void {
    this.#idle.push(thread);
    if (!thread.bloated) return;
    const timer = setTimeout(() => {
      this.#idle.splice(this.#idle.indexOf(thread), 1);
      this.#replace(thread);
    }, BLOATED_IDLE_MS);
    timer.unref?.();
    this.#retirements.set(thread, timer);
  }

  #replace(thread: Thread): void {
    this.#discard(thread);
    if (this.#closing || this.#idle.length > 0) return;
    try {
      this.#idle.push(this.#spawn());
    } catch {
      // The next job tries again, and reports the error.
    }
  }

  #discard(thread: Thread): void {
    this.#cancelRetirement(thread);
    const death = thread.kill().finally(() => this.#dying.delete(death));
    this.#dying.add(death);
  }

  #cancelRetirement(thread: Thread): void {
    clearTimeout(this.#retirements.get(thread));
    this.#retirements.delete(thread);
  }
}

/** Runs a job on a thread. `lost` means that the thread died, or did not stop when it should have. */
function supervise(
  thread: Thread,
  job: SandboxJob,
  signal: AbortSignal | undefined,
): Promise<{ report: Report; lost: boolean }> {
  return new Promise((resolve) => {
    const finish = (report: Report, lost: boolean): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", onAbort);
      resolve({ report, lost });
    };
    const lose = (ending: Ending): void => finish({ ending, files: [], deleted: [] }, true);
    // The grace has a timer of its own, so that an answer held up by a busy event loop is read before it ends.
    const startGrace = (kind: "timeout" | "aborted"): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", onAbort);
      timer = setTimeout(lose, GRACE_MS, { kind });
    };
    const onAbort = (): void => {
      thread.abort();
      startGrace("aborted");
    };
    let timer = setTimeout(startGrace, job.timeoutMs, "timeout");
    signal?.addEventListener("abort", onAbort);
    thread.run(job).then(
      (report) => finish(report, false),
      (error: Error) => lose({ kind: "crashed", detail: `The worker died: ${error.message}` }),
    );
  });
}

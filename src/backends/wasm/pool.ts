import { type Backend, emptyOutcome, type Outcome } from "../../contract/backend.ts";
import type { Job } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import { Gate } from "../gate.ts";
import { supervise } from "./supervise.ts";
import type { Thread } from "./thread.ts";

/** How long a thread that holds surplus memory may sit idle, before it is replaced to give the memory back. */
const BLOATED_IDLE_MS = 1000;

/**
 * The sandbox backend. Threads start as they are needed, up to `size`. A job is first asked to stop, which keeps its
 * thread; one that does not listen is killed with it.
 */
export class Pool implements Backend {
  /** How many it has begun. */
  jobs = 0;
  /** How long a caller's last job took. */
  lastMs = 0;
  /** For short jobs that nobody waits for, while it is idle. A job that comes meanwhile waits, and starts no thread. */
  readonly background: Backend = {
    run: (job) => {
      const isFree = !this.#closing && this.#running === 0 && this.#retirements.size === 0;
      if (!isFree) return Promise.resolve(emptyOutcome({ kind: "closed" }));
      this.#inBackground = this.#execute(job).finally(() => (this.#inBackground = undefined));
      return this.#inBackground;
    },
    close: async () => {},
  };
  #inBackground: Promise<Outcome> | undefined;
  #running = 0;
  #idleSince = 0;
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
    this.#gate = new Gate(size, limits);
    this.#idle.push(spawn());
  }

  /** Resolves when the first thread has started. */
  async start(): Promise<void> {
    await this.#idle[0]?.ready;
    this.#idleSince = performance.now();
  }

  run(job: Job): Promise<Outcome> {
    return this.#gate.pass(async () => {
      this.#running++;
      if (this.#inBackground) await this.#inBackground;
      const started = performance.now();
      const outcome = await this.#execute(job);
      this.#running--;
      this.#idleSince = performance.now();
      this.lastMs = this.#idleSince - started;
      return outcome;
    }, job);
  }

  /** How long it has had no job but in the background. */
  get idleMs(): number {
    return this.#running > 0 ? 0 : performance.now() - this.#idleSince;
  }

  close(): Promise<void> {
    this.#closing ??= this.#gate.close().then(async () => {
      await this.#inBackground;
      for (const thread of this.#idle.splice(0)) this.#discard(thread);
      await Promise.all(this.#dying);
    });
    return this.#closing;
  }

  async #execute(job: Job): Promise<Outcome> {
    let thread: Thread | undefined;
    this.jobs++;
    try {
      thread = this.#take();
      await thread.ready;
    } catch (error) {
      if (thread) this.#discard(thread);
      return emptyOutcome({ kind: "crashed", cause: "worker_start", detail: (error as Error).message });
    }
    if (job.signal?.aborted) {
      this.#release(thread);
      return emptyOutcome({ kind: "aborted" });
    }
    const { outcome, lost } = await supervise(thread, job, this.#limits);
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

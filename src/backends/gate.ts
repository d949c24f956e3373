import { onAbort } from "../contract/abort.ts";
import { emptyOutcome, type Outcome } from "../contract/backend.ts";
import { dataOf, type Job } from "../contract/job.ts";
import type { Limits } from "../contract/limits.ts";

type WaitingLimits = Pick<Limits, "waitingRuns" | "waitingBytes">;
type Held = Pick<Job, "entry" | "argv" | "env" | "stdin" | "files" | "tmpFiles" | "workspace" | "signal">;

interface Waiter {
  start(): void;
  refuse(kind: "aborted" | "closed"): void;
}

/** Bounds how many jobs of a backend run at once, and how many wait, with how much input. First come, first served. */
export class Gate {
  readonly #width: number;
  readonly #limits: WaitingLimits;
  readonly #waiting = new Set<Waiter>();
  #waitingBytes = 0;
  #running = 0;
  #closing: Promise<void> | undefined;
  #drained: (() => void) | undefined;

  constructor(width: number, limits: WaitingLimits) {
    this.#width = width;
    this.#limits = limits;
  }

  /** Calls `work` when its turn comes, or answers `busy`, `aborted` or `closed` in its place. */
  pass<T>(work: () => Promise<T>, job: Held): Promise<T | Outcome> {
    const { signal } = job;
    if (this.#closing) return Promise.resolve(emptyOutcome({ kind: "closed" }));
    if (signal?.aborted) return Promise.resolve(emptyOutcome({ kind: "aborted" }));
    if (this.#running < this.#width) return this.#start(work);
    const { waitingRuns, waitingBytes } = this.#limits;
    if (this.#waiting.size >= waitingRuns) return Promise.resolve(emptyOutcome({ kind: "busy" }));
    const bytes = heldBytes(job);
    if (this.#waiting.size > 0 && this.#waitingBytes + bytes > waitingBytes) {
      return Promise.resolve(emptyOutcome({ kind: "busy", limit: "waitingBytes" }));
    }
    this.#waitingBytes += bytes;
    return new Promise((resolve) => {
      const leave = (outcome: Outcome | Promise<T>): void => {
        this.#waiting.delete(waiter);
        this.#waitingBytes -= bytes;
        unlisten();
        resolve(outcome);
      };
      const waiter: Waiter = {
        start: () => leave(this.#start(work)),
        refuse: (kind) => leave(emptyOutcome({ kind })),
      };
      const unlisten = onAbort(signal, () => waiter.refuse("aborted"));
      this.#waiting.add(waiter);
    });
  }

  /** Refuses waiting and later jobs. Resolves when the running ones have finished. */
  close(): Promise<void> {
    this.#closing ??= new Promise((resolve) => {
      for (const waiter of this.#waiting) waiter.refuse("closed");
      if (this.#running === 0) resolve();
      else this.#drained = resolve;
    });
    return this.#closing;
  }

  async #start<T>(work: () => Promise<T>): Promise<T> {
    this.#running++;
    try {
      return await work();
    } finally {
      this.#running--;
      this.#waiting.values().next().value?.start();
      if (this.#running === 0) this.#drained?.();
    }
  }
}

/** What a waiting job keeps in memory. A workspace's files are there anyway. */
function heldBytes({ entry, argv, env, stdin, files, tmpFiles, workspace }: Held): number {
  let bytes = (entry.kind === "code" ? entry.source.length : 0) + (stdin instanceof Uint8Array ? stdin.length : 0);
  for (const word of [...argv, ...Object.values(env)]) bytes += word.length;
  for (const tree of workspace === undefined ? [files, tmpFiles] : []) {
    for (const [path, file] of tree) bytes += path.length + ("lazy" in file ? 0 : (dataOf(file)?.length ?? 0));
  }
  return bytes;
}

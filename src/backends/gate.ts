import { onAbort } from "../contract/abort.ts";
import { emptyOutcome, type Outcome } from "../contract/backend.ts";

interface Waiter {
  start(): void;
  refuse(kind: "aborted" | "closed"): void;
}

/** Bounds how many jobs of a backend run at once, and how many wait. First come, first served. */
export class Gate {
  readonly #width: number;
  readonly #maxWaiting: number;
  readonly #waiting = new Set<Waiter>();
  #running = 0;
  #closing: Promise<void> | undefined;
  #drained: (() => void) | undefined;

  constructor(width: number, maxWaiting: number) {
    this.#width = width;
    this.#maxWaiting = maxWaiting;
  }

  /** Calls `work` when its turn comes, or answers `busy`, `aborted` or `closed` in its place. */
  pass<T>(work: () => Promise<T>, signal: AbortSignal | undefined): Promise<T | Outcome> {
    if (this.#closing) return Promise.resolve(emptyOutcome({ kind: "closed" }));
    if (signal?.aborted) return Promise.resolve(emptyOutcome({ kind: "aborted" }));
    if (this.#running < this.#width) return this.#start(work);
    if (this.#waiting.size >= this.#maxWaiting) return Promise.resolve(emptyOutcome({ kind: "busy" }));
    return new Promise((resolve) => {
      const leave = (outcome: Outcome | Promise<T>): void => {
        this.#waiting.delete(waiter);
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

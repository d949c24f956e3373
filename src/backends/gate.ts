import { onAbort } from "../contract/abort.ts";
import { emptyOutcome, type Outcome } from "../contract/backend.ts";
import { dataOf, type Ending, type Job } from "../contract/job.ts";
import type { Limits } from "../contract/limits.ts";

type WaitingLimits = Pick<Limits, "waitingRuns" | "waitingBytes">;
type Inputs = Pick<Job, "entry" | "argv" | "env" | "stdin" | "files" | "tmpFiles" | "workspace">;
/** Work that holds no input while it waits need not name any. */
type Held = Pick<Job, "signal" | "caller"> & (Inputs | { entry?: undefined });

/** Why a job may not wait. */
type Busy = Extract<Ending, { kind: "busy" }>;

interface Waiter {
  start(): void;
  refuse(ending: Ending): void;
}

/** One caller's waiting jobs, oldest first, and the bytes of input that they hold. */
interface Line {
  waiters: Set<Waiter>;
  bytes: number;
}

/**
 * Bounds how many jobs of a backend run at once, and how many wait, with how much input. A caller's jobs start in the
 * order in which they came. Callers take turns, and share the room to wait, so one's backlog does not hold up another.
 */
export class Gate {
  readonly #width: number;
  readonly #limits: WaitingLimits;
  /** Of the callers that have jobs waiting. The one whose turn was longest ago is first. */
  readonly #lines = new Map<Held["caller"], Line>();
  readonly #runningFor = new Map<Held["caller"], number>();
  #waiting = 0;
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
    const { signal, caller } = job;
    if (this.#closing) return Promise.resolve(emptyOutcome({ kind: "closed" }));
    if (signal?.aborted) return Promise.resolve(emptyOutcome({ kind: "aborted" }));
    if (this.#running < this.#width) return this.#start(work, caller);
    const bytes = job.entry ? heldBytes(job) : 0;
    const line = this.#lines.get(caller) ?? { waiters: new Set(), bytes: 0 };
    const busy = this.#makeRoom(line, bytes);
    if (busy) return Promise.resolve(emptyOutcome(busy));
    this.#lines.set(caller, line);
    this.#waiting++;
    this.#waitingBytes += bytes;
    line.bytes += bytes;
    return new Promise((resolve) => {
      const leave = (): void => {
        line.waiters.delete(waiter);
        if (line.waiters.size === 0) this.#lines.delete(caller);
        this.#waiting--;
        this.#waitingBytes -= bytes;
        line.bytes -= bytes;
        unlisten();
      };
      const waiter: Waiter = {
        start: () => {
          leave();
          resolve(this.#start(work, caller));
        },
        refuse(ending) {
          leave();
          resolve(emptyOutcome(ending));
        },
      };
      const unlisten = onAbort(signal, () => waiter.refuse({ kind: "aborted" }));
      line.waiters.add(waiter);
    });
  }

  /** Refuses waiting and later jobs. Resolves when the running ones have finished. */
  close(): Promise<void> {
    this.#closing ??= new Promise((resolve) => {
      for (const { waiters } of this.#lines.values()) for (const waiter of waiters) waiter.refuse({ kind: "closed" });
      if (this.#running === 0) resolve();
      else this.#drained = resolve;
    });
    return this.#closing;
  }

  /** Where there is no room for a job, a caller who takes up more than its own then would gives up its newest. */
  #makeRoom(own: Line, bytes: number): Busy | undefined {
    const { waitingRuns, waitingBytes } = this.#limits;
    for (;;) {
      const byCount = this.#waiting >= waitingRuns;
      if (!byCount && (this.#waiting === 0 || this.#waitingBytes + bytes <= waitingBytes)) return undefined;
      const busy: Busy = byCount ? { kind: "busy" } : { kind: "busy", limit: "waitingBytes" };
      const shareOf = (line: Line): number => (byCount ? line.waiters.size : line.bytes);
      let largest = own;
      for (const line of this.#lines.values()) if (shareOf(line) > shareOf(largest)) largest = line;
      if (shareOf(largest) <= shareOf(own) + (byCount ? 1 : bytes)) return busy;
      [...largest.waiters].at(-1)?.refuse(busy);
    }
  }

  /** The oldest job of the caller who has the fewest running. */
  #next(): Waiter | undefined {
    let next: Line | undefined;
    let fewest = Number.POSITIVE_INFINITY;
    for (const [caller, line] of this.#lines) {
      const running = this.#runningFor.get(caller) ?? 0;
      if (running < fewest) [next, fewest] = [line, running];
      if (running === 0) break;
    }
    return next?.waiters.values().next().value;
  }

  /** Counts a job that starts or ends, and sends its caller to the back. */
  #count(caller: Held["caller"], change: 1 | -1): void {
    this.#running += change;
    const running = (this.#runningFor.get(caller) ?? 0) + change;
    if (running > 0) this.#runningFor.set(caller, running);
    else this.#runningFor.delete(caller);
    const line = this.#lines.get(caller);
    if (line && this.#lines.delete(caller)) this.#lines.set(caller, line);
  }

  async #start<T>(work: () => Promise<T>, caller: Held["caller"]): Promise<T> {
    this.#count(caller, 1);
    try {
      return await work();
    } finally {
      this.#count(caller, -1);
      this.#next()?.start();
      if (this.#running === 0) this.#drained?.();
    }
  }
}

/** What a waiting job keeps in memory. A workspace's files are there anyway. */
function heldBytes({ entry, argv, env, stdin, files, tmpFiles, workspace }: Inputs): number {
  let bytes = (entry.kind === "code" ? entry.source.length : 0) + (stdin instanceof Uint8Array ? stdin.length : 0);
  for (const word of [...argv, ...Object.values(env)]) bytes += word.length;
  for (const tree of workspace === undefined ? [files, tmpFiles] : []) {
    for (const [path, file] of tree) bytes += path.length + ("lazy" in file ? 0 : (dataOf(file)?.length ?? 0));
  }
  return bytes;
}

/** `--state-dir`: the folders `sessions/<digest of a caller's name>/<session>`, which replicas share. */

import { hash, randomBytes } from "node:crypto";
import { accessSync, chmodSync, constants, mkdirSync } from "node:fs";
import { mkdir, readdir, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { causeOf } from "../../files/save.ts";
import { Lease, lastLease } from "./lease.ts";
import { inOrderOfEviction, MAX_SESSIONS, type Usage } from "./session.ts";
import { headIn } from "./stored.ts";

const PRIVATE = { recursive: true, mode: 0o700 };
const MAX_POLL_MS = 100;
/** How long a count of a caller's sessions is trusted, though other replicas add to them. */
const COUNT_MS = 10_000;
const SWEEP_MS = 600_000;

type Stored = Usage & { folder: string; bytes: number };

const isGone = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === "ENOENT";
const orNothing = (error: unknown): undefined => {
  if (!isGone(error)) throw error;
};

/** The caller has its lease. It is renamed first, so that nobody finds half of a session. */
export async function removeSession({ folder }: Lease): Promise<void> {
  const aside = join(dirname(folder), `removed-${randomBytes(8).toString("hex")}`);
  await rename(folder, aside);
  await rm(aside, { recursive: true, force: true });
}

/** False if it is in use. */
async function removeIfIdle(folder: string): Promise<boolean> {
  try {
    const lease = await Lease.take(folder);
    await (lease && removeSession(lease).finally(() => lease.release()));
    return lease !== undefined;
  } catch (error) {
    return orNothing(error) ?? true;
  }
}

async function sessionsIn(callerFolder: string): Promise<Stored[]> {
  const found = await Promise.all(
    ((await readdir(callerFolder).catch(orNothing)) ?? []).map(async (name) => {
      const folder = join(callerFolder, name);
      const [stats, names] = (await Promise.all([stat(folder), readdir(folder)]).catch(() => undefined)) ?? [];
      if (!stats || !names) return [];
      return [{ folder, bytes: headIn(names)?.bytes ?? 0, usedMs: stats.mtimeMs, isContinued: lastLease(names) > 1 }];
    }),
  );
  return found.flat();
}

export class StateFolder {
  readonly #root: string;
  readonly #idleMs: number;
  readonly #warn: (message: string) => void;
  #sweptMs = 0;
  #nextSweep: NodeJS.Timeout | undefined;

  /** Throws if it cannot be used. */
  constructor(stateDir: string, idleMs: number, warn: (message: string) => void) {
    this.#root = join(stateDir, "sessions");
    this.#idleMs = idleMs;
    this.#warn = warn;
    try {
      mkdirSync(this.#root, PRIVATE);
      chmodSync(this.#root, PRIVATE.mode);
      accessSync(this.#root, constants.W_OK);
    } catch (error) {
      throw new Error(`--state-dir: cannot keep sessions in ${stateDir}, because ${causeOf(error)}.`);
    }
    this.sweep();
  }

  /** `maxBytes` is for all of this caller's sessions together. */
  of(caller: string | undefined, maxBytes: number): CallerFolder {
    return new CallerFolder(join(this.#root, hash("sha256", JSON.stringify(caller ?? null))), this.#idleMs, maxBytes);
  }

  /** Removes every caller's expired sessions: soon, or after a while if that has just been done. */
  sweep(): void {
    const start = (): void => {
      [this.#nextSweep, this.#sweptMs] = [undefined, Date.now()];
      this.#removeExpired().catch((error) => this.#warn(`cannot remove expired sessions: ${error.message}`));
    };
    const waitMs = this.#sweptMs + Math.min(SWEEP_MS, this.#idleMs / 2) - Date.now();
    this.#nextSweep ??= setTimeout(start, Math.max(waitMs, 0)).unref();
  }

  async #removeExpired(): Promise<void> {
    for (const caller of await readdir(this.#root, { withFileTypes: true })) {
      for (const { folder, usedMs } of caller.isDirectory() ? await sessionsIn(join(this.#root, caller.name)) : []) {
        if (Date.now() - usedMs > this.#idleMs) await removeIfIdle(folder);
      }
    }
  }
}

export class TooLarge extends Error {}

/** One caller's stored sessions. */
export class CallerFolder {
  readonly #path: string;
  readonly #idleMs: number;
  readonly #maxBytes: number;
  #counted = new Map<string, Stored>();
  #countedMs = 0;

  constructor(path: string, idleMs: number, maxBytes: number) {
    this.#path = path;
    this.#idleMs = idleMs;
    this.#maxBytes = maxBytes;
  }

  async create(name: string): Promise<Lease> {
    const folder = join(this.#path, name);
    await mkdir(folder, PRIVATE);
    // Until it is leased, another call that needs room may remove it.
    return (await Lease.take(folder).catch(orNothing)) ?? this.create(name);
  }

  /** Waits for a session's lease. Nothing if there is no such session, or it has expired. */
  async lease(name: string, signal: AbortSignal | undefined): Promise<Lease | undefined> {
    const folder = join(this.#path, name);
    try {
      const isExpired = Date.now() - (await stat(folder)).mtimeMs > this.#idleMs;
      if (isExpired && (await removeIfIdle(folder))) return undefined;
      for (let pause = 5; ; pause = Math.min(2 * pause, MAX_POLL_MS)) {
        const lease = await Lease.take(folder);
        if (lease) return lease;
        await sleep(pause, undefined, { signal });
      }
    } catch (error) {
      return orNothing(error);
    }
  }

  /** Ends other sessions until this one can take `bytes`. Throws `TooLarge`, and ends none, if that cannot suffice. */
  async makeRoom({ folder, number }: Lease, bytes: number): Promise<void> {
    if (bytes > this.#maxBytes) throw new TooLarge();
    const growth = bytes - (this.#counted.get(basename(folder))?.bytes ?? 0);
    if (Date.now() - this.#countedMs > COUNT_MS || growth > this.#maxBytes / 100) {
      this.#countedMs = Date.now();
      this.#counted = new Map((await sessionsIn(this.#path)).map((one) => [basename(one.folder), one]));
    }
    const counted = this.#counted.set(basename(folder), { folder, bytes, usedMs: Date.now(), isContinued: number > 1 });
    const fitsBytes = (): boolean => [...counted.values()].reduce((sum, one) => sum + one.bytes, 0) <= this.#maxBytes;
    const fits = (): boolean => counted.size <= MAX_SESSIONS && fitsBytes();
    for (const other of fits() ? [] : inOrderOfEviction([...counted.values()])) {
      if (other.folder !== folder && (await removeIfIdle(other.folder))) counted.delete(basename(other.folder));
      if (fits()) return;
    }
    if (fitsBytes()) return;
    this.#countedMs = 0;
    throw new TooLarge();
  }
}

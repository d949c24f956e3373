/**
 * The right to continue a stored session, which one process has at a time. It is the file `lease-<number>` with the
 * highest number in the session's folder. Only one process can create the next, and it may do so once the holder has
 * stopped dating the last.
 */

import { readdir, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";

/** How long a lease outlasts a process that was killed. The replicas' clocks must agree to well within it. */
const LEASE_MS = 10_000;
const RENEW_MS = 2000;

/** A head has the number of the lease that wrote it, which counts where only that has been copied. */
export const lastLease = (names: readonly string[]): number =>
  names.reduce((last, name) => Math.max(last, Number(/^(?:lease|head)-(\d+)/.exec(name)?.[1] ?? 0)), 0);

const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

export class Lease {
  readonly folder: string;
  readonly number: number;
  /** What the folder held when the lease began. */
  readonly names: readonly string[];
  /** Whether the holder before never gave it back. */
  readonly wasAbandoned: boolean;
  readonly #renewal: NodeJS.Timeout;
  #dating: Promise<void> = Promise.resolve();

  private constructor(folder: string, number: number, names: string[], wasAbandoned: boolean) {
    this.folder = folder;
    this.number = number;
    this.names = names;
    this.wasAbandoned = wasAbandoned;
    this.#renewal = setInterval(() => this.#date(new Date()), RENEW_MS).unref();
  }

  /** Nothing if another has it. Throws `ENOENT` if the folder is gone. */
  static async take(folder: string): Promise<Lease | undefined> {
    const before = await readdir(folder);
    const last = lastLease(before);
    const path = join(folder, `lease-${last + 1}`);
    let renewedMs = 0;
    try {
      if (before.includes(`lease-${last}`)) renewedMs = (await stat(join(folder, `lease-${last}`))).mtimeMs;
      if (Date.now() - renewedMs < LEASE_MS) return undefined;
      await writeFile(path, "", { flag: "wx", mode: 0o600 });
    } catch (error) {
      if (codeOf(error) === "EEXIST" || codeOf(error) === "ENOENT") return undefined;
      throw error;
    }
    // A slow process can create a number that was used and cleared away while it waited.
    const names = await readdir(folder);
    const isOurs = lastLease(names) === last + 1;
    await rm(isOurs ? join(folder, `lease-${last}`) : path, { force: true });
    return isOurs ? new Lease(folder, last + 1, names, renewedMs > 0) : undefined;
  }

  /** One after the other, so that no renewal lands after the release. */
  #date(time: Date): Promise<void> {
    const path = join(this.folder, `lease-${this.number}`);
    this.#dating = this.#dating.then(() => utimes(path, time, time)).catch(() => {});
    return this.#dating;
  }

  /** The folder's own time then tells when the session was last used. */
  async release(): Promise<void> {
    clearInterval(this.#renewal);
    await utimes(this.folder, new Date(), new Date()).catch(() => {});
    await this.#date(new Date(0));
  }
}

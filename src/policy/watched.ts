/** Keeps what was read from a folder up to date, at next to no cost for a run when nothing has changed. */

import { type FSWatcher, lstatSync, statfsSync, watch } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { stampOf } from "../files/disk-archive.ts";

/** No watcher hears of a write through a memory map or a new hard link, so the folder is still read this often. */
const RECHECK_MS = 1000;
const MAX_WATCHERS = 2000;
/** ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS and F2FS. On others, such as NFS, a change can come unannounced. */
const LOCAL = new Set([0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010]);

/** Calls `visit` with each folder or file that its answer depends on, before it reads that. */
export type Read<Value> = (visit: (path: string) => void) => Value;

export interface Reading<Value> {
  value: Value;
  /** When it is due to be read again, changed or not. */
  until: number;
  watched: boolean;
}

export class Watched<Value> {
  readonly #root: string;
  readonly #read: Read<Value>;
  #watchers: FSWatcher[] = [];
  #last: (Reading<Value> & { stamp: string }) | undefined;
  #reads = 0;

  constructor(root: string, read: Read<Value>) {
    this.#root = root;
    this.#read = read;
  }

  /** It has every change that was made before the call. Where nothing can be watched, it reads each time. */
  async current(): Promise<Reading<Value>> {
    if (this.#last) {
      // Linux queues an event before the call that caused it returns. Two turns of the loop have a poll between them.
      await setImmediate();
      await setImmediate();
    }
    const stamp = stampOf(lstatSync(this.#root));
    const start = performance.now();
    if (this.#last?.stamp === stamp && start < this.#last.until) return this.#last;

    this.forget();
    // A command that runs one script has no use for watchers.
    let watched = this.#reads++ > 0 && process.platform === "linux";
    const value = this.#read((path) => {
      watched &&= this.#watch(path);
    });
    const tookMs = performance.now() - start;
    const until = start + Math.max(RECHECK_MS, Math.min(100 * tookMs, 10 * RECHECK_MS));
    if (watched) this.#last = { value, until, watched, stamp };
    else this.forget();
    return { value, until, watched };
  }

  #watch(path: string): boolean {
    try {
      if (this.#watchers.length >= MAX_WATCHERS || !LOCAL.has(statfsSync(path).type >>> 0)) return false;
      const changed = (): void => this.forget();
      this.#watchers.push(watch(path, { persistent: false }, changed).on("error", changed));
      return true;
    } catch {
      return false;
    }
  }

  forget(): void {
    this.#last = undefined;
    for (const watcher of this.#watchers.splice(0)) watcher.close();
  }
}

/** Keeps the digests of folders up to date, at next to no cost for a run when nothing has changed. */

import { createHash } from "node:crypto";
import { type FSWatcher, lstatSync, readdirSync, readlinkSync, type Stats, statfsSync, watch } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { DiskSource } from "../files/disk.ts";
import { isHidden } from "../files/private.ts";
import { digestOf, type Listed } from "./digest.ts";

/** File times are coarse: a second change so soon after the first may leave the same stamp. */
const SETTLE_MS = 2000;
/** No watcher hears of a write through a memory map or a new hard link, so the stamps are still read this often. */
const RECHECK_MS = 1000;
const MANY_FILES = 2000;
const MAX_WATCHERS = 2000;
/** ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS and F2FS. On others, such as NFS, a change can come unannounced. */
const LOCAL = new Set([0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010]);

const sha256 = (bytes: Uint8Array): string => createHash("sha256").update(bytes).digest("hex");
const stampOf = ({ ino, size, ctimeMs, mtimeMs }: Stats): string => `${ino} ${size} ${ctimeMs} ${mtimeMs}`;

class Folder {
  readonly #root: string;
  /** No run sees a plugin's hidden files, and Claude Code keeps its own marks among them. */
  readonly #isPlugin: boolean;
  #hashes = new Map<string, { stamp: string; hash: string }>();
  #watchers: FSWatcher[] = [];
  #last: { digest: string; stamp: string; until: number } | undefined;
  /** For a large folder that cannot be watched. It will do for a log, and never for a pin. */
  #rough: { digest: string; until: number } | undefined;
  #scans = 0;

  constructor(root: string, isPlugin: boolean) {
    this.#isPlugin = isPlugin;
    this.#root = root;
  }

  /** Reads every stamp, and the files whose stamps have changed. */
  scan(visit?: (path: string) => void): string {
    const source = new DiskSource(this.#root);
    const hashes = new Map<string, { stamp: string; hash: string }>();
    const listed: Listed[] = [];
    const folders = [""];
    for (const folder of folders) {
      visit?.(`${this.#root}/${folder}`);
      for (const name of readdirSync(`${this.#root}/${folder}`)) {
        if (this.#isPlugin && isHidden(name)) continue;
        const path = folder + name;
        const stats = lstatSync(`${this.#root}/${path}`);
        if (stats.isDirectory()) {
          folders.push(`${path}/`);
          listed.push([path, "folder", ""]);
        } else if (stats.isSymbolicLink()) {
          // The sandbox hides a link that leads out, but a process would follow it.
          listed.push([path, "link", readlinkSync(`${this.#root}/${path}`)]);
        } else if (stats.isFile()) {
          // A folder's watcher does not hear of a write through another name.
          if (stats.nlink > 1) visit?.(`${this.#root}/${path}`);
          const [known, stamp] = [this.#hashes.get(path), stampOf(stats)];
          const settled = Date.now() - stats.ctimeMs > SETTLE_MS;
          const hash = known?.stamp === stamp ? known.hash : sha256(source.read(path));
          if (settled) hashes.set(path, { stamp, hash });
          listed.push([path, "file", hash]);
        }
      }
    }
    this.#hashes = hashes;
    return digestOf(listed, sha256);
  }

  async current(exact: boolean): Promise<string> {
    if (!exact && this.#rough && performance.now() < this.#rough.until) return this.#rough.digest;
    if (this.#last) {
      // Linux queues an event before the call that caused it returns. Two turns of the loop have a poll between them.
      await setImmediate();
      await setImmediate();
    }
    const stamp = stampOf(lstatSync(this.#root));
    const start = performance.now();
    if (this.#last?.stamp === stamp && start < this.#last.until) return this.#last.digest;

    this.forget();
    // A command that runs one script has no use for watchers.
    let watching = this.#scans++ > 0 && process.platform === "linux";
    const digest = this.scan((path) => {
      watching &&= this.#watch(path);
    });
    const tookMs = performance.now() - start;
    const until = start + Math.max(RECHECK_MS, Math.min(100 * tookMs, 10 * RECHECK_MS));
    this.#rough = !watching && this.#hashes.size > MANY_FILES ? { digest, until } : undefined;
    if (watching) this.#last = { digest, stamp, until };
    else this.forget();
    return digest;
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

/** The real paths of a skill and of its plugin, whose files its runs can read too. */
interface Pinned {
  dir: string;
  plugin?: { dir: string };
}

const joined = ([own = "", plugin]: string[]): string =>
  plugin === undefined
    ? own
    : digestOf(
        [
          ["plugin", "folder", plugin],
          ["skill", "folder", own],
        ],
        sha256,
      );

/** Each gives nothing if something in the folders cannot be read. */
export class FolderDigests {
  readonly #folders = new LRUCache<string, Folder>({ max: 1000, dispose: (folder) => folder.forget() });

  #foldersOf({ dir, plugin }: Pinned): Folder[] {
    return (plugin && plugin.dir !== dir ? [dir, plugin.dir] : [dir]).map((root, index) => {
      const folder = this.#folders.get(`${index}${root}`) ?? new Folder(root, index > 0);
      this.#folders.set(`${index}${root}`, folder);
      return folder;
    });
  }

  /** For runs. It may leave watchers, until `close`. */
  current(skill: Pinned, exact: boolean): Promise<string | undefined> {
    return Promise.all(this.#foldersOf(skill).map((folder) => folder.current(exact))).then(joined, () => undefined);
  }

  scan(skill: Pinned): string | undefined {
    try {
      return joined(this.#foldersOf(skill).map((folder) => folder.scan()));
    } catch {
      return undefined;
    }
  }

  close(): void {
    this.#folders.clear();
  }
}

/** Keeps the digests of folders up to date, at next to no cost for a run when nothing has changed. */

import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readlinkSync } from "node:fs";
import { LRUCache } from "lru-cache";
import { DiskSource } from "../files/disk.ts";
import { stampOf } from "../files/disk-archive.ts";
import { isHidden } from "../files/private.ts";
import { type Contents, contentsOf, type Listed, withPlugin } from "./digest.ts";
import { Watched } from "./watched.ts";

/** File times are coarse: a second change so soon after the first may leave the same stamp. */
const SETTLE_MS = 2000;
const MANY_FILES = 2000;

const sha256 = (bytes: Uint8Array): string => createHash("sha256").update(bytes).digest("hex");

class Folder {
  readonly #root: string;
  /** No run sees a plugin's hidden files, and Claude Code keeps its own marks among them. */
  readonly #isPlugin: boolean;
  #hashes = new Map<string, { stamp: string; hash: string }>();
  readonly #contents: Watched<Contents>;
  /** For a large folder that cannot be watched. It will do for a log, and never for a pin. */
  #rough: { contents: Contents; until: number } | undefined;

  constructor(root: string, isPlugin: boolean) {
    this.#isPlugin = isPlugin;
    this.#root = root;
    this.#contents = new Watched(root, (visit) => this.scan(visit));
  }

  /** Reads every stamp, and the files whose stamps have changed. */
  scan(visit?: (path: string) => void): Contents {
    const source = new DiskSource(this.#root);
    const hashes = new Map<string, { stamp: string; hash: string }>();
    const listed: Listed[] = [];
    const times = new Map<string, number>();
    const folders = [""];
    for (const folder of folders) {
      visit?.(`${this.#root}/${folder}`);
      for (const name of readdirSync(`${this.#root}/${folder}`)) {
        if (this.#isPlugin && isHidden(name)) continue;
        const path = folder + name;
        const stats = lstatSync(`${this.#root}/${path}`);
        if (!stats.isDirectory()) times.set(path, stats.ctimeMs);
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
    return contentsOf(listed, sha256, times);
  }

  async current(exact: boolean): Promise<Contents> {
    if (!exact && this.#rough && performance.now() < this.#rough.until) return this.#rough.contents;
    const { value: contents, until, watched } = await this.#contents.current();
    this.#rough = !watched && this.#hashes.size > MANY_FILES ? { contents, until } : undefined;
    return contents;
  }

  forget(): void {
    this.#contents.forget();
  }
}

/** The real paths of a skill and of its plugin, whose files its runs can read too. */
interface Pinned {
  dir: string;
  plugin?: { dir: string };
}

const joined = ([own, plugin]: Contents[]): Contents =>
  plugin ? withPlugin(own as Contents, plugin, sha256) : (own as Contents);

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
  current(skill: Pinned, exact: boolean): Promise<Contents | undefined> {
    return Promise.all(this.#foldersOf(skill).map((folder) => folder.current(exact))).then(joined, () => undefined);
  }

  /** The exact digests of several skills. A plugin that they share is looked at once. */
  currentOfEach(skills: readonly Pinned[]): Promise<(Contents | undefined)[]> {
    const asked = new Map<Folder, Promise<Contents>>();
    const once = (folder: Folder): Promise<Contents> => {
      const digest = asked.get(folder) ?? folder.current(true);
      asked.set(folder, digest);
      return digest;
    };
    return Promise.all(
      skills.map((skill) => Promise.all(this.#foldersOf(skill).map(once)).then(joined, () => undefined)),
    );
  }

  scan(skill: Pinned): Contents | undefined {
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

/** Copies of the host's files, as a run's input. */

import type { Stats } from "node:fs";
import { posix } from "node:path";
import { Errno } from "../contract/errno.ts";
import type { Limits } from "../contract/limits.ts";
import { invalid } from "../contract/refusal.ts";
import type { FileInfo, FileValue } from "../contract/types.ts";
import { ENTRY_BYTES, InputBudget } from "./budget.ts";
import { LARGE_BYTES, sameBytes } from "./bytes.ts";
import { databaseOf, isDatabase, JOURNALS } from "./database.ts";
import type { DiskSource } from "./disk.ts";
import { modeOf } from "./host-paths.ts";
import { LazyFile, wholeOf } from "./lazy-file.ts";
import { isSecret } from "./private.ts";
import { quoted } from "./quote.ts";
import { eachInSlices } from "./slices.ts";
import { findIn, joinPath } from "./source.ts";
import { clampTime, ObservedTime } from "./times.ts";
import { type Found, walk } from "./walk.ts";

const NO_BYTES = new Uint8Array();

export class HostInputs {
  readonly files = new Map<string, Uint8Array | LazyFile>();
  /** The modes and times that they have on the disk. */
  readonly info = new Map<string, FileInfo>();
  /** The links in the folders that were copied, with their targets as written. */
  readonly #links = new Map<string, string>();
  readonly #journals = new Set<string>();
  readonly #withheld = new Set<string>();
  readonly #budget: InputBudget;

  constructor(limits: Limits) {
    this.#budget = new InputBudget(limits);
  }

  /** As a request takes them. */
  toRequest(): Record<string, FileValue> {
    const values: Record<string, FileValue> = Object.create(null);
    for (const [path, data] of this.files) values[path] = { data: data as Uint8Array, ...this.info.get(path) };
    for (const [path, link] of this.#linksInRepositories()) values[path] = { link };
    return values;
  }

  /** Elsewhere a link counts as its file. To git that would be a change, so in a repository it stays a link. */
  #linksInRepositories(): [path: string, target: string][] {
    if (this.#links.size === 0) return [];
    const repositories = [...this.files.keys()].flatMap((name) => /^(|.*\/)\.git\/$/.exec(name)?.[1] ?? []);
    return [...this.#links].filter(
      ([path]) => repositories.some((top) => path.startsWith(top)) && !this.files.has(`${path}/`),
    );
  }

  /** The links in a copied folder that lead to a folder, out of the input, or nowhere. */
  get linksLeftOut(): string[] {
    const kept = new Map(this.#linksInRepositories());
    return [...this.#links.keys()].filter((path) => !this.has(path) && !kept.has(path) && !this.#withheld.has(path));
  }

  /** Takes out a file that the caller gives other content for. A database's journals would not fit that. */
  remove(path: string): void {
    this.files.delete(path);
    for (const suffix of JOURNALS) if (this.#journals.has(path + suffix)) this.files.delete(path + suffix);
  }

  /** Gives inputs the paths that `spell` returns. A database's journals go along with it. */
  respell(spell: (path: string) => string): void {
    const moves = [...this.files.keys()].flatMap((path) => {
      const database = (this.#journals.has(path) && databaseOf(path)) || path;
      const to = spell(database) + path.slice(database.length);
      return to === path ? [] : [[path, to] as const];
    });
    for (const [from, to] of moves) {
      for (const map of [this.files, this.info, this.#links] as Map<string, unknown>[]) {
        if (map.has(from)) map.set(to, map.get(from)).delete(from);
      }
      if (this.#journals.delete(from)) this.#journals.add(to);
    }
  }

  has(path: string): boolean {
    return this.files.has(path) || this.files.has(`${path}/`);
  }

  /** The secrets that lay in a copied folder, and were not named themselves. */
  get withheld(): string[] {
    return [...this.#withheld].filter((path) => !this.has(path));
  }

  /** Copies a file or a folder of a source to the path `to`. Throws a `Refusal`. */
  async copy(source: DiskSource, from: string, to: string): Promise<void> {
    const at = (place: string): string => (place === "" ? to : joinPath(to, place));
    try {
      const start = findIn(source, from)?.path ?? "";
      const withholds = ({ path, place }: Found): boolean => {
        // A link's own name counts, and so does each name on the way to what it leads to.
        const way =
          path === joinPath(start, place) ? [] : path.slice(path.startsWith(`${start}/`) ? start.length : 0).split("/");
        const secret = isSecret(place.slice(place.lastIndexOf("/") + 1)) || way.some(isSecret);
        if (secret) this.#withheld.add(at(place));
        return secret;
      };
      await eachInSlices(walk(source, from, withholds), ({ kind, path, place }) => {
        const name = kind === "file" ? at(place) : `${at(place)}/`;
        for (const [link, target] of kind === "folder" ? source.links(path) : []) {
          this.#links.set(joinPath(at(place), link), target);
        }
        if (name === "/" || this.#journals.has(name)) return;
        const earlier = this.files.get(name);
        const stats = source.stat(path);
        if (!earlier) this.#budget.spend(name.length + ENTRY_BYTES + (kind === "file" ? stats.size : 0));
        const content = kind === "file" ? contentOf(source, path, stats.size) : NO_BYTES;
        if (earlier && !sameBytes(wholeOf(earlier) ?? NO_BYTES, wholeOf(content)))
          invalid(`Two different inputs are both named ${quoted([name])}.`);
        this.files.set(name, content);
        // The script owns its copy, so the owner gets what it took to read this, and may add to a folder.
        const mode = modeOf(stats) | (kind === "file" ? 0o400 : 0o700);
        this.info.set(name, { mode, mtime: new ObservedTime(clampTime(stats.mtimeMs)) });
        if (isDatabase(content)) return this.#copyJournals(source, path, name, stats);
      });
    } catch (error) {
      const cause = error instanceof Errno ? "Something in it cannot be read." : (error as Error).message;
      invalid(`Cannot copy in ${quoted([to || "."])}. ${cause}`);
    }
  }

  /** `before` describes the database as it was before it was read. */
  async #copyJournals(source: DiskSource, database: string, to: string, before: Stats): Promise<void> {
    for (const suffix of JOURNALS) {
      const journal = source.beside(database, suffix);
      if (journal) await this.copy(journal, posix.basename(database) + suffix, to + suffix);
      if (journal) this.#journals.add(to + suffix);
    }
    // Rows may then have moved from a journal to a part of the database that had been read.
    if (source.stat(database).mtimeMs !== before.mtimeMs) {
      throw new Error(`Another program wrote to the database ${quoted([to])} meanwhile. Try again when it is idle.`);
    }
  }
}

/** A large file is read only where a run touches it. A database and its journals must be of one moment, so are read now. */
function contentOf(source: DiskSource, path: string, size: number): Uint8Array | LazyFile {
  const readAt = size >= LARGE_BYTES && !databaseOf(path) && source.open(path);
  return readAt && !isDatabase(readAt(0, 100)) ? new LazyFile(size, readAt) : source.read(path);
}

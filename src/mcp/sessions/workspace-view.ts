/** The workspace as one call of a session sees it. A folder is listed, and a file is read, only when it is asked for. */

import type { Stats } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { E, fail } from "../../contract/errno.ts";
import { modeOf } from "../../files/host-paths.ts";
import { LazyFile } from "../../files/lazy-file.ts";
import type { ModelSource } from "../../files/model-source.ts";
import { foldersOf, insidePath, isAtOrBelow } from "../../files/paths.ts";
import { isSecret } from "../../files/private.ts";
import { eachInSlices } from "../../files/slices.ts";
import { findIn, joinPath } from "../../files/source.ts";
import { spelledIn } from "../../files/spelling.ts";
import { clampTime } from "../../files/times.ts";
import type { Outside, OutsideEntry } from "../../states/outside.ts";
import type { Ledger } from "./session.ts";

/** File times come from a clock that ticks about this often, so two writes within a tick can have one version. */
const TICK_MS = 10;

/** `real` is its path in the workspace, with links followed. */
type Listed = OutsideEntry & { real: string };

export const versionOf = ({ ino, size, mtimeMs, ctimeMs }: Stats): string => `${ino} ${size} ${mtimeMs} ${ctimeMs}`;

const hasSecret = (path: string): boolean => path.split("/").some(isSecret);
const below = (path: string, folder: string): string => (isAtOrBelow(path, folder) ? path.slice(folder.length) : path);

/** The folder that holds a path, as `a/b/` or `""`, and its name there. */
function split(path: string): [folder: string, name: string] {
  const start = path.lastIndexOf("/", path.length - 2) + 1;
  return [path.slice(0, start), path.slice(start)];
}

export class WorkspaceView implements Outside {
  edits: Outside["edits"] = [];
  tmpRemoved: string[] = [];
  /** A copy, which counts only if the session goes on from this call. */
  readonly ledger: Ledger;
  /** Absent on a server without a workspace, which looks like an empty one. */
  readonly source: ModelSource | undefined;
  /** The files that have been read. */
  readonly opened = new Set<string>();
  readonly #timeOf: (path: string) => number | undefined;
  readonly #listings = new Map<string, Map<string, Listed>>();
  #lastChangeMs = 0;

  /** `timeOf` gives the times that replace those on the disk. */
  constructor(source: ModelSource | undefined, ledger: Ledger, timeOf: (path: string) => number | undefined) {
    this.source = source;
    this.ledger = structuredClone(ledger);
    this.#timeOf = timeOf;
  }

  /** Shows a path although it leads through links to folders or, with `isInput`, to a secret. Call it before all else. */
  reveal(path: string, isInput: boolean): void {
    const { source, ledger } = this;
    const real = source && unlessGone(() => findIn(source, spelledIn(source, path))?.path);
    if (!source || real === undefined) return;
    if (hasSecret(path) || hasSecret(real)) {
      if (!isInput) return;
      ledger.secrets.add(path);
    }
    if (real === path && path === path.normalize()) return;
    for (const folder of foldersOf([`${path}/`])) ledger.literal.add(folder.slice(0, -1));
  }

  /** Follows the folders on the way to these paths from now on, so that the user's changes in them are never missed. */
  watch(paths: Iterable<string>): void {
    for (const folder of foldersOf(paths)) {
      if (!this.ledger.folders.has(folder)) this.ledger.folders.set(folder, new Map());
    }
  }

  /** Adds to `edits` what has changed in the folders that are followed. */
  async refresh(): Promise<void> {
    const { folders, made, unsaved } = this.ledger;
    const edit = (path: string, entry: OutsideEntry | undefined): void => {
      this.edits.push([path, entry]);
      unsaved.delete(path);
      if (made.get(path) !== entry?.version) made.delete(path);
    };
    // A folder comes before those in it.
    await eachInSlices([...folders.keys()].sort(), async (folder) => {
      const shown = folders.get(folder);
      if (!shown) return;
      const now = await this.scan(folder);
      for (const name of shown.keys()) {
        if (now.has(name)) continue;
        shown.delete(name);
        edit(folder + name, undefined);
        if (name.endsWith("/"))
          for (const path of folders.keys()) if (path.startsWith(folder + name)) folders.delete(path);
      }
      for (const [name, entry] of this.list(folder)) edit(folder + name, entry);
    });
  }

  /** It leaves out what the state has been given already, which a cell may have changed or removed since. */
  list(folder: string): [name: string, entry: OutsideEntry][] {
    const shown = this.ledger.folders.get(folder) ?? new Map<string, string>();
    const fresh = [...this.entriesIn(folder)].filter(([name, { version = "" }]) => shown.get(name) !== version);
    for (const [name, { version = "" }] of fresh) shown.set(name, version);
    this.ledger.folders.set(folder, shown);
    return fresh;
  }

  read(path: string, version: string, offset: number, length: number): Uint8Array {
    const [found, source] = [this.entryAt(path), this.source];
    // `open` holds the file to what it is at that moment, so the version is checked after it.
    const bytes = new LazyFile(length, () => {
      if (!found || !source) return fail(E.NOENT);
      const readAt = source.open(found.real);
      return versionOf(source.stat(found.real)) === version ? readAt(offset, length) : fail(E.STALE);
    }).read(offset, length);
    this.opened.add(path);
    return bytes;
  }

  /** What the workspace had when this call first looked. */
  entryAt(path: string): Listed | undefined {
    const [folder, name] = split(path);
    return this.entriesIn(folder).get(name);
  }

  /** The version of a file that the state was last given. */
  shownVersion(path: string): string | undefined {
    const [folder, name] = split(path);
    return this.ledger.folders.get(folder)?.get(name);
  }

  /** Notes what saving has left at a path, so that it does not enter as the user's change. */
  noteSaved(path: string, stats: Stats | undefined): void {
    const [folder, name] = split(path);
    if (stats) this.ledger.folders.get(folder)?.set(name, versionOf(stats));
    else this.ledger.folders.get(folder)?.delete(name);
    this.#lastChangeMs = Math.max(this.#lastChangeMs, stats?.ctimeMs ?? 0);
  }

  /** Waits until any further write would give a file that has been seen another version. */
  async settle(): Promise<void> {
    const left = this.#lastChangeMs + TICK_MS - Date.now();
    if (left > 0) await sleep(Math.min(left, TICK_MS));
  }

  /** By name. A folder that is gone or cannot be read has nothing. */
  entriesIn(folder: string): ReadonlyMap<string, Listed> {
    // Each listing needs the one above it. Taking the outermost first keeps a deep path from overflowing the stack.
    for (const one of this.#listings.has(folder) ? [] : ["", ...[...foldersOf([folder])].reverse()]) {
      if (!this.#listings.has(one)) this.#keep(one, new Map(this.#look(one)));
    }
    return this.#listings.get(folder) as Map<string, Listed>;
  }

  /** The same, and other callers are served meanwhile. */
  async scan(folder: string): Promise<ReadonlyMap<string, Listed>> {
    const entries = new Map<string, Listed>();
    if (!this.#listings.has(folder)) await eachInSlices(this.#look(folder), (found) => entries.set(...found));
    return this.#listings.get(folder) ?? this.#keep(folder, entries);
  }

  /** Scans the folders on the way to these paths, which makes `entryAt` quick for them. */
  scanTo(paths: readonly string[]): Promise<void> {
    return eachInSlices(["", ...foldersOf(paths)].sort(), (folder) => this.scan(folder));
  }

  #keep(folder: string, entries: Map<string, Listed>): Map<string, Listed> {
    this.#listings.set(folder, entries);
    return entries;
  }

  *#look(folder: string): Generator<[name: string, entry: Listed]> {
    const [source, inside] = [this.source, folder === "" ? "" : this.entryAt(folder)?.real];
    if (!source || inside === undefined) return;
    const listing = unlessGone(() => source.list(inside));
    for (const [onDisk, entry] of listing ?? []) {
      // A model writes an accented letter as one character, and macOS often stores it as two.
      const isAsItIs = this.ledger.literal.has(folder + onDisk) || listing?.has(onDisk.normalize());
      const name = isAsItIs ? onDisk : onDisk.normalize();
      const path = folder + name;
      const found =
        entry.kind === "link"
          ? unlessGone(() => findIn(source, entry.target))
          : { ...entry, path: joinPath(inside, onDisk) };
      if (!found || insidePath(path) !== path || !this.#mayShow(source, path, found.path)) continue;
      // Such a link may lead round in a circle.
      if (entry.kind === "link" && found.kind === "folder" && !this.ledger.literal.has(path)) continue;
      const stats = unlessGone(() => source.stat(found.path));
      if (!stats || !(found.kind === "file" ? stats.isFile() : stats.isDirectory())) continue;
      // The code owns its copy, so the owner gets what it took to read this, and may add to a folder.
      const mode = source.mayRead(found.path, stats.isDirectory())
        ? modeOf(stats) | (stats.isFile() ? 0o400 : 0o700)
        : 0;
      const listed = { real: found.path, mode, mtimeMs: this.#timeOf(path) ?? clampTime(stats.mtimeMs) };
      if (stats.isFile()) this.#lastChangeMs = Math.max(this.#lastChangeMs, stats.ctimeMs);
      yield stats.isFile() ? [name, { ...listed, size: stats.size, version: versionOf(stats) }] : [`${name}/`, listed];
    }
  }

  /** A secret is shown if it was named itself, with the way to it and with what it holds that is no further secret. */
  #mayShow(source: ModelSource, path: string, real: string): boolean {
    if (!hasSecret(path) && !hasSecret(real)) return true;
    return [...this.ledger.secrets].some((named) => {
      if (isAtOrBelow(named, path)) return true;
      const top = isAtOrBelow(path, named) && unlessGone(() => findIn(source, spelledIn(source, named)));
      return top && !hasSecret(below(path, named)) && !hasSecret(below(real, top.path));
    });
  }
}

export function unlessGone<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

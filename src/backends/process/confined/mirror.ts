/**
 * A folder of a cell that outlives its runs. Before a line the host writes only the inputs that differ from what the
 * folder holds, and afterwards it reads only the files that the line may have changed.
 *
 * The host must never follow a link in there, since it would lead into the host's own files. So these methods are
 * called only while no process of a line is alive, and they reach a path only through what a scan found to be folders.
 */

import {
  chmodSync,
  closeSync,
  constants,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  rmdirSync,
  type Stats,
  symlinkSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { eachInSlices } from "../../../files/slices.ts";
import type { Link } from "../../../files/tree.ts";
import { passedLimit, type Room } from "../files.ts";

export type Described = { data: Uint8Array; mode: number; mtimeMs: number };
export type Entry = Described | Link;
/** By relative path, with every folder named. A folder's path ends in `/`. */
export type Entries = ReadonlyMap<string, Entry>;

const NO_BYTES = new Uint8Array();
/** It is the same as no input. */
const OUTDATED: Described = { data: NO_BYTES, mode: -1, mtimeMs: 0 };
const OWNER = 0o700;
/** The kernel dates files by a clock that moves in steps, so a change this soon after another may not show. */
const CLOCK_STEP_MS = 20;
const PIECE_BYTES = 256 * 1024;

const parentOf = (path: string): string => path.slice(0, path.lastIndexOf("/", path.length - 2) + 1);

/** It compares no bytes: a file that has not changed has the same array. */
export function isSame(a: Entry, b: Entry | undefined): boolean {
  if (!b || "link" in a || "link" in b) return b !== undefined && (a as Link).link === (b as Link).link;
  return a.mode === b.mode && a.mtimeMs === b.mtimeMs && (a.data === b.data || a.data.length + b.data.length === 0);
}

export class Mirror {
  /** Whether it knows all that the folder holds. If not, the folder must not be used again. */
  isExact = true;
  /** The pipes and sockets that the last scan removed, and what has a name or a target that is not UTF-8. */
  leftOut: string[] = [];
  readonly #top: string;
  #entries = new Map<string, Entry>();
  /** How each file looked when the host last knew its bytes. */
  #stats = new Map<string, Stats>();
  #startedMs = 0;

  /** `top` is empty, and is a link that the host made. */
  constructor(top: string) {
    this.#top = top;
  }

  /** Makes the folder hold `wanted`. A scan must follow before the next call. */
  async update(wanted: Entries): Promise<void> {
    this.isExact = false;
    const isFolder = (path: string): boolean => path.endsWith("/");
    const changed = [...wanted.keys()].filter((path) => !isSame(wanted.get(path) as Entry, this.#entries.get(path)));
    const gone = [...this.#entries.keys()].filter((path) => !wanted.has(path));
    const replaced = changed.filter((path) => !isFolder(path) && this.#entries.has(path));
    // In reverse order, a folder comes after what it holds.
    await eachInSlices([...gone, ...replaced].sort().reverse(), (path) => {
      (isFolder(path) ? rmdirSync : unlinkSync)(this.#at(path));
      this.#entries.delete(path);
    });
    await eachInSlices(changed.sort(), (path) => this.#create(path, wanted.get(path) as Entry));
    const folders = new Set([...changed.filter(isFolder), ...[...gone, ...changed].map(parentOf)]);
    await eachInSlices([...folders].sort().reverse(), (path) => {
      const folder = wanted.get(path);
      if (folder) this.#describe(path, folder as Described);
    });
    this.#startedMs = Date.now();
  }

  /** What the folder holds now. It gives nothing once the room is used up. */
  async scan(room: Room): Promise<Entries | undefined> {
    const [entries, known] = [new Map<string, Entry>(), new Map<string, Stats>()];
    const doubtful: [path: string, stats: Stats][] = [];
    const shut: string[] = [];
    const paths: string[] = [];
    let hasStrangeName = false;
    const list = (folder: string): void => {
      for (const name of new Set(readdirSync(this.#at(folder)))) paths.push(folder + name);
    };
    const visit = (path: string): void => {
      const stats = lstatSync(this.#at(path), { throwIfNoEntry: false });
      hasStrangeName ||= path.includes("\uFFFD");
      room.fileEntries--;
      if (stats?.isFile()) {
        room.fileBytes -= stats.size;
        if (!this.#isUntouched(path, stats)) return void doubtful.push([path, stats]);
        entries.set(path, this.#entries.get(path) as Entry);
        known.set(path, stats);
      } else if (stats?.isDirectory()) {
        entries.set(`${path}/`, describedBy(stats, NO_BYTES));
        if ((stats.mode & OWNER) !== OWNER) {
          chmodSync(this.#at(path), stats.mode | OWNER);
          shut.push(`${path}/`);
        }
        list(`${path}/`);
      } else if (stats?.isSymbolicLink()) {
        const link = readlinkSync(this.#at(path));
        if (!link.includes("\uFFFD")) return void entries.set(path, { link });
        this.leftOut.push(path);
        unlinkSync(this.#at(path));
      } else {
        this.leftOut.push(path);
        if (stats) unlinkSync(this.#at(path));
      }
    };
    this.leftOut = [];
    chmodSync(this.#top, 0o755);
    list("");
    await eachInSlices(paths, (path) => passedLimit(room) ?? visit(path));
    if (passedLimit(room)) return undefined;
    await eachInSlices(doubtful, ([path, stats]) => {
      const file = describedBy(stats, this.#read(path, stats));
      entries.set(path, file);
      const needsReset = stats.atimeMs > Math.max(stats.ctimeMs, stats.mtimeMs) || !(stats.mode & 0o400);
      known.set(path, needsReset ? this.#describe(path, file) : stats);
    });
    [this.#entries, this.#stats, this.isExact] = [new Map(entries), known, !hasStrangeName];
    // A new cell would have copies in place of hard links, so the next update makes those here too.
    for (const [path, { nlink }] of known) if (nlink > 1) this.#entries.set(path, OUTDATED);
    // The host stays able to enter these, until the next update gives them their modes back.
    for (const path of shut) {
      const folder = entries.get(path) as Described;
      this.#entries.set(path, { ...folder, mode: folder.mode | OWNER });
    }
    return entries;
  }

  /**
   * No program can set the time of a file's last change. But a write through a shared mapping does not move that time
   * on this file system, so a file that was accessed is in doubt too. The kernel notes an access only while the last
   * one is no later than the last change or modification, which `#describe` brings about.
   */
  #isUntouched(path: string, now: Stats): boolean {
    const before = this.#stats.get(path);
    if (!before || before.ino !== now.ino || before.ctimeMs !== now.ctimeMs) return false;
    if ([before.ctimeMs, before.atimeMs].some((time) => Math.abs(time - this.#startedMs) < CLOCK_STEP_MS)) return false;
    return before.atimeMs === now.atimeMs || !(now.mode & 0o200);
  }

  /** The array that the file had, if it still has those bytes. */
  #read(path: string, { size, mode }: Stats): Uint8Array {
    if (!(mode & 0o400)) chmodSync(this.#at(path), mode | 0o400);
    const file = openSync(this.#at(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NOATIME);
    try {
      const { data } = (this.#entries.get(path) ?? {}) as Partial<Described>;
      if (data?.length === size && holds(file, data)) return data;
      const content = new Uint8Array(size);
      readSync(file, content, 0, size, 0);
      return content;
    } finally {
      closeSync(file);
    }
  }

  #create(path: string, entry: Entry): void {
    if ("link" in entry) symlinkSync(entry.link, this.#at(path));
    else if (!path.endsWith("/")) {
      writeFileSync(this.#at(path), entry.data, { flag: "wx" });
      this.#stats.set(path, this.#describe(path, entry));
    } else if (!this.#entries.has(path)) mkdirSync(this.#at(path));
    this.#entries.set(path, entry);
  }

  #describe(path: string, { mode, mtimeMs }: Described): Stats {
    // Node cuts seconds down to whole microseconds, so half of one keeps a rounding error from losing a millisecond.
    const seconds = (mtimeMs + 0.0005) / 1000;
    utimesSync(this.#at(path), seconds, seconds);
    chmodSync(this.#at(path), mode);
    return lstatSync(this.#at(path.replace(/\/$/, "")));
  }

  #at(path: string): string {
    return `${this.#top}/${path}`;
  }
}

const describedBy = ({ mode, mtimeMs }: Stats, data: Uint8Array): Described => ({
  data,
  mode: mode & 0o777,
  mtimeMs: Math.floor(mtimeMs),
});

const piece = Buffer.allocUnsafeSlow(PIECE_BYTES);

function holds(file: number, data: Uint8Array): boolean {
  for (let at = 0; at < data.length; at += PIECE_BYTES) {
    const length = readSync(file, piece, 0, PIECE_BYTES, at);
    if (piece.compare(data, at, Math.min(at + PIECE_BYTES, data.length), 0, length) !== 0) return false;
  }
  return true;
}

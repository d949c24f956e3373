/** Decides whether files can go to their own paths in a folder, before anything is written. */

import { lstatSync, readFileSync, type Stats, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { sep } from "node:path";
import { databaseOf, isDatabase, JOURNALS, WAL_INDEX } from "./database.ts";
import { changedNames } from "./host-names.ts";
import { fold, modeOf, pathInside } from "./host-paths.ts";
import { isPickedUp, type Protected } from "./protected.ts";
import { eachInSlices } from "./slices.ts";

export type Files = Readonly<Record<string, Uint8Array>>;

/** What a run says about a file or a folder besides its content. */
export interface Wish {
  mode?: number;
  mtime?: Date;
  /** The mode is only a default, so a file that is replaced keeps its own. */
  keepsMode?: boolean;
  /** The content is only how the file starts, so it cannot show that nothing would change. */
  isPartial?: boolean;
}

/** By path. A folder's ends in `/`. */
export type Wishes = Map<string, Wish>;

/** Past this, a file is read and written on the thread pool. */
export const LARGE_BYTES: number = 1024 * 1024;

/** Why a path cannot be saved. `cause` finishes a sentence that starts with it. */
export class Obstacle {
  readonly path: string;
  readonly cause: string;

  constructor(path: string, cause: string) {
    this.path = path;
    this.cause = cause;
  }
}

export interface SaveRules {
  protect: readonly Protected[];
  /** Why the file at a path must stay, if it must. `holds` says whether that file has just these bytes. */
  keep(path: string, holds: (bytes: Uint8Array) => Promise<boolean>): Promise<string | undefined>;
}

export interface Plan {
  /** To be made, outermost first. */
  folders: { target: string; mode: number }[];
  files: PlannedFile[];
  /** The paths of replaced files that the run would have had executable, and that are not. */
  notExecutable: string[];
  /** The files and folders whose names the host's disk cannot take, or cannot tell from another's. */
  renamed: [path: string, savedAs: string][];
}

export interface PlannedFile {
  target: string;
  content: Uint8Array;
  /** For a new file, before the umask. For one that is replaced, within the mode that it has. */
  mode: number;
  mtime: Date | undefined;
  replaces: Stats | undefined;
  /** The journals of a database that this file replaces. SQLite would apply them to the new one. */
  stale: string[];
}

/** A name in the tree that is being planned. Each is looked at once, however many paths go through it. */
interface Node {
  target: string;
  stats: Stats | undefined;
  /** The folders in it, by the names that the run gave them. */
  folders?: Map<string, Node>;
}

type OnDisk = Pick<Node, "target" | "stats">;

async function holds({ target, stats }: OnDisk, bytes: Uint8Array): Promise<boolean> {
  if (stats?.size !== bytes.length) return false;
  return (bytes.length > LARGE_BYTES ? await readFile(target) : readFileSync(target)).equals(bytes);
}

/** The protected place that holds all of a folder, if there is one. */
export const protectorOf = (folder: string, protect: readonly Protected[]): Protected | undefined =>
  protect.find(({ path, only }) => !only && pathInside(fold(path), fold(folder)) !== undefined);

/**
 * `folder` is a real path. A new one holds nothing that could be lost, and no program looks in it yet, so there only
 * the protected places count. Throws an `Obstacle`.
 */
export async function planSave(
  files: Files,
  folder: string,
  { protect, keep }: SaveRules,
  wishes: Wishes,
): Promise<Plan> {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  const top: Node = { target: folder, stats };
  const changed = await changedNames(Object.keys(files), folder);
  const around = protectorOf(folder, protect);
  const places = new Map(protect.flatMap(({ path, what, only }) => (only ? [] : [[fold(path), what]])));
  const names = new Map(
    protect.flatMap(({ path, what, only }) => (only && pathInside(path, folder) !== undefined ? [[only, what]] : [])),
  );
  const plan: Plan = { folders: [], files: [], notExecutable: [], renamed: [] };
  const planned = new Map<string, PlannedFile>();

  const whyKeep = async (file: OnDisk, path: string): Promise<string | undefined> =>
    file.stats && (linkedTo(file.stats, protect) ?? (await keep(path, (bytes) => holds(file, bytes))));

  /** `prefix` is the part of `path` that leads to `parent`. */
  function enter(parent: Node, prefix: string, given: string, path: string): Node {
    if (given === ".." || given === "." || given === "") throw new Error(`${JSON.stringify(path)} is not a plain path`);
    const known = parent.folders?.get(given);
    if (known) return known;
    const isFile = prefix.length + given.length === path.length;
    const name = changed.get(prefix + given) ?? given;
    const target = parent.target + (parent.target.endsWith(sep) ? "" : sep) + name;
    const folded = fold(name);
    const what = around?.what ?? names.get(folded) ?? places.get(fold(target));
    if (what) throw new Obstacle(path, `would be part of ${what}`);
    if (stats && isPickedUp(folded))
      throw new Obstacle(path, "is a place that other programs take code or settings from");
    const found = parent.stats && lstatSync(target, { throwIfNoEntry: false });
    if (found && !(isFile ? found.isFile() : found.isDirectory())) {
      throw new Obstacle(path, `meets a ${found.isSymbolicLink() ? "link" : isFile ? "folder" : "file"} in its way`);
    }
    // Another spelling of the same letters is no news to anybody.
    if (name.normalize() !== given.normalize())
      plan.renamed.push([prefix + given, pathInside(folder, target) as string]);
    const node = { target, stats: found };
    if (isFile) return node;
    const { mode = 0o777 } = wishes.get(`${prefix}${given}/`) ?? {};
    if (!found) plan.folders.push({ target, mode: (mode & 0o777) | 0o700 });
    parent.folders ??= new Map();
    parent.folders.set(given, node);
    return node;
  }

  await eachInSlices(Object.keys(files), async (path) => {
    const steps = path.split("/");
    const last = steps.pop() as string;
    let node = top;
    let prefix = "";
    await eachInSlices(steps, (name) => {
      node = enter(node, prefix, name, path);
      prefix += `${name}/`;
    });
    if (last === "") return;
    const file = enter(node, prefix, last, path);
    const content = files[path] as Uint8Array;
    const { target, stats: replaces } = file;
    const { mode: wished = 0o666, mtime, keepsMode = !wishes.has(path) } = wishes.get(path) ?? {};
    const had = replaces && modeOf(replaces);
    const mode = (had === undefined ? wished : keepsMode ? had : had & wished) & 0o777;
    if (had !== undefined && wished & ~had & 0o100) plan.notExecutable.push(path);
    const isSame = mode === had && !wishes.get(path)?.isPartial && (await holds(file, content));
    if (isSame && (!mtime || Math.abs(mtime.getTime() - (replaces as Stats).mtimeMs) < 1)) return;
    const cause = await whyKeep(file, path);
    // Another time alone is no reason to save elsewhere.
    if (cause && isSame) return;
    if (cause) throw new Obstacle(path, cause);
    const one: PlannedFile = { target, content, mode, mtime, replaces, stale: [] };
    plan.files.push(one);
    planned.set(path, one);
  });

  await findStaleJournals(planned, files, whyKeep);
  return plan;
}

/** Of each database that changes, a journal that is not saved with it must go, under the rule for replacing a file. */
async function findStaleJournals(
  planned: ReadonlyMap<string, PlannedFile>,
  files: Files,
  whyKeep: (file: OnDisk, path: string) => Promise<string | undefined>,
): Promise<void> {
  const done = new Set<string>();
  await eachInSlices(planned, async ([path, one]) => {
    const database = [databaseOf(path), path].find(
      (name) => name && Object.hasOwn(files, name) && isDatabase(files[name]),
    );
    if (database === undefined || done.has(database)) return;
    done.add(database);
    const onDisk = one.target.slice(0, one.target.length - (path.length - database.length));
    for (const suffix of [...JOURNALS, WAL_INDEX]) {
      const target = onDisk + suffix;
      const stats = Object.hasOwn(files, database + suffix) ? undefined : statOf(target);
      if (!stats) continue;
      if (!stats.isFile()) throw new Obstacle(database + suffix, "is in the way of a database");
      const isEmpty = suffix === WAL_INDEX || stats.size === 0;
      const cause = isEmpty ? undefined : await whyKeep({ target, stats }, database + suffix);
      if (cause) throw new Obstacle(database + suffix, cause);
      one.stale.push(target);
    }
  });
}

function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    // A database's name may leave no room for a suffix.
    if ((error as NodeJS.ErrnoException).code === "ENAMETOOLONG") return undefined;
    throw error;
  }
}

/** A file with several names is written in place, so none of them may be a protected file. */
function linkedTo({ nlink, dev, ino }: Stats, protect: readonly Protected[]): string | undefined {
  if (nlink === 1) return undefined;
  const same = protect.find(({ path }) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.dev === dev && stats.ino === ino;
  });
  return same && `would be part of ${same.what}`;
}

/** Decides whether files can go to their own paths in a folder, before anything is written. */

import { lstatSync, readFileSync, type Stats, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { sep } from "node:path";
import { fold, pathInside } from "./host-paths.ts";
import { isPickedUp, type Protected } from "./protected.ts";
import { eachInSlices } from "./slices.ts";

export type Files = Readonly<Record<string, Uint8Array>>;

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
  folders: string[];
  files: { target: string; content: Uint8Array; replaces: Stats | undefined }[];
}

/** A name in the tree that is being planned. Each is looked at once, however many paths go through it. */
interface Node {
  name: string;
  target: string;
  stats: Stats | undefined;
  /** By folded name. Absent for a file. */
  children: Map<string, Node> | undefined;
}

/** Windows reads these in a name as a separator, a drive or a wildcard, and drops a final dot or space. */
const hostName = (name: string): string =>
  process.platform === "win32" ? name.replace(/[\\:*?"<>|]|[. ]$|~(?=\d)/g, "_") : name;

async function holds({ target, stats }: Node, bytes: Uint8Array): Promise<boolean> {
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
export async function planSave(files: Files, folder: string, { protect, keep }: SaveRules): Promise<Plan> {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  const top: Node = { name: "", target: folder, stats, children: new Map() };
  const around = protectorOf(folder, protect);
  const places = new Map(protect.flatMap(({ path, what, only }) => (only ? [] : [[fold(path), what]])));
  const names = new Map(
    protect.flatMap(({ path, what, only }) => (only && pathInside(path, folder) !== undefined ? [[only, what]] : [])),
  );
  const plan: Plan = { folders: [], files: [] };

  function enter(parent: Node, given: string, isFile: boolean, path: string): Node {
    if (given === ".." || given === "." || given === "") throw new Error(`${JSON.stringify(path)} is not a plain path`);
    let name = hostName(given);
    const siblings = parent.children as Map<string, Node>;
    for (let twin = siblings.get(fold(name)); twin; twin = siblings.get(fold(name))) {
      if (twin.name === name && twin.children && !isFile) return twin;
      if (stats) throw new Obstacle(path, "differs from another only in case");
      name += "~";
    }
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
    if (!found && !isFile) plan.folders.push(target);
    const node = { name, target, stats: found, children: isFile ? undefined : new Map() };
    siblings.set(folded, node);
    return node;
  }

  await eachInSlices(Object.keys(files), async (path) => {
    const steps = path.split("/");
    const last = steps.pop() as string;
    let node = top;
    await eachInSlices(steps, (name) => {
      node = enter(node, name, false, path);
    });
    if (last === "") return;
    const file = enter(node, last, true, path);
    const content = files[path] as Uint8Array;
    if (await holds(file, content)) return;
    const cause = file.stats && (linkedTo(file.stats, protect) ?? (await keep(path, (bytes) => holds(file, bytes))));
    if (cause) throw new Obstacle(path, cause);
    plan.files.push({ target: file.target, content, replaces: file.stats });
  });
  return plan;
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

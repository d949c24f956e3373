/**
 * Changes a package folder in one step. A note first lists the files that are coming and going, and readers pass over
 * those that the lock does not list. So replacing the lock is the whole change, wherever the process is killed.
 */

import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { CHANGE_FILE, isWheelFile, LOCK_FILE, NATIVE_FOLDER, NPM_FOLDER } from "./folder.ts";
import { type Lock, lockedFiles, readLock } from "./lock.ts";

interface Note {
  pid: number;
  coming: string[];
  going: string[];
}

export interface Change {
  /** The lock that the change was worked out from. */
  base: Lock | undefined;
  /** The files to copy in, by their paths from the folder, each with where it is now. */
  coming: ReadonlyMap<string, string>;
  /** The files to delete. */
  going: string[];
  /** The new lock's text, unless it stays as it is. */
  lock?: string;
}

const PARTIAL = ".partial";

function readNote(dir: string): Note | undefined {
  try {
    const { pid, coming, going } = JSON.parse(readFileSync(join(dir, CHANGE_FILE), "utf8")) as Note;
    return { pid, coming: [...coming], going: [...going] };
  } catch {
    return undefined;
  }
}

/** The wheels among a folder's names, without those of a change that is under way or was cut off. */
export function settledFiles(dir: string, names: string[], lock: Lock | undefined): string[] {
  const { coming = [], going = [] } = readNote(dir) ?? {};
  const unsettled = new Set(lock ? [...coming, ...going] : coming);
  for (const { file } of lock?.packages ?? []) unsettled.delete(file);
  return names.filter((name) => isWheelFile(name) && !unsettled.has(name));
}

/** It is synchronous, so no signal handler runs in the middle. */
export function commit(dir: string, { base, coming, going, lock }: Change): void {
  const busy = new Error(`Another command is changing ${dir}. Nothing was changed: try again.`);
  mkdirSync(dir, { recursive: true });
  const other = readNote(dir)?.pid;
  if (other && other !== process.pid && isAlive(other)) throw busy;
  if (existsSync(join(dir, CHANGE_FILE))) settle(dir);
  const fresh = [...coming.keys()].filter((file) => !existsSync(join(dir, file)));
  const note: Note = { pid: process.pid, coming: fresh, going };
  try {
    writeFileSync(join(dir, CHANGE_FILE), JSON.stringify(note), { flag: "wx" });
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === "EEXIST" ? busy : error;
  }
  try {
    if (JSON.stringify(readLock(dir)) !== JSON.stringify(base)) throw busy;
    // All that can fail for want of space comes before the first rename.
    const staged = (file: string): string => join(dir, `.${file.replace("/", "-")}${PARTIAL}`);
    for (const [file, path] of coming) {
      mkdirSync(dirname(join(dir, file)), { recursive: true });
      copyFileSync(path, staged(file));
    }
    if (lock !== undefined) writeFileSync(staged(LOCK_FILE), lock, { flush: true });
    const files = [...coming.keys(), ...(lock === undefined ? [] : [LOCK_FILE])];
    for (const file of files) renameSync(staged(file), join(dir, file));
    for (const file of going) rmSync(join(dir, file), { force: true });
  } finally {
    settle(dir);
  }
}

/** Deletes what readers pass over. */
function settle(dir: string): void {
  const names = readdirSync(dir);
  const lock = readLock(dir);
  const kept = settledFiles(dir, names, lock);
  const left = names.filter((name) =>
    isWheelFile(name) ? !kept.includes(name) : name[0] === "." && name.endsWith(PARTIAL),
  );
  const { coming = [], going = [] } = readNote(dir) ?? {};
  const listed = lockedFiles(lock);
  const unlisted = [NATIVE_FOLDER, NPM_FOLDER]
    .filter((folder) => [...coming, ...going].some((file) => dirname(file) === folder) && names.includes(folder))
    .flatMap((folder) => readdirSync(join(dir, folder)).map((name) => `${folder}/${name}`))
    .filter((file) => [...coming, ...going].includes(file) && !listed.includes(file));
  for (const name of [...left, ...unlisted, CHANGE_FILE]) rmSync(join(dir, name), { force: true });
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

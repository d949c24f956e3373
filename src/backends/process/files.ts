import {
  chmodSync,
  closeSync,
  constants,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { join, sep } from "node:path";
import type { Outcome } from "../../contract/backend.ts";
import { dataOf, type Job } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import { eachInSlices } from "../../files/slices.ts";

type Inputs = Job["files"];
export type Changes = Pick<Outcome, "files" | "deleted" | "missing">;
export type FileLimit = "fileBytes" | "fileEntries";

export async function writeInputs(work: string, inputs: Inputs): Promise<void> {
  await eachInSlices(foldersOf(inputs), (folder) => mkdirSync(inside(work, folder)));
  await eachInSlices(inputs, ([path, content]) => {
    // Exclusive, so that names which this file system cannot tell apart fail rather than overwrite each other.
    if (!path.endsWith("/")) writeFileSync(inside(work, path), dataOf(content) ?? "", { flag: "wx" });
  });
}

/**
 * What the script changed in its working directory, or the limit that it passed. As in the sandbox, a link to
 * a file in there counts as a copy. Other links, and pipes, sockets and devices, are never opened, and are
 * listed as missing.
 */
export async function readChanges(work: string, inputs: Inputs, limits: Limits): Promise<Changes | FileLimit> {
  const inputFolders = foldersOf(inputs);
  let entriesLeft = limits.fileEntries + new Set([...inputFolders, ...inputs.keys()]).size;
  let bytesLeft = [...inputs.values()].reduce((sum, content) => sum + (dataOf(content)?.length ?? 0), limits.fileBytes);
  const found = new Map<string, { real: string; size: number }>();
  const folders = new Set<string>();
  const files: Changes["files"] = [];
  const missing: string[] = [];

  // The script may have removed its working directory, or put a link in its place.
  const paths = realPath(work) === work ? [""] : [];
  await eachInSlices(paths, (path) => {
    if (entriesLeft < 0 || bytesLeft < 0) return;
    const full = path ? work + sep + path : work;
    const own = lstatSync(full);
    const real = own.isSymbolicLink() ? realPath(full) : full;
    const inWork = real !== undefined && (real + sep).startsWith(work + sep);
    const stats = inWork && own.isSymbolicLink() ? lstatSync(real) : own;
    if (!inWork || !(stats.isFile() || own.isDirectory())) {
      missing.push(path);
      return;
    }
    const needed = stats.isFile() ? 0o400 : 0o500;
    if ((stats.mode & needed) !== needed) chmodSync(real, stats.mode | needed);
    if (stats.isFile()) {
      found.set(path, { real, size: stats.size });
      bytesLeft -= stats.size;
      return;
    }
    const folder = path && `${path}/`;
    const names = readdirSync(real);
    folders.add(folder);
    entriesLeft -= names.length;
    if (names.length === 0 && folder && !inputFolders.has(folder)) files.push([folder, new Uint8Array()]);
    for (const name of names) paths.push(folder + name);
  });
  if (entriesLeft < 0) return "fileEntries";
  if (bytesLeft < 0) return "fileBytes";

  await eachInSlices(found, ([path, { real, size }]) => {
    const content = readStart(real, size);
    const before = dataOf(inputs.get(path));
    if (!before || Buffer.compare(before, content) !== 0) files.push([path, content]);
  });
  return {
    files: files.sort(([a], [b]) => (a < b ? -1 : 1)),
    deleted: [...inputs.keys()].filter((path) => !found.has(path) && !folders.has(path)).sort(),
    missing: missing.sort().slice(0, 20),
  };
}

/** Every folder that the inputs name or imply, parents first, each ending in `/`. */
function foldersOf(inputs: Inputs): Set<string> {
  const folders = new Set<string>();
  for (const path of inputs.keys()) {
    for (const slash of path.matchAll(/\//g)) folders.add(path.slice(0, slash.index + 1));
  }
  return folders;
}

/** On Windows a backslash also separates, so a path that is harmless elsewhere can climb out. */
function inside(work: string, path: string): string {
  const full = join(work, path);
  if (!full.startsWith(work + sep)) throw new Error(`the input "${path}" is outside the working directory`);
  return full;
}

function realPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** The flags and the fixed size hold even if a process that left the group is still changing the file. */
function readStart(path: string, size: number): Uint8Array {
  const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const content = new Uint8Array(size);
    return content.subarray(0, readSync(file, content, 0, size, 0));
  } finally {
    closeSync(file);
  }
}

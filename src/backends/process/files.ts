/** Puts a job's files into a folder, and reads what the script left there. No link is ever followed. */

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
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join, sep } from "node:path";
import type { FileAttributes, WrittenFiles } from "../../contract/backend.ts";
import { dataOf, type InputFiles } from "../../contract/job.ts";
import { isHostName } from "../../files/host-names.ts";
import { modeOf } from "../../files/host-paths.ts";
import { foldersOf } from "../../files/paths.ts";
import { eachInSlices } from "../../files/slices.ts";
import { FIXED_TIME_MS } from "../../files/times.ts";

export type FileLimit = "fileBytes" | "fileEntries";
/** What is left of each limit. Reading a folder uses it up. */
export type Room = Record<FileLimit, number>;

type Attributes = FileAttributes[number][1];

export interface Tree {
  /** Each regular file and its size. */
  files: Map<string, number>;
  /** Each folder, ending in `/`, and whether it is empty. */
  folders: Map<string, boolean>;
  /** Of each of those files and folders. */
  attributes: Map<string, Attributes>;
  links: Map<string, string>;
  /** Pipes, sockets, and names that are not UTF-8. */
  others: string[];
}

const MAX_LINK_HOPS = 40;
/** The paths and targets on the way of one link. The run's deadline is past, so nothing else bounds this work. */
const MAX_LINK_CHARACTERS = 16_384;

/** What an input starts with. `timeMs` is for one that has no time of its own. */
export function givenAttributes(inputs: InputFiles, path: string, timeMs: number): Attributes {
  const file = inputs.get(path);
  const { mode = path.endsWith("/") ? 0o755 : 0o644, mtimeMs = timeMs } =
    file && ("data" in file || "lazy" in file) ? file : {};
  return { mode: mode & 0o777, mtimeMs };
}

export async function writeInputs(top: string, inputs: InputFiles, timeMs: number = FIXED_TIME_MS): Promise<void> {
  const folders = [...foldersOf(inputs.keys())].sort();
  await eachInSlices(folders, (folder) => mkdirSync(inside(top, folder)));
  // Exclusive, so that names which this file system cannot tell apart fail rather than overwrite each other. Every
  // folder is there by now, so none can turn out to be a link.
  await eachInSlices(inputs, ([path, file]) => {
    if ("link" in file) symlinkSync(file.link, inside(top, path));
    else if (!path.endsWith("/")) writeFileSync(inside(top, path), dataOf(file) as Uint8Array, { flag: "wx" });
  });
  const files = [...inputs].flatMap(([path, file]) => ("link" in file || path.endsWith("/") ? [] : path));
  // A folder comes after what it holds, as its mode may shut the host out of it.
  await eachInSlices([...files, ...folders.reverse()], (path) => {
    const { mode, mtimeMs } = givenAttributes(inputs, path, timeMs);
    // Node cuts seconds down to whole microseconds, so half of one keeps a rounding error from losing a millisecond.
    const seconds = (mtimeMs + 0.0005) / 1000;
    utimesSync(inside(top, path), seconds, seconds);
    chmodSync(inside(top, path), mode);
  });
}

/** How much a run may hold before it has added anything. */
export function roomFor(limits: Room, ...folders: InputFiles[]): Room {
  const room = { fileBytes: limits.fileBytes, fileEntries: limits.fileEntries };
  for (const inputs of folders) {
    room.fileEntries += new Set([...foldersOf(inputs.keys()), ...inputs.keys()]).size;
    for (const file of inputs.values()) room.fileBytes += dataOf(file)?.length ?? 0;
  }
  return room;
}

export const passedLimit = (room: Room): FileLimit | undefined =>
  room.fileEntries < 0 ? "fileEntries" : room.fileBytes < 0 ? "fileBytes" : undefined;

/** Lists a folder, until the room is used up. `top` itself may be a link, but only one that the host made. */
export async function listTree(top: string | undefined, room: Room): Promise<Tree> {
  const tree: Tree = { files: new Map(), folders: new Map(), attributes: new Map(), links: new Map(), others: [] };
  const paths = top === undefined ? [] : [""];
  const visit = (path: string): void => {
    const full = path ? top + sep + path : (top as string);
    const stats = path ? lstatSync(full, { throwIfNoEntry: false }) : statSync(full);
    if (stats?.isSymbolicLink()) return void tree.links.set(path, readlinkSync(full));
    if (!stats?.isFile() && !stats?.isDirectory()) return void tree.others.push(path);
    if (path)
      tree.attributes.set(stats.isFile() ? path : `${path}/`, {
        mode: modeOf(stats),
        mtimeMs: Math.round(stats.mtimeMs),
      });
    const needed = stats.isFile() ? 0o400 : 0o500;
    if ((stats.mode & needed) !== needed) chmodSync(full, stats.mode | needed);
    if (stats.isFile()) {
      tree.files.set(path, stats.size);
      room.fileBytes -= stats.size;
      return;
    }
    const folder = path && `${path}/`;
    const names = new Set(readdirSync(full));
    tree.folders.set(folder, names.size === 0);
    room.fileEntries -= names.size;
    for (const name of names) paths.push(folder + name);
  };
  await eachInSlices(paths, (path) => {
    try {
      if (!passedLimit(room)) visit(path);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENAMETOOLONG") throw error;
      // As in the sandbox, a tree too deep to name is too large to hand over.
      room.fileBytes = -1;
    }
  });
  return tree;
}

/** The file of the tree that a link leads to, worked out from the listing alone. `seenAs` is the script's name for its top. */
function fileBehind(link: string, tree: Tree, seenAs: string): string | undefined {
  const ahead = link.split("/");
  let at: string[] = [];
  let characters = 0;
  for (let hops = 0, name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (name === "" || name === ".") continue;
    if (name === "..") {
      if (at.pop() === undefined) return undefined;
      continue;
    }
    const path = [...at, name].join("/");
    const target = tree.links.get(path)?.replaceAll(sep, "/");
    characters += path.length + (target?.length ?? 0);
    if (characters > MAX_LINK_CHARACTERS) return undefined;
    if (target === undefined) {
      if (ahead.length > 0 && !tree.folders.has(`${path}/`)) return undefined;
      at.push(name);
      continue;
    }
    const isInside = target.startsWith(`${seenAs}/`);
    if (++hops > MAX_LINK_HOPS || (target.startsWith("/") && !isInside)) return undefined;
    if (isInside) at = [];
    ahead.unshift(...target.slice(isInside ? seenAs.length : 0).split("/"));
  }
  return tree.files.has(at.join("/")) ? at.join("/") : undefined;
}

export interface Changes {
  files: WrittenFiles;
  attributes: FileAttributes;
  deleted: string[];
  missing: string[];
}

/**
 * How a listed folder differs from its inputs. As in the sandbox, a new link to a file in there counts as a copy. Other
 * links, and pipes and sockets, are never opened, and are listed as missing.
 */
export async function readChanges(
  top: string,
  seenAs: string,
  tree: Tree,
  inputs: InputFiles,
  room: Room,
  timeMs: number = FIXED_TIME_MS,
): Promise<Changes> {
  const sources = new Map([...tree.files.keys()].map((path) => [path, path]));
  const missing = [...tree.others];
  const kept = new Set<string>();
  await eachInSlices(tree.links, ([path, target]) => {
    const input = inputs.get(path);
    if (input && "link" in input && input.link === target) return kept.add(path);
    const file = fileBehind(path, tree, seenAs.replaceAll(sep, "/"));
    if (file === undefined) return missing.push(path);
    room.fileBytes -= tree.files.get(file) as number;
    return sources.set(path, file);
  });

  const inputFolders = foldersOf(inputs.keys());
  const files: WrittenFiles = [...tree.folders]
    .filter(([folder, empty]) => empty && folder && !inputFolders.has(folder))
    .map(([folder]) => [folder, new Uint8Array()]);
  await eachInSlices(passedLimit(room) ? [] : sources, ([path, source]) => {
    const content = readStart(top + sep + source, tree.files.get(source) as number);
    const before = dataOf(inputs.get(path));
    if (!before || Buffer.compare(before, content) !== 0) files.push([path, content]);
  });
  const written = new Set(files.map(([path]) => path));
  const attributes: FileAttributes = [];
  for (const path of [...sources.keys(), ...tree.folders.keys()].sort()) {
    const now = tree.attributes.get(sources.get(path) ?? path);
    const given = givenAttributes(inputs, path, timeMs);
    const isNew = written.has(path) || (path.endsWith("/") && !inputFolders.has(path));
    if (now && (isNew || now.mode !== given.mode || now.mtimeMs !== given.mtimeMs)) attributes.push([path, now]);
  }
  return {
    attributes,
    files: files.sort(([a], [b]) => (a < b ? -1 : 1)),
    deleted: [...inputs.keys()]
      .filter((path) => !sources.has(path) && !kept.has(path) && !tree.folders.has(path))
      .sort(),
    missing: missing.sort().slice(0, 20),
  };
}

/** On Windows a name that is harmless elsewhere can climb out, or be a device, or a stream of another file. */
function inside(top: string, path: string): string {
  const full = join(top, path);
  if (!full.startsWith(top + sep)) throw new Error(`the input "${path}" is outside the working directory`);
  if (!path.split("/").every(isHostName)) throw new Error(`the input "${path}" has a name that Windows cannot take`);
  return full;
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

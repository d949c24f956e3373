/** Relative paths with `/` between names, as requests, results and skills have them. */

import { byteLength } from "./bytes.ts";
import { RESOURCE_FOLDERS } from "./skill-layout.ts";

/** The two folders that a run can write. */
export const WORK = "/work";
export const TMP = "/tmp";

/** A session's own folders. They are in `/tmp`, so they last with its workspace and are not among its results. */
export const SESSION_HOME = `${TMP}/.home`;
export const PLUGIN_DATA = `${TMP}/.plugin-data`;
export const isSessionPath = (path: string): boolean =>
  isAtOrBelow(path, SESSION_HOME) || isAtOrBelow(path, PLUGIN_DATA);

/** A short path can imply thousands of folders, so a limit on bytes is not enough. */
const MAX_ENTRIES = 200_000;

/** What a path, a command line or an environment can hold. */
export const isText = (value: unknown): boolean =>
  typeof value === "string" && !value.includes("\0") && value.isWellFormed();

/** Normalises a relative path, keeping a final `/`. The result is `undefined` if it is not inside its folder. */
export function insidePath(path: string): string | undefined {
  if (!isText(path) || path.startsWith("/") || /^[A-Za-z]:[\\/]/.test(path) || path.length >= 4096) return undefined;
  const names: string[] = [];
  for (const name of path.split("/")) {
    if (name === ".." ? names.pop() === undefined : name.length > 85 && byteLength(name) > 255) return undefined;
    if (name !== "" && name !== "." && name !== "..") names.push(name);
  }
  return names.join("/") + (names.length > 0 && path.endsWith("/") ? "/" : "");
}

/** An argument's value, without the `--option=` before it. */
export const valueOfArgument = (argument: string): string => argument.replace(/^--?[\w-]+=/, "");

/**
 * What a script's argument would name in its skill. A bare name such as `data.csv` names nothing there, since it is
 * more likely an input that the caller forgot. The standard folders, such as `assets`, count as paths.
 */
export function pathInSkill(argument: string): string | undefined {
  const value = valueOfArgument(argument);
  const isPath = value.includes("/") || RESOURCE_FOLDERS.has(value);
  return (isPath && insidePath(value)?.replace(/\/$/, "")) || undefined;
}

/** Every folder that the paths name or imply, each ending in `/`. It stops early once there are more than `most`. */
export function foldersOf(paths: Iterable<string>, most = Number.POSITIVE_INFINITY): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) {
    for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) {
      if (folders.size === folders.add(path.slice(0, end + 1)).size) break;
    }
    if (folders.size > most) break;
  }
  return folders;
}

/** Why normalised paths cannot all be in one tree, as the end of a sentence. */
export function conflictIn(files: ReadonlyMap<string, unknown>): string | undefined {
  const folders = foldersOf(files.keys(), MAX_ENTRIES);
  if (files.size + folders.size > MAX_ENTRIES) return `may hold at most ${MAX_ENTRIES} files and folders`;
  for (const [path, content] of files) {
    const isFolder = path.endsWith("/");
    if (!isFolder && folders.has(`${path}/`)) return `has ${JSON.stringify(path)} as a file and as a folder`;
    if (isFolder && (content as Uint8Array).length)
      return `has ${JSON.stringify(path)} as a folder, so it has no content`;
  }
  return undefined;
}

/** Removes `.`, `..` and doubled slashes from a path with `/` separators, after joining a relative one to `base`. */
export function resolvePath(path: string, base = ""): string {
  const whole = /^(?:[A-Za-z]:)?\/|^~/.test(path) || base === "" ? path : `${base}/${path}`;
  const absolute = whole.startsWith("/");
  const segments: string[] = [];
  for (const segment of whole.split("/")) {
    if (segment === "" || segment === ".") continue;
    if (segment === ".." && segments.length > 0 && segments.at(-1) !== "..") segments.pop();
    else if (segment !== ".." || !absolute) segments.push(segment);
  }
  return (absolute ? "/" : "") + segments.join("/");
}

/** Both are resolved. */
export const isAtOrBelow = (path: string, folder: string): boolean =>
  path === folder || folder === "/" || path.startsWith(`${folder}/`);

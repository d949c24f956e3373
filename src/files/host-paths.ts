/** Paths of the host. Those inside a run are in `paths.ts`. */

import { realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** `path` relative to `folder`, with `/` separators, or `undefined` if it is not inside. Links are not followed. */
export function pathInside(folder: string, path: string): string | undefined {
  const inside = relative(folder, resolve(folder, path));
  const names = inside.split(sep);
  return names[0] === ".." || isAbsolute(inside) ? undefined : names.join("/");
}

/** The real path of something that need not exist yet. */
export function realPath(path: string): string {
  const whole = resolve(path);
  try {
    return realpathSync.native(whole);
  } catch {
    return dirname(whole) === whole ? whole : join(realPath(dirname(whole)), basename(whole));
  }
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
  } catch {
    return false;
  }
}

/** Permission bits. Windows knows only whether a file is read-only, and reports that for everybody. */
export function modeOf(stats: Stats): number {
  if (process.platform !== "win32") return stats.mode & 0o777;
  return stats.isDirectory() ? 0o755 : stats.mode & 0o644;
}

/** Many file systems take names that differ in these ways for one. By way of capitals, `ſ` and `ς` become `s` and `σ`. */
export const fold = (path: string): string => path.toUpperCase().toLowerCase().normalize();

import { lstatSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathInside } from "./path-inside.ts";

type Files = Readonly<Record<string, Uint8Array>>;

/** Windows reads these in a name as a separator, a drive or a wildcard. */
const hostName = (path: string): string => (process.platform === "win32" ? path.replace(/[\\:*?"<>|]/g, "_") : path);

/** Many file systems take names that differ in these ways for one. */
export const fold = (path: string): string => path.normalize().toLowerCase();

/**
 * The first path that cannot be saved under `folder` without a surprise: one that would go through a link, meet
 * something of another kind, or replace other content. `mayReplace` says which files may be replaced all the same.
 */
export function findConflict(
  files: Files,
  folder: string,
  mayReplace: (path: string, current: Buffer) => boolean,
): string | undefined {
  const seen = new Set<string>();
  return Object.entries(files).find(([path, content]) => {
    if (seen.size === seen.add(fold(path)).size) return true;
    const names = hostName(path).split("/");
    for (let depth = 1; depth <= names.length && names[depth - 1] !== ""; depth++) {
      const place = join(folder, ...names.slice(0, depth));
      const stats = lstatSync(place, { throwIfNoEntry: false });
      if (!stats) return false;
      if (depth < names.length ? !stats.isDirectory() : !stats.isFile()) return true;
      if (!stats.isFile()) continue;
      const current = readFileSync(place);
      return !current.equals(content) && !mayReplace(path, current);
    }
    return false;
  })?.[0];
}

/** Saves files for which `findConflict` found none. Each file is replaced whole or not at all. */
export function saveFiles(files: Files, folder: string): void {
  for (const [path, content] of Object.entries(files)) {
    const target = prepare(folder, path);
    if (!target) continue;
    const staging = join(dirname(target), `.skillcell-${crypto.randomUUID()}`);
    try {
      writeFileSync(staging, content, { flag: "wx", mode: lstatSync(target, { throwIfNoEntry: false })?.mode });
      renameSync(staging, target);
    } finally {
      rmSync(staging, { force: true });
    }
  }
}

/** Saves files in a new folder under `parent`, and returns its path. */
export function saveInNewFolder(files: Files, parent: string): string {
  mkdirSync(parent, { recursive: true });
  const folder = mkdtempSync(join(parent, "skillcell-output-"));
  for (const [path, content] of Object.entries(files)) {
    let target = prepare(folder, path);
    if (!target) continue;
    while (lstatSync(target, { throwIfNoEntry: false })) target += "~";
    writeFileSync(target, content, { flag: "wx" });
  }
  return folder;
}

/** Makes a path's folders. Returns where its file goes, unless the path is a folder itself. */
function prepare(folder: string, path: string): string | undefined {
  const name = hostName(path);
  if (!pathInside(folder, name)) throw new Error(`The output path ${JSON.stringify(path)} leaves the output folder.`);
  const target = join(folder, name);
  mkdirSync(path.endsWith("/") ? target : dirname(target), { recursive: true });
  return path.endsWith("/") ? undefined : target;
}

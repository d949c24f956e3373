/** A skill's files as a model may see them. */

import { realpathSync } from "node:fs";
import { E, Errno } from "../contract/errno.ts";
import { DiskSource } from "../files/disk.ts";
import { pathInside, realPath } from "../files/host-paths.ts";
import { isHidden, isPrivate, withoutPrivate } from "../files/private.ts";
import { isSkillFile } from "../files/skill-layout.ts";
import { findIn, type Source } from "../files/source.ts";
import { spelledIn } from "../files/spelling.ts";
import { walk } from "../files/walk.ts";

const MAX_FILES = 20_000;
const MAX_FILE_BYTES = 16 * 1024 * 1024;
const HIDDEN = {
  link: "a link leads outside the skill's folder, and such a link is not followed",
  special: "it is not a regular file",
};

function read(root: string, given: string, maxBytes: number, hides = isPrivate): Uint8Array {
  const path = pathInside(root, given);
  if (path === undefined) throw new Error("it is outside the skill's folder");
  const disk = new DiskSource(root);
  const shown = withoutPrivate(disk, hides);
  const found = findIn(shown, spelledIn(shown, path));
  if (!found) {
    if (findIn(disk, path)) throw new Error("it is private to the skill's author");
    const hidden = disk.hides(path);
    throw new Error(hidden ? HIDDEN[hidden] : "the skill has no such file");
  }
  if (found.kind !== "file") throw new Error(HIDDEN.special);
  const size = disk.size(found.path);
  if (size > maxBytes) throw new Error(`it has ${size} bytes, and the limit is ${maxBytes}`);
  return disk.read(found.path);
}

/** Reads a file by its path in the skill. Neither `..` nor a link leads out. Errors name no host path. */
export function readSkillFile(dir: string, path: string, maxBytes = MAX_FILE_BYTES, hides = isPrivate): Uint8Array {
  try {
    return read(realpathSync.native(dir), path, maxBytes, hides);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = error instanceof Errno ? (error.code === E.ACCES ? "EACCES" : "EIO") : (code ?? message);
    throw new Error(`Cannot read "${path}": ${cause}.`);
  }
}

/** A SKILL.md is among these: activation decides who may load one. */
export const isHiddenInPlugin = (name: string): boolean => isHidden(name) || isSkillFile(name);

export const readPluginFile = (dir: string, path: string): Uint8Array =>
  readSkillFile(dir, path, MAX_FILE_BYTES, isHiddenInPlugin);

/** The files that `readSkillFile` serves, shallowest first, as relative paths with `/` separators. */
export function listSkillFiles(dir: string, most: number = MAX_FILES): string[] {
  const shown = withoutPrivate(new DiskSource(realPath(dir)));
  const list: Source["list"] = (folder) => {
    try {
      return new Map([...shown.list(folder)].sort(([a], [b]) => (a < b ? -1 : 1)));
    } catch {
      return new Map();
    }
  };
  const files: string[] = [];
  let seen = 0;
  for (const { kind, place } of walk({ ...shown, list }, "")) {
    if (++seen > most) break;
    if (kind === "file") files.push(place);
  }
  return files;
}

/** The files worth naming to a model: all but SKILL.md and hidden ones. */
export function listResources(dir: string): string[] {
  return listSkillFiles(dir).filter((path) => !isSkillFile(path) && !/(?:^|\/)\./.test(path));
}

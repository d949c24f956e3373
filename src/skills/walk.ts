import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, resolve, sep } from "node:path";
import { isFolder, pathInside } from "../files/host-paths.ts";
import { isSkillFile, RESOURCE_FOLDERS, TOOLING_FOLDERS } from "../files/skill-layout.ts";
import { isSafeSegment } from "./fields.ts";

/** A folder with a SKILL.md, not yet read. */
export interface SkillFolder {
  /** Its name where it was found, which for a link is the link's name. */
  folder: string;
  /** Its real path. */
  dir: string;
  /** Its SKILL.md, by the path that led to it. */
  file: string;
  /** How many folders below the root it is. */
  depth: number;
}

interface Visit {
  path: string;
  real: string;
  depth: number;
  /** Its own skill has been given already, by another path. */
  seen?: boolean;
}

export type Warn = (file: string, message: string) => void;

const MAX_DEPTH = 8;
const MAX_FOLDERS = 50_000;

const below = (folder: string, name: string): string => (folder.endsWith(sep) ? folder + name : folder + sep + name);

function skillIn({ path, real, depth }: Visit, entries: Dirent[]): SkillFolder | undefined {
  const entry = entries.find(({ name }) => name === "SKILL.md") ?? entries.find(({ name }) => isSkillFile(name));
  const folder = basename(path);
  if (!entry || !isSafeSegment(folder)) return undefined;
  const file = below(path, entry.name);
  if (!entry.isFile() && !(existsSync(file) && statSync(file).isFile())) return undefined;
  // Nix, stow and dotfile managers link each file by itself. Such a folder stands for the one that its SKILL.md is in.
  const target = entry.isSymbolicLink() ? realpathSync.native(file) : "";
  return { folder, dir: isSkillFile(basename(target)) ? dirname(target) : real, file, depth };
}

/** The skill whose folder is `path`, if it is one. */
export function skillAt(path: string, depth = 0): SkillFolder | undefined {
  try {
    return skillIn({ path, real: realpathSync.native(path), depth }, readdirSync(path, { withFileTypes: true }));
  } catch {
    return undefined;
  }
}

/** The skill in the folder `name` of `root`, if `walkSkills` would find one there. */
export function skillBelow(root: string, name: string): SkillFolder | undefined {
  const skipped = !isSafeSegment(name) || TOOLING_FOLDERS.has(name) || RESOURCE_FOLDERS.has(name);
  return skipped ? undefined : skillAt(below(root, name), 1);
}

/** Where a link leads, if that is a folder. A link back up would turn the search loose on everything around it. */
function followLink(path: string, parent: string, warn: Warn): string | undefined {
  try {
    const real = realpathSync.native(path);
    return statSync(real).isDirectory() && pathInside(real, parent) === undefined ? real : undefined;
  } catch {
    warn(path, "The link leads nowhere.");
    return undefined;
  }
}

/**
 * Every skill folder at or below `root`: shallowest first, then by name. A folder comes once for each link to it.
 * `entering` is told of each folder just before it is read.
 */
export function* walkSkills(
  root: string,
  warn: Warn = () => {},
  entering?: (path: string) => void,
): Generator<SkillFolder> {
  if (!isFolder(root)) return;
  const queue: Visit[] = [{ path: root, real: realpathSync.native(root), depth: 0 }];
  const entered = new Set<string>();
  for (const visit of queue) {
    let entries: Dirent[];
    let skill: SkillFolder | undefined;
    entering?.(visit.path);
    try {
      entries = readdirSync(visit.path, { withFileTypes: true });
      skill = skillIn(visit, entries);
    } catch (error) {
      warn(visit.path, `The folder cannot be read: ${(error as Error).message}.`);
      continue;
    }
    if (skill && !visit.seen) yield skill;
    if (visit.depth === MAX_DEPTH || entered.has(visit.real) || queue.length > MAX_FOLDERS) continue;
    entered.add(visit.real);
    if (skill && skill.dir !== visit.real) {
      // Nothing else of a linked folder is used, but the one that it stands for may hold more skills.
      if (pathInside(skill.dir, visit.real) === undefined)
        queue.push({ path: skill.dir, real: skill.dir, depth: visit.depth, seen: true });
      continue;
    }
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (entry.isFile() || TOOLING_FOLDERS.has(entry.name) || (skill && RESOURCE_FOLDERS.has(entry.name))) continue;
      const path = below(visit.path, entry.name);
      if (entry.isDirectory()) queue.push({ path, real: below(visit.real, entry.name), depth: visit.depth + 1 });
      const real = entry.isSymbolicLink() && followLink(path, visit.real, warn);
      if (real) queue.push({ path, real, depth: visit.depth + 1 });
    }
    if (queue.length > MAX_FOLDERS) warn(root, `The search went no deeper after ${MAX_FOLDERS} folders.`);
  }
}

/** The skills at or below a folder, or the one whose SKILL.md is named; each once. Throws if there are none. */
export function skillsUnder(target: string, warn?: Warn): SkillFolder[] {
  const path = resolve(target);
  if (!existsSync(path)) throw new Error(`"${target}" does not exist.`);
  const found = isSkillFile(basename(path)) ? [skillAt(dirname(path)) ?? []].flat() : walkSkills(path, warn);
  const byDir = new Map<string, SkillFolder>();
  for (const skill of found) {
    // Of several ways to one skill, its own place is the one to report.
    if (!byDir.has(skill.dir) || dirname(skill.file) === skill.dir) byDir.set(skill.dir, skill);
  }
  if (byDir.size === 0) throw new Error(`There is no SKILL.md in "${target}" or below it.`);
  return [...byDir.values()];
}

import { existsSync, statSync } from "node:fs";
import { basename } from "node:path";
import { closest } from "fastest-levenshtein";
import {
  type Discovery,
  discover,
  findSkill,
  type IsDisabled,
  type Match,
  type NamedFolder,
  named,
  pluginOf,
} from "./discover.ts";
import { loadSkill } from "./load.ts";
import { type Root, searchRoots } from "./roots.ts";
import type { Plugin, Skill } from "./types.ts";
import { walkSkills } from "./walk.ts";

export interface RegistryOptions {
  /** Skill folders, or folders that hold them, highest precedence first. Replaces the default search. */
  skillDirs?: readonly string[];
  /** Names or folder names of skills to leave out. */
  disabledSkills?: readonly string[];
}

export interface SkillLocation {
  /** One safe path segment. */
  name: string;
  /** The real path of the skill's folder. */
  dir: string;
  plugin?: Plugin;
}

/** A live view of the skills on disk. It holds no watcher or handle, so there is nothing to close. */
export interface SkillRegistry {
  /** The folders that are searched. */
  readonly roots: readonly string[];
  /** Finds one skill as cheaply as can be, for running its scripts. */
  locate(nameOrFolderName: string): SkillLocation | undefined;
  /** Reads one skill. Throws an error that says why, if it is missing, disabled or broken. */
  get(nameOrFolderName: string): Skill;
  /** Reads all skills. */
  discover(): Discovery;
  names(): string[];
  /** Every real folder, shadowed and disabled ones too, whose skill name or folder name is `name`. */
  foldersNamed(name: string): string[];
}

interface Remembered {
  location: SkillLocation;
  /** The SKILL.md and the roots that could shadow it, each with its stamp. */
  stamps: [path: string, stamp: number][];
  expires: number;
}

/** A change that no stamp shows, deep in another folder, is seen after this long. */
const RECHECK_MS = 1000;
/** File times are coarse: a second change so soon after the first may leave the same stamp. */
const SETTLE_MS = 20;

function stamp(path: string): number {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return 0;
    return Math.abs(Date.now() - stats.ctimeMs) < SETTLE_MS ? Number.NaN : stats.ctimeMs + stats.ino + stats.size;
  } catch {
    return 0;
  }
}

/** Most of the default roots do not exist, and this way of seeing that takes a third of the time. */
const isUnchanged = (path: string, was: number): boolean => (was === 0 && !existsSync(path)) || stamp(path) === was;

export function createRegistry(options: RegistryOptions = {}): SkillRegistry {
  const roots = searchRoots(options.skillDirs);
  const disabled = new Set(options.disabledSkills);
  const isDisabled: IsDisabled = (found, root) => [...disabled].some((name) => answersTo(name, found, root));
  const remembered = new Map<string, Remembered>();
  const folders = (keep: (found: ReturnType<typeof named>, root: Root) => boolean): NamedFolder[] =>
    roots.flatMap((root) => Array.from(walkSkills(root.path), named).filter((found) => keep(found, root)));

  const registry: SkillRegistry = {
    roots: roots.map(({ path }) => path),

    locate(name) {
      const known = remembered.get(name);
      const start = performance.now();
      if (known && start < known.expires && known.stamps.every(([path, was]) => isUnchanged(path, was))) {
        return known.location;
      }
      remembered.delete(name);
      const match = findSkill(roots, name, isDisabled);
      if (!match) return undefined;
      const location = locationOf(match);
      const watched = [match.file, ...match.rivals.map(({ path }) => path)];
      // Among thousands of skills a search is slow. It then waits longer, to stay near 1% of the time.
      const expires = start + Math.max(RECHECK_MS, Math.min(100 * (performance.now() - start), 10 * RECHECK_MS));
      remembered.set(name, { location, stamps: watched.map((path) => [path, stamp(path)]), expires });
      return location;
    },

    get(name) {
      remembered.delete(name);
      const match = findSkill(roots, name, isDisabled);
      if (!match && disabled.has(name)) throw new Error(`The skill "${name}" is disabled.`);
      if (!match) throw new Error(`There is no skill "${name}".${suggest(name, registry.names())}`);
      const { skill, diagnostics } = loadSkill(match);
      if (skill) return { ...skill, ...locationOf(match), file: match.file, scope: match.root.scope };
      throw new Error(`${match.file}: ${diagnostics.find(({ severity }) => severity === "error")?.message}`);
    },

    discover() {
      remembered.clear();
      return discover(roots, isDisabled);
    },

    names() {
      const usable = folders((found, root) => found.loads && !isDisabled(found, root));
      return [...new Set(usable.map(({ name }) => name))].sort();
    },

    foldersNamed(name) {
      return [...new Set(folders((found, root) => answersTo(name, found, root)).map(({ dir }) => dir))];
    },
  };
  return registry;
}

function locationOf(match: Match): SkillLocation {
  const plugin = pluginOf(match, match.root);
  return { name: match.name, dir: match.dir, ...(plugin && { plugin }) };
}

function answersTo(wanted: string, found: NamedFolder, root: Root): boolean {
  const { name, folder, dir } = found;
  if (wanted === name || wanted === folder || wanted === basename(dir)) return true;
  return wanted.endsWith(`:${name}`) && wanted === `${pluginOf(found, root)?.name}:${name}`;
}

export function suggest(wanted: string, names: string[]): string {
  const lower = wanted.toLowerCase().slice(0, 200);
  const nearest = names.find((name) => name.includes(lower)) ?? closest(lower, names);
  return nearest ? ` The nearest is "${nearest}".` : "";
}

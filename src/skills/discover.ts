import { loadName, loadSkill } from "./load.ts";
import { pluginAround } from "./plugins.ts";
import type { Root } from "./roots.ts";
import type { FileDiagnostic, Plugin, Skill } from "./types.ts";
import { type SkillFolder, skillAt, skillBelow, walkSkills } from "./walk.ts";

/**
 * Precedence, in its two forms: `discover` ranks all skills, and `findSkill` stops at the one that would win.
 * An earlier root wins. Within a root: the root itself, then the folder directly in it that bears the skill's name,
 * then the shallowest. A plugin's skill also answers to `plugin:name`, and is listed so when its own name is taken.
 */

export interface Discovery {
  /** The skills in use, by name. */
  skills: Skill[];
  /** Skills that lost their name to one of higher precedence, whose folder is `by`. */
  shadowed: { name: string; dir: string; by: string }[];
  disabled: { name: string; dir: string }[];
  diagnostics: FileDiagnostic[];
}

export interface NamedFolder extends SkillFolder {
  name: string;
}

export type IsDisabled = (found: NamedFolder, root: Root) => boolean;

function rank({ depth, folder, name }: NamedFolder): number {
  if (depth === 0) return 0;
  return depth === 1 && folder === name ? 1 : 2;
}

export const pluginOf = (found: SkillFolder, root: Root): Plugin | undefined => root.plugin ?? pluginAround(found);

export function discover(roots: readonly Root[], isDisabled: IsDisabled): Discovery {
  const result: Discovery = { skills: [], shadowed: [], disabled: [], diagnostics: [] };
  const warn = (file: string, message: string): void => {
    result.diagnostics.push({ severity: "warning", message, file });
  };
  const winners = new Map<string, Skill>();
  const seen = new Set<string>();
  for (const root of roots) {
    const { path, scope } = root;
    const loaded = [...walkSkills(path, warn)].map((folder) => {
      const parsed = loadSkill(folder);
      return { found: Object.assign(folder, { name: parsed.skill?.name ?? folder.folder }), parsed };
    });
    for (const { found, parsed } of loaded.sort((a, b) => rank(a.found) - rank(b.found))) {
      const { name, dir, file } = found;
      if (isDisabled(found, root)) {
        if (!result.disabled.some((other) => other.dir === dir)) result.disabled.push({ name, dir });
        continue;
      }
      if (seen.has(dir)) continue;
      seen.add(dir);
      for (const diagnostic of parsed.diagnostics) result.diagnostics.push(Object.assign(diagnostic, { file }));
      if (!parsed.skill) continue;
      const plugin = pluginOf(found, root);
      const listed = plugin && winners.has(name) ? `${plugin.name}:${name}` : name;
      const winner = winners.get(listed);
      if (winner) result.shadowed.push({ name, dir, by: winner.dir });
      else winners.set(listed, Object.assign(parsed.skill, { name: listed, dir, file, scope }, plugin && { plugin }));
    }
  }
  result.skills = [...winners.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  return result;
}

export function named(found: SkillFolder): NamedFolder & { loads: boolean } {
  const name = loadName(found);
  return Object.assign(found, { name: name ?? found.folder, loads: name !== undefined });
}

function* inOrderFor(name: string, root: string): Generator<SkillFolder> {
  const itself = skillAt(root);
  if (itself) yield itself;
  const namesake = skillBelow(root, name);
  if (namesake?.folder === name && loadName(namesake) === name) yield namesake;
  yield* walkSkills(root);
}

export interface Match extends NamedFolder {
  root: Root;
  /** The roots in which a new skill would take this one's place. */
  rivals: readonly Root[];
}

/** The skill of that name or, failing that, the first in a folder of that name, even if its SKILL.md is broken. */
export function findSkill(roots: readonly Root[], name: string, isDisabled: IsDisabled): Match | undefined {
  let byFolder: Match | undefined;
  for (const [index, root] of roots.entries()) {
    for (const folder of inOrderFor(name, root.path)) {
      const found = named(folder);
      if (isDisabled(found, root)) continue;
      if (found.loads && found.name === name) {
        return { ...found, root, rivals: roots.slice(0, rank(found) < 2 ? index : index + 1) };
      }
      if (found.folder === name) byFolder ??= { ...found, root, rivals: roots };
    }
  }
  return byFolder ?? findInPlugin(roots, name, isDisabled);
}

function findInPlugin(roots: readonly Root[], qualified: string, isDisabled: IsDisabled): Match | undefined {
  const [, plugin, name] = /^([^:]+):(.+)$/.exec(qualified) ?? [];
  if (name === undefined) return undefined;
  for (const root of roots) {
    for (const found of Array.from(walkSkills(root.path), named).sort((a, b) => rank(a) - rank(b))) {
      if (found.name !== name || isDisabled(found, root) || pluginOf(found, root)?.name !== plugin) continue;
      const hasOwnName = findSkill(roots, name, isDisabled)?.dir === found.dir;
      return { ...found, name: hasOwnName ? name : qualified, root, rivals: roots };
    }
  }
  return undefined;
}

import { existsSync } from "node:fs";
import { isFolder } from "../files/host-paths.ts";
import { isSkillFile } from "../files/skill-layout.ts";
import { named } from "../skills/discover.ts";
import { pluginAround } from "../skills/plugins.ts";
import { createRegistry, type SkillLocation } from "../skills/registry.ts";
import { skillAt, skillsUnder } from "../skills/walk.ts";
import { registryOptions, type SkillFlags } from "./options.ts";

export interface Target extends SkillLocation {
  /** The path that the user gave, unless that was a name. */
  path?: string;
}

/** The skills that an author means: by a path to one or to a folder of them, or else by name. */
export function findTargets(word: string, flags: SkillFlags): Target[] {
  const isPath = /[/\\]|^\.\.?$/.test(word) || isSkillFile(word) || (!flags.skillDir && skillAt(word));
  if (!isPath) {
    const registry = createRegistry(registryOptions(flags));
    if (registry.locate(word) || !existsSync(word)) return [{ name: word, dir: registry.get(word).dir }];
  }
  return skillsUnder(word)
    .map(named)
    .filter(({ name, folder }) => !flags.disable?.includes(name) && !flags.disable?.includes(folder))
    .map((found) => ({
      name: found.name,
      dir: found.dir,
      plugin: pluginAround(found),
      path: isFolder(word) ? word : found.dir,
    }));
}

/** Keeps a skill that the policy refuses, or whose pin does not match, from being shown to a model. */

import { DiskSource } from "../files/disk.ts";
import * as skills from "../skills/registry.ts";
import { loadPolicy } from "./file.ts";
import { FolderDigests } from "./folder-digest.ts";
import { diskFolders } from "./folders.ts";
import { createGrants, type Grants } from "./grants.ts";
import { checkPin } from "./pins.ts";
import type { Policy } from "./types.ts";

export interface RegistryOptions extends skills.RegistryOptions {
  /** A policy, or the path of its file. Skills that it does not allow are left out. */
  policy?: Policy | string;
}

export function createRegistry(options: RegistryOptions = {}): skills.SkillRegistry {
  const registry = skills.createRegistry(options);
  if (options.policy === undefined) return registry;
  const { policy, folder } = loadPolicy(options.policy);
  return underPolicy(registry, createGrants(policy, [], diskFolders(registry.foldersNamed, folder)));
}

export function underPolicy(
  registry: skills.SkillRegistry,
  grants: Grants,
  digests = new FolderDigests(),
): skills.SkillRegistry {
  /** Why the skill is not allowed. */
  function objection({ name, dir, plugin }: skills.SkillLocation): Error | undefined {
    try {
      const grant = grants.grantsFor({ name, root: dir, source: new DiskSource(dir), plugin });
      if (grant.digests.length > 0) checkPin(name, grant, digests.scan({ dir, plugin }));
      return undefined;
    } catch (error) {
      return error as Error;
    }
  }

  const guarded: skills.SkillRegistry = {
    ...registry,
    locate(name) {
      const found = registry.locate(name);
      return found && !objection(found) ? found : undefined;
    },
    get(name) {
      // Even the error of a broken SKILL.md would quote it.
      const found = registry.locate(name);
      const error = found && objection(found);
      if (error) throw error;
      if (!found) throw new Error(`There is no skill "${name}".${skills.suggest(name, guarded.names())}`);
      return registry.get(name);
    },
    discover() {
      const all = registry.discover();
      const diagnostics = [...all.diagnostics];
      const allowed = all.skills.filter((skill) => {
        const error = objection(skill);
        if (error) diagnostics.push({ severity: "warning", file: skill.file, message: error.message });
        return !error;
      });
      return { ...all, skills: allowed, diagnostics };
    },
    names: () =>
      guarded
        .discover()
        .skills.map(({ name }) => name)
        .sort(),
  };
  return guarded;
}

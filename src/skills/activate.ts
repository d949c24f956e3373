import { pluginPath, skillPath } from "../contract/job.ts";
import { type Activation, type ActivationOptions, renderActivation } from "./activation.ts";
import { listResources } from "./files.ts";
import { projectFolder } from "./roots.ts";
import type { Skill } from "./types.ts";

/** Everything that a host adds to the conversation when a skill starts. */
export function activateSkill(skill: Skill, options: ActivationOptions = {}): Activation {
  const { baseDir = skill.dir, projectDir = projectFolder(), pluginDir = skill.plugin?.dir } = options;
  return renderActivation(skill, listResources(skill.dir), { ...options, baseDir, projectDir, pluginDir });
}

/** The folders as a script in the sandbox sees them, for a model whose tools work there. */
export function sandboxFolders({ name, plugin }: Skill): ActivationOptions & { baseDir: string } {
  return { baseDir: skillPath(name), projectDir: "/work", pluginDir: plugin && pluginPath(plugin.name) };
}

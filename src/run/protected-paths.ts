/** The places of the host that decide what a runner runs and grants. */

import { pathInside, realPath } from "../files/host-paths.ts";
import type { Protected } from "../files/protected.ts";
import { eachInSlices } from "../files/slices.ts";
import { defaultPackagesDir } from "../packages/folder.ts";
import { cacheDir, packagePath } from "../paths.ts";
import { pluginOf } from "../skills/discover.ts";
import { pluginsHome } from "../skills/plugins.ts";
import { configFolder, searchRoots } from "../skills/roots.ts";
import { walkSkills } from "../skills/walk.ts";
import type { RunnerOptions } from "./create.ts";

export interface ProtectedOptions extends RunnerOptions {
  /** The file of `--log`. */
  log?: string;
}

/** All that decides what a runner with these options runs and grants, for a saver that writes in `folder`. */
export async function protectedPaths(options: ProtectedOptions, folder: string): Promise<Protected[]> {
  const given: [path: string | undefined, what: string][] = [
    [packagePath("dist"), "skillcell itself"],
    [pluginsHome(configFolder()), "Claude Code's plugins"],
    [packagePath("pyodide-cache"), "skillcell's cache"],
    [cacheDir(), "skillcell's cache"],
    [options.packages, "the package folder"],
    [defaultPackagesDir(), "the package folder"],
    [typeof options.policy === "string" ? options.policy : undefined, "the policy"],
    [options.log === "-" ? undefined : options.log, "the log"],
  ];
  const found: Protected[] = given.flatMap(([path, what]) => (path ? { path: realPath(path), what } : []));
  for (const root of searchRoots(options.skillDirs)) {
    const path = realPath(root.path);
    // A project that holds skills somewhere can be named as a whole. Files may be saved in it, but no new skill.
    const only = root.scope === "custom" && pathInside(path, folder) !== undefined ? "skill.md" : undefined;
    found.push({ path, what: "a folder of skills", only });
    await eachInSlices(walkSkills(root.path), (skill) => {
      const { dir } = skill;
      const plugin = pluginOf(skill, root)?.dir;
      if (plugin && !found.some((other) => other.path === plugin && !other.only))
        found.push({ path: plugin, what: "a plugin" });
      if (only || pathInside(path, dir) === undefined) found.push({ path: dir, what: "a skill" });
    });
  }
  return found;
}

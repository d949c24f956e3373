/** Where no saver writes: what a script put there would be trusted, or run, outside the sandbox. */

import { defaultPackagesDir } from "../packages/folder.ts";
import { cacheDir, packagePath } from "../paths.ts";
import type { RunnerOptions } from "../run/create.ts";
import { pluginOf } from "../skills/discover.ts";
import { pluginsHome } from "../skills/plugins.ts";
import { configFolder, searchRoots } from "../skills/roots.ts";
import { walkSkills } from "../skills/walk.ts";
import { pathInside, realPath } from "./host-paths.ts";
import { TOOLING_FOLDERS } from "./skill-layout.ts";
import { eachInSlices } from "./slices.ts";

export interface Protected {
  /** The real path of a file or a folder, which need not exist. */
  path: string;
  /** Finishes "it belongs to ...". */
  what: string;
  /** Set where only files of this name, in lower case, are kept out. */
  only?: string;
}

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

/** Hidden, but no program takes orders from them. `.rels` is part of every unpacked Office document. */
const HARMLESS = /^\.(?:rels|gitkeep|keep|nojekyll|ds_store)$/;

/** What agents, test runners, package managers, build tools and interpreters pick up without being told to. */
const PICKED_UP = new RegExp(
  `^(?:${[
    "(?:agents?|claude|gemini|qwen|warp|crush)(?:\\.(?:local|override))?\\.md|copilot-instructions\\.md|opencode\\.jsonc?",
    "(?:conftest|setup|noxfile|sitecustomize|usercustomize)\\.py|pyproject\\.toml|setup\\.cfg|(?:tox|pytest|mypy)\\.ini",
    "(?:uv|pytest|mise|bunfig|cargo|rust-toolchain)\\.toml|pipfile|pyvenv\\.cfg|requirements[\\w.-]*\\.txt|site-packages",
    "(?:package|package-lock|npm-shrinkwrap|deno|composer)\\.jsonc?|pnpm-(?:workspace|lock)\\.yaml|(?:yarn|uv|bun)\\.lock",
    "[^.]+\\.config\\.[cm]?[jt]s|(?:gulp|grunt)file\\.[cm]?js|binding\\.gyp|lefthook\\.ya?ml|.*\\.code-workspace",
    "(?:gnu)?makefile|(?:just|rake|gem|vagrant|jenkins|docker)file|(?:taskfile|(?:docker-)?compose(?:\\.override)?)\\.ya?ml",
    "cmakelists\\.txt|build\\.rs|go\\.(?:mod|work)|pom\\.xml|(?:build|settings)\\.gradle(?:\\.kts)?|gradlew|mvnw",
  ].join("|")})$`,
);

/** Whether other programs take code or settings from a file or folder of this name, which is in lower case. */
export const isPickedUp = (name: string): boolean =>
  name.startsWith(".") ? !HARMLESS.test(name) : TOOLING_FOLDERS.has(name) || PICKED_UP.test(name);

import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isFolder } from "../files/host-paths.ts";
import { homeFolder, packagePath } from "../paths.ts";
import { installedPlugins } from "./plugins.ts";
import type { Plugin, Scope } from "./types.ts";

/** A folder in which to search. A default one need not exist yet. */
export interface Root {
  path: string;
  scope: Scope;
  /** Set when the folder belongs to an installed plugin. */
  plugin?: Plugin;
}

export const configFolder = (): string => resolve(process.env.CLAUDE_CONFIG_DIR || join(homeFolder(), ".claude"));

/** Claude Code names the project to the servers and hooks that it starts, which may start in another folder. */
export const projectFolder = (): string => resolve(process.env.CLAUDE_PROJECT_DIR || process.cwd());

/** From `start` up to the repository's root. Outside a repository only `start`: /tmp/.claude is anyone's to write. */
function projectFolders(start: string): string[] {
  const folders: string[] = [];
  for (let folder = start; !folders.includes(folder); folder = dirname(folder)) {
    folders.push(folder);
    if (existsSync(join(folder, ".git"))) return folders;
  }
  return [start];
}

function defaultRoots(): Root[] {
  const home = (folder: string): string => join(homeFolder(), folder);
  const moved = process.env.CLAUDE_CONFIG_DIR;
  const config = configFolder();
  const user = [...(moved ? [] : [home(".config/claude")]), config, home(".agents")].map((at) => join(at, "skills"));
  const projects = projectFolders(projectFolder());
  const project = projects
    .flatMap((folder) => [join(folder, ".claude", "skills"), join(folder, ".agents", "skills")])
    .filter((path) => !user.includes(path));
  return [
    ...user.map((path): Root => ({ path, scope: "user" })),
    ...project.map((path): Root => ({ path, scope: "project" })),
    ...installedPlugins(config, projects).flatMap(({ plugin, folders }) =>
      folders.map((path): Root => ({ path, scope: "plugin", plugin })),
    ),
    { path: resolve(packagePath("skills")), scope: "bundled" },
  ];
}

/** The folders to search, highest precedence first. */
export function searchRoots(skillDirs: readonly string[] | undefined): Root[] {
  if (!skillDirs) return defaultRoots();
  return skillDirs.map((entry) => {
    const path = resolve(entry);
    if (isFolder(path)) return { path, scope: "custom" };
    throw new Error(`The skill folder "${entry}" ${existsSync(path) ? "is a file, not a folder" : "does not exist"}.`);
  });
}

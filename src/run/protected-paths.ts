/** The places of the host that decide what a runner runs and grants. */

import { readdirSync } from "node:fs";
import { dirname, join, parse, resolve } from "node:path";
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

/** The files and folders of a front end, which no workspace may read or write. */
export interface ServerPaths {
  /** The folder in which a server keeps its sessions, for restarts and replicas. */
  stateDir?: string;
  /** Other files and folders, such as a log or a list of logins. */
  privatePaths?: readonly string[];
}

export interface ProtectedOptions extends RunnerOptions, ServerPaths {
  /** The file of `--log`. */
  log?: string;
}

type Given = [path: string | undefined, what: string];

const resolveAll = (given: Given[]): Protected[] =>
  given.flatMap(([path, what]) => (path ? { path: realPath(path), what } : []));

const ROTATED = /^[._-](?:\d[\w:.-]*|old|bak|gz|xz|bz2|zst|zip)$/i;
const DATED = /^[._-]\d[\dT:._-]*/;

/** What rotation has made of a file, beside it: `log.jsonl.1`, `log.jsonl-20260302.gz` or `log-2026-03-02.jsonl`. */
function rotatedCopies(path: string): string[] {
  const { name: stem, ext } = parse(path);
  const isCopy = (name: string): boolean => {
    if (!name.startsWith(stem)) return false;
    const rest = name.slice(stem.length);
    const undated = rest.replace(DATED, (date) => (date.endsWith(".") ? "." : ""));
    const isMarked = (text: string): boolean => text.startsWith(ext) && ROTATED.test(text.slice(ext.length));
    return isMarked(rest) || (undated !== rest && (undated === ext || isMarked(undated)));
  };
  try {
    return readdirSync(dirname(path)).flatMap((name) => (isCopy(name) ? join(dirname(path), name) : []));
  } catch {
    return [];
  }
}

/** The protected places that a model may not even read. */
export const hiddenPaths = ({ policy, log, stateDir, privatePaths = [] }: ProtectedOptions): Protected[] =>
  resolveAll([
    [typeof policy === "string" ? policy : undefined, "the policy"],
    // That leads to a file if stderr is redirected to one.
    [log === "-" ? "/dev/stderr" : log, "the log"],
    [stateDir, "the state folder"],
    ...privatePaths.map((path): Given => [path, "the server's own files"]),
    ...[...(log && log !== "-" ? [log] : []), ...privatePaths]
      .flatMap((path) => [...new Set([resolve(path), realPath(path)])].flatMap(rotatedCopies))
      .map((path): Given => [path, "the server's own files"]),
  ]);

/** All that decides what a runner with these options runs and grants, for a saver that writes in `folder`. */
export async function protectedPaths(options: ProtectedOptions, folder: string): Promise<Protected[]> {
  const given: Given[] = [
    [packagePath("dist"), "skillcell itself"],
    [pluginsHome(configFolder()), "Claude Code's plugins"],
    [packagePath("pyodide-cache"), "skillcell's cache"],
    [cacheDir(), "skillcell's cache"],
    [options.packages, "the package folder"],
    [defaultPackagesDir(), "the package folder"],
  ];
  const found = [...resolveAll(given), ...hiddenPaths(options)];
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

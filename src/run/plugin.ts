/** The plugin of a skill, as a run sees it: `${CLAUDE_PLUGIN_ROOT}`. */

import { describe } from "../contract/describe.ts";
import type { EntryPoint, Job } from "../contract/job.ts";
import { languageOf } from "../contract/languages.ts";
import { invalid, Refusal } from "../contract/refusal.ts";
import { insidePath } from "../files/paths.ts";
import { isSkillFile, RESOURCE_FOLDERS } from "../files/skill-layout.ts";
import { findIn, type Source } from "../files/source.ts";
import { refuseInstalled } from "./script.ts";

export interface FoundPlugin {
  name: string;
  /** Where it is mounted. */
  at: string;
  /** The real path of its folder. */
  dir: string;
  /** Without hidden files. */
  source: Source;
  /** The skill's folder, relative to the plugin's. Absent if a link led to a skill elsewhere. */
  skillAt?: string;
}

const VARIABLE = /^(?:\$\{CLAUDE_PLUGIN_ROOT\}|\$CLAUDE_PLUGIN_ROOT)(?=\/)/;

/** The path in a plugin that a word names, by the variable or by the mount. */
export function pathInPlugin(word: string, at: string): string | undefined {
  const path = word.replace(VARIABLE, () => at);
  return path.startsWith(`${at}/`) ? path.slice(at.length + 1) : undefined;
}

/** The entry for a `script` that names a file of the plugin. Throws a `Refusal`. */
export function pluginEntry({ at, source, skillAt }: FoundPlugin, script: string): EntryPoint | undefined {
  const written = pathInPlugin(script, at);
  if (written === undefined) return undefined;
  const inside = insidePath(written);
  const found = inside === undefined ? undefined : findIn(source, inside);
  if (found?.kind !== "file") throw new Refusal("not_found", `The plugin has no script ${describe(script)}.`);
  if (!languageOf(found.path)) invalid(`${describe(script)} is not a Python, shell or JavaScript script.`);
  refuseInstalled(written);

  // A script runs with the grants of the skill that holds it, and never with those of a neighbour.
  const names = found.path.split("/");
  const folders = names.map((_, depth) => names.slice(0, depth).join("/"));
  const holders = folders.filter((folder) => [...source.list(folder).keys()].some(isSkillFile));
  const holder = holders.findLast((folder) => !folder.split("/").some((name) => RESOURCE_FOLDERS.has(name)));
  if (holder !== undefined && holder === skillAt) {
    return { kind: "script", path: found.path.slice(holder === "" ? 0 : holder.length + 1) };
  }
  if (holder) invalid(`${describe(script)} belongs to the skill in ${at}/${holder}. Run it as that skill's script.`);
  return { kind: "script", path: found.path, inPlugin: at };
}

/** `refused` are the folders of its skills that the policy does not allow. */
export function addPlugin(job: Job, { at, dir }: FoundPlugin, refused: string[] = []): void {
  job.mounts = {
    ...job.mounts,
    [at]: { kind: "disk", root: dir, publicOnly: true, visibleOnly: true, without: refused },
  };
  job.env = { ...job.env, CLAUDE_PLUGIN_ROOT: at };
}

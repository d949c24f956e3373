/** Claude Code's plugins: which are installed and enabled, where their skills are, and which plugin holds a skill. */

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isMap } from "../contract/is-map.ts";
import { isFolder, pathInside } from "../files/host-paths.ts";
import { isSafeSegment } from "./fields.ts";
import type { Plugin } from "./types.ts";
import type { SkillFolder } from "./walk.ts";

type Json = Record<string, unknown>;

const MANIFEST = join(".claude-plugin", "plugin.json");

export const pluginsHome = (configDir: string): string =>
  process.env.CLAUDE_CODE_PLUGIN_CACHE_DIR || join(configDir, "plugins");

const asMap = (value: unknown): Json => (isMap(value) ? value : {});
const asList = (value: unknown): unknown[] => [value ?? []].flat();

/** These files belong to another program, so one that is missing or broken must not stop a run. */
function readJson(...path: string[]): Json {
  const file = join(...path);
  try {
    return existsSync(file) ? asMap(JSON.parse(new TextDecoder().decode(readFileSync(file)))) : {};
  } catch {
    return {};
  }
}

/** The folders of a plugin that hold its skills. None lies outside it. */
function skillFolders({ name, dir }: Plugin, manifest: Json): string[] {
  // A marketplace that is its own plugins' source divides its skills among them.
  const entries = asList(readJson(dir, ".claude-plugin", "marketplace.json").plugins).map(asMap);
  const share = asList(entries.find((entry) => entry.name === name)?.skills);
  const listed = [...(share.length > 0 ? share : ["skills"]), ...asList(manifest.skills)];
  const folders = listed.flatMap((path) => (typeof path === "string" ? resolve(dir, path) : [])).filter(isFolder);
  if (folders.length === 0 && existsSync(join(dir, "SKILL.md"))) return [dir];
  return [...new Set(folders)].filter((folder) => pathInside(dir, realpathSync.native(folder)) !== undefined);
}

/**
 * The enabled plugins, from Claude Code's own list: its cache also keeps old and removed versions.
 * `projects` is the working directory and its parents, nearest first.
 */
export function installedPlugins(configDir: string, projects: string[]): { plugin: Plugin; folders: string[] }[] {
  const installed = Object.entries(asMap(readJson(pluginsHome(configDir), "installed_plugins.json").plugins));
  if (installed.length === 0) return [];
  const settings = projects
    .flatMap((folder) => ["settings.local.json", "settings.json"].map((file) => join(folder, ".claude", file)))
    .concat(join(configDir, "settings.json"))
    .map((file) => asMap(readJson(file).enabledPlugins));

  return installed.flatMap(([id, value]) => {
    const installs = asList(value).map(asMap);
    const install =
      installs.find(({ projectPath }) => projects.includes(projectPath as string)) ??
      installs.find(({ projectPath }) => projectPath === undefined);
    const [name = ""] = id.split("@");
    const path = install?.installPath;
    if (typeof path !== "string" || !isFolder(path) || !isSafeSegment(name)) return [];
    const plugin = { name, dir: realpathSync.native(path) };
    const manifest = readJson(path, MANIFEST);
    const enabled = settings.find((choices) => id in choices)?.[id] ?? manifest.defaultEnabled;
    return enabled === false ? [] : { plugin, folders: skillFolders(plugin, manifest) };
  });
}

/**
 * The plugin whose manifest is nearest above a skill. Its scripts can read that folder, so the search stops at the
 * folder in which the user had skills looked for.
 */
export function pluginAround({ file, dir, depth }: SkillFolder): Plugin | undefined {
  for (let folder = dirname(file), left = depth; left >= 0; folder = dirname(folder), left--) {
    if (!existsSync(join(folder, MANIFEST))) continue;
    const real = realpathSync.native(folder);
    if (pathInside(real, dir) === undefined) return undefined;
    const { name } = readJson(folder, MANIFEST);
    return { name: typeof name === "string" && isSafeSegment(name) ? name : basename(real), dir: real };
  }
  return undefined;
}

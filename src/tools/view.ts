import { setImmediate } from "node:timers/promises";
import { pluginPath, skillPath } from "../contract/job.ts";
import type { Limits } from "../contract/limits.ts";
import { DiskSource } from "../files/disk.ts";
import { isAtOrBelow, PLUGIN_DATA, resolvePath, TMP, WORK } from "../files/paths.ts";
import { isPrivate, withoutPrivate } from "../files/private.ts";
import { findIn, LINK_LEADS_OUT, type Source } from "../files/source.ts";
import { Workspace } from "../files/workspace.ts";
import { isHiddenInPlugin, listSkillFiles, readPluginFile, readSkillFile } from "../skills/files.ts";
import type { Skill } from "../skills/types.ts";

export interface Mount {
  /** What the runner knows the skill by. */
  skill: string;
  /** `/skills/<name>`, or for the skill's plugin `/plugins/<name>`. */
  baseDir: string;
  dir: string;
  isPlugin?: boolean;
  /** Where the skill's plugin is mounted, if it has one. */
  pluginDir?: string;
  /** What `$CLAUDE_PLUGIN_DATA` is for the skill. */
  dataDir?: string;
}

/** The skills of one plugin share a folder. */
export const dataDirOf = ({ name, plugin }: Skill): string => `${PLUGIN_DATA}/${plugin?.name ?? name}`;

const hiding = ({ isPlugin }: Mount): typeof isPrivate => (isPlugin ? isHiddenInPlugin : isPrivate);

const DATA_FOLDER = /^\.(?:config|cache|local|plugin-data)$/;
const NEWLINE = 10;
const PIECE_BYTES = 512 * 1024;

/** What the tools of a session see: `/work`, `/tmp`, and each skill that was activated at `/skills/<name>`. */
export class FileView {
  readonly workspace: Workspace;
  readonly #mounts = new Map<string, Mount & { source: Source }>();
  /** The skill that was activated last. */
  current: Mount | undefined;
  /** Whether a rule forbids reading a path. Absent while there is no such rule. */
  forbids: ((path: string) => boolean) | undefined;

  /** The home folder of every command. */
  home: string = WORK;

  constructor(limits: Limits, workspace: Workspace = new Workspace(limits)) {
    this.workspace = workspace;
  }

  /** The skills and plugins that are in view. */
  get mounts(): Mount[] {
    return [...this.#mounts.values()];
  }

  /** The variables that tell a command where its folders are. */
  variables(skill: Mount | undefined = this.current): Record<string, string> {
    const { pluginDir, dataDir } = skill ?? {};
    return {
      ...(this.home !== WORK && { HOME: this.home }),
      ...(pluginDir && { CLAUDE_PLUGIN_ROOT: pluginDir }),
      ...(dataDir && this.kindOf(dataDir) === "folder" && { CLAUDE_PLUGIN_DATA: dataDir }),
    };
  }

  /** Makes the folders that those name. A skill outside a plugin gets one for its data only if a line asks for it. */
  makeFolders(line: string): void {
    const isAsked = line.includes("CLAUDE_PLUGIN_DATA") || line.includes(PLUGIN_DATA);
    const data = this.mounts.flatMap(({ pluginDir, dataDir }) => (dataDir && (pluginDir || isAsked) ? dataDir : []));
    const missing = [this.home, ...data].filter((folder) => !this.kindOf(folder));
    try {
      this.workspace.update(Object.fromEntries(missing.map((folder) => [`${folder}/`, ""])));
    } catch {
      // The workspace is full, or has something in their way. The line may be the one that mends that.
    }
  }

  /** Shows a skill and its plugin, and makes it the current one. `name` is what the runner knows it by. */
  mountSkill(name: string, skill: Skill): void {
    const { plugin } = skill;
    const shared = { skill: name, pluginDir: plugin && pluginPath(plugin.name), dataDir: dataDirOf(skill) };
    this.#mount({ ...shared, baseDir: skillPath(skill.name), dir: skill.dir });
    if (plugin) this.#mount({ ...shared, baseDir: pluginPath(plugin.name), dir: plugin.dir, isPlugin: true });
  }

  #mount(mount: Mount): void {
    this.#mounts.set(mount.baseDir, { ...mount, source: withoutPrivate(new DiskSource(mount.dir), hiding(mount)) });
    if (!mount.isPlugin) this.current = mount;
  }

  retain(keep: (mount: Mount) => boolean): void {
    for (const [baseDir, mount] of this.#mounts) if (!keep(mount)) this.#mounts.delete(baseDir);
    if (this.current && !this.#mounts.has(this.current.baseDir)) this.current = undefined;
  }

  /** The skill that holds an absolute path, and the path within it. */
  inSkill(path: string): { mount: Mount & { source: Source }; relative: string } | undefined {
    const mount = this.#mounts.get(path.split("/", 3).join("/"));
    return mount && { mount, relative: path.slice(mount.baseDir.length + 1) };
  }

  /** The skill at `/skills/<name>` as its own scripts see it, private files included. */
  wholeSkillAt(baseDir: string): Source | undefined {
    const mount = this.#mounts.get(baseDir);
    return mount && new DiskSource(mount.dir);
  }

  /** Skills also name their files by where they were installed: `~/.claude/skills/<name>/scripts/x.py`. */
  installed(path: string): string | undefined {
    if (this.inSkill(resolvePath(path))?.mount.isPlugin) return undefined;
    const segments = resolvePath(path).split("/");
    const named = segments.findIndex((segment) => this.#mounts.has(`/skills/${segment}`));
    // A skill's settings and data are in folders that bear its name too.
    if (segments[named - 1] !== "skills" && segments.slice(0, named).some((name) => DATA_FOLDER.test(name)))
      return undefined;
    // A path that starts in a skill means what it says, as it did to the permission check.
    const literal = named < 0 || (named > 0 && segments[0] && this.kindOf(`${this.current?.baseDir}/${segments[0]}`));
    return literal || (segments[0] === "" && this.inSkill(segments.join("/")))
      ? undefined
      : `/skills/${segments.slice(named).join("/")}`;
  }

  /** What is at an absolute, resolved path. */
  kindOf(written: string): "file" | "folder" | undefined {
    const path = this.workspace.follow(written);
    if (path === "/" || path === "/skills") return "folder";
    const found = this.inSkill(path);
    return found
      ? unlessUnreadable(() => findIn(found.mount.source, found.relative)?.kind)
      : this.workspace.kindOf(path);
  }

  /** The names in the folder at an absolute, resolved path. */
  names(written: string): string[] {
    const folder = this.workspace.follow(written);
    const { mount, relative = "" } = this.inSkill(folder) ?? {};
    if (folder === "/skills") {
      return [...this.#mounts.values()].flatMap(({ baseDir, isPlugin }) =>
        isPlugin ? [] : baseDir.slice("/skills/".length),
      );
    }
    if (!mount) return folder === "/" ? ["skills", "tmp", "work"] : this.workspace.names(folder);
    const listed = unlessUnreadable(() => {
      const found = findIn(mount.source, relative);
      return found?.kind === "folder" ? [...mount.source.list(found.path).keys()] : [];
    });
    return listed ?? [];
  }

  /** A search of a folder passes over the files that a rule forbids to read, and over the links to them. */
  mayRead(path: string): boolean {
    return !this.forbids?.(path) && !this.forbids?.(this.workspace.follow(path));
  }

  isWritable(path: string): boolean {
    return path.startsWith(`${WORK}/`) || path.startsWith(`${TMP}/`);
  }

  /** Makes a path absolute. Skills name their files by relative paths, so one not in the workspace may be theirs. */
  locate(path: string, cwd = WORK): string {
    const here = resolvePath(path, cwd);
    if (!this.current || path.startsWith("/") || this.kindOf(here)) return here;
    const inSkill = resolvePath(path, this.current.baseDir);
    return this.kindOf(inSkill) ? inSkill : here;
  }

  /** The absolute paths of the files at or below an absolute path, sorted. */
  filesAt(path: string): string[] {
    const real = this.workspace.follow(path);
    return this.#filesAt(real)
      .map((file) => path + file.slice(real.length))
      .filter((file) => this.mayRead(file))
      .sort();
  }

  /** The files that a rule forbids to read, however many a skill has. */
  unreadable(): string[] {
    return this.forbids ? this.#filesAt("/", Number.POSITIVE_INFINITY).filter((file) => this.forbids?.(file)) : [];
  }

  /** As ripgrep does, it enters no link to a folder. */
  #filesAt(path: string, mostOfSkill?: number): string[] {
    const { files, tmpFiles, links } = this.workspace;
    const overlaps = (folder: string): boolean => isAtOrBelow(path, folder) || isAtOrBelow(folder, path);
    const under = (folder: string, list: () => Iterable<string>): string[] =>
      overlaps(folder) ? Array.from(list(), (file) => `${folder}/${file}`) : [];
    const all = [
      ...under(WORK, () => files.keys()),
      ...under(TMP, () => tmpFiles.keys()),
      ...[...links.keys()].filter((link) => this.kindOf(link) === "file"),
      ...[...this.#mounts.values()].flatMap((mount) =>
        under(mount.baseDir, () =>
          listSkillFiles(mount.dir, mostOfSkill).filter((file) => !file.split("/").some(hiding(mount))),
        ),
      ),
    ];
    return all.filter((file) => !file.endsWith("/") && isAtOrBelow(file, path));
  }

  /** Reads the file at an absolute path. */
  read(written: string): Uint8Array {
    const path = this.workspace.follow(written);
    const found = this.inSkill(path);
    if (found) return (found.mount.isPlugin ? readPluginFile : readSkillFile)(found.mount.dir, found.relative);
    const content = this.workspace.read(path);
    if (content) return content;
    if (this.kindOf(path)) throw new Error(`${path} is a folder. List it with Glob.`);
    throw new Error(`There is no file ${path}. ${this.describe()}`);
  }

  /** A sentence, where there is more to say of a path than that nothing is there. */
  whyAbsent(path: string): string | undefined {
    const { mount, relative = "" } = this.inSkill(path) ?? {};
    const hidden = mount && unlessUnreadable(() => new DiskSource(mount.dir).hides(relative));
    return hidden === "link" ? LINK_LEADS_OUT : undefined;
  }

  describe(): string {
    return `The folders in reach are: ${[WORK, TMP, ...this.#mounts.keys()].join(", ")}.`;
  }
}

function unlessUnreadable<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** How a path is shown to the model: relative where it is in the workspace. */
export function display(path: string): string {
  return path.startsWith(`${WORK}/`) ? path.slice(WORK.length + 1) : path;
}

/** The lines of a text file, or at least its first `wanted`. Absent for a binary file. */
export async function toLines(bytes: Uint8Array, wanted = Number.POSITIVE_INFINITY): Promise<string[] | undefined> {
  if (bytes.subarray(0, 8192).includes(0)) return undefined;
  const decoder = new TextDecoder();
  const lines: string[] = [];
  for (let start = 0; start < bytes.length && lines.length < wanted; ) {
    // A large file is cut up a piece at a time, so that the event loop keeps turning.
    if (start > 0) await setImmediate();
    const end = bytes.indexOf(NEWLINE, start + PIECE_BYTES) + 1 || bytes.length;
    for (const line of decoder.decode(bytes.subarray(start, end)).split(/\r?\n/)) lines.push(line);
    if (bytes[end - 1] === NEWLINE) lines.pop();
    start = end;
  }
  return lines;
}

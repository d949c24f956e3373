import { defaultLimits, type Limits } from "../contract/limits.ts";
import type { FileInfo, FileValue, RunRequest, RunResult } from "../contract/types.ts";

import { insidePath, isAtOrBelow, isText, resolvePath, TMP, WORK } from "./paths.ts";
import { sharedCopy } from "./shared-copy.ts";
import { type Changes, changesOf, type Edits, yieldToEdits } from "./step.ts";
import { clampTime, ObservedTime } from "./times.ts";
import { FileTree, type Link, type TreeEntry, type Undo } from "./tree.ts";

const MAX_PATH = 1024;
/** As on Linux, a path that takes more links than this leads nowhere. */
const MAX_HOPS = 40;
/** So that a full workspace can still run `rm`. */
const COMMAND_ROOM = 4096;

/** A run's clock may get this far ahead of the real one. A time beyond that is taken for one that the script chose. */
const CLOCK_LEAD_MS = 10_000;

export type { Changes };

/** A file without a mode keeps the one that it has, and one without a time is dated now. */
export type WorkspaceFile = FileValue;

export interface Step {
  result: RunResult;
  /** What the caller should know about the changes that were kept. */
  notes: string[];
  /** Why none of the changes of a run that finished were kept. */
  failure?: string;
}

function checked(path: string, file: WorkspaceFile): Exclude<WorkspaceFile, string | Uint8Array> {
  const isContent = (value: unknown): value is string | Uint8Array =>
    typeof value === "string" || value instanceof Uint8Array;
  if (isContent(file)) return { data: file };
  const { link } = (file ?? {}) as Partial<Link>;
  if (link && isText(link) && link.length < 4096 && !path.endsWith("/")) return { link };
  const { data, mode = 0, mtime = new Date(0) } = (file ?? {}) as Partial<FileInfo> & { data?: unknown };
  const isTime = mtime instanceof Date && clampTime(mtime.getTime()) === mtime.getTime();
  if (isContent(data) && Number.isInteger(mode) && mode >= 0 && isTime) return file;
  throw new TypeError(
    `${JSON.stringify(path)} must be text, bytes, { link } or { data, mode, mtime }, with a whole number and a Date from 1970 to 2261.`,
  );
}

/** Whether a workspace can have a file at this path of `/work` or `/tmp`. A cell can make more than that. */
export const fitsWorkspace = (top: string, relative: string): boolean =>
  top.length + relative.length < MAX_PATH && !relative.includes("\\") && insidePath(relative) === relative;

/** Files that last from run to run, in memory. Scripts see them as `/work` and `/tmp`. */
export class Workspace {
  readonly #work = new FileTree(() => this.#now());
  readonly #tmp = new FileTree(() => this.#now());
  readonly #limits: Limits;
  /** For each step that is running, what has been edited since it began. */
  readonly #running = new Set<Edits>();
  /** Counts the changes. */
  #version = 0;
  /** The time of the last change. */
  #latestMs = 0;
  /** How far its clock has been put forward. */
  #skippedMs = 0;

  /** `limits` are those of the runner that it is for. */
  constructor(limits: Limits = defaultLimits) {
    this.#limits = limits;
  }

  /** By relative path. A path that ends in `/` is an empty folder. */
  get files(): ReadonlyMap<string, Uint8Array> {
    return this.#work.files;
  }

  /** The same, for `/tmp`. */
  get tmpFiles(): ReadonlyMap<string, Uint8Array> {
    return this.#tmp.files;
  }

  /** The target of each symbolic link, by absolute path. Links are not among `files`, so saving those makes none. */
  get links(): ReadonlyMap<string, string> {
    const under = (top: string, { links }: FileTree): [string, string][] =>
      Array.from(links, ([path, target]) => [`${top}/${path}`, target]);
    return new Map([...under(WORK, this.#work), ...under(TMP, this.#tmp)]);
  }

  /** The mode and time of each file and each folder of `/work`, by relative path. */
  get fileInfo(): ReadonlyMap<string, FileInfo> {
    return this.#work.info;
  }

  /** The same, for `/tmp`. */
  get tmpFileInfo(): ReadonlyMap<string, FileInfo> {
    return this.#tmp.info;
  }

  /** Makes all of the changes or, with an error that says why, none. A relative path starts in `/work`. */
  update(written: Readonly<Record<string, WorkspaceFile>>, deleted: readonly string[] = []): void {
    const whole = (path: string): string => resolvePath(path, WORK) + (path.endsWith("/") ? "/" : "");
    const changes: Required<Changes> = { written: [], deleted: deleted.map(whole), described: [] };
    for (const [path, file] of Object.entries(written)) {
      const value = checked(path, file);
      if ("link" in value) {
        changes.written.push([whole(path), value]);
        continue;
      }
      const { data, ...info } = value;
      changes.written.push([whole(path), sharedCopy(data)]);
      changes.described.push([whole(path), info]);
    }
    this.apply(changes);
  }

  /** What a run gets. A file that has not changed is the same object as before, which the runner does not copy again. */
  get input(): Pick<RunRequest, "files" | "tmpFiles"> {
    return { files: this.#work.input, tmpFiles: this.#tmp.input };
  }

  /**
   * Carries out a run on the files, and keeps all that it changed or none of it. `check` throws for changes that must
   * not be made. The files of a run that did not finish may be half written, so none are kept.
   */
  async step(
    run: (input: Workspace["input"]) => Promise<RunResult>,
    check?: (changes: Changes) => Promise<void>,
  ): Promise<Step> {
    const edits: Edits = new Map();
    this.#running.add(edits);
    try {
      const startMs = this.#now();
      const result = await run(this.input);
      if (result.exitCode === null) return { result, notes: [] };
      const changed = changesOf(result, this.#tmp.all, edits);
      try {
        for (;;) {
          const version = this.#version;
          const { changes, notes } = yieldToEdits(changed, edits, (path) => this.#entry(path));
          await check?.(changes);
          if (version !== this.#version) continue;
          this.#keep(changes, result.replay ? Date.parse(result.replay.now) : startMs);
          return { result, notes };
        }
      } catch (error) {
        return { result, notes: [], failure: (error as Error).message };
      }
    } finally {
      this.#running.delete(edits);
    }
  }

  /** The real time, unless that would not be later than the last change. A run's clock skips ahead when it sleeps. */
  #now(): number {
    return clampTime(Math.max(Date.now() + this.#skippedMs, this.#latestMs + 1));
  }

  /** Puts forward the clock that later runs and changes see, as a pause of this length would. */
  passTime(milliseconds: number): void {
    this.#skippedMs += milliseconds;
  }

  #keep(changes: Changes, startMs: number): void {
    const described = changes.described?.map(([path, info]): [string, Partial<FileInfo>] => {
      const timeMs = info.mtime?.getTime() ?? startMs;
      const isByClock = timeMs >= startMs && timeMs <= Math.max(startMs, Date.now()) + CLOCK_LEAD_MS;
      return [path, isByClock ? { mode: info.mode, mtime: new ObservedTime(timeMs) } : info];
    });
    try {
      this.apply({ ...changes, described });
    } catch (error) {
      throw new Error(`None of the step's changes to files were kept. ${(error as Error).message}`);
    }
  }

  /** As `update`, but it keeps the arrays that it is given. */
  apply({ written, deleted, described = [] }: Changes): void {
    if (written.length + deleted.length + described.length === 0) return;
    for (const edits of this.#running) {
      for (const path of [...written.map(([path]) => path), ...deleted]) {
        if (!edits.has(path)) edits.set(path, this.#entry(path));
      }
    }
    const undo: Undo = [];
    const stamp = { mtimeMs: this.#now(), observed: true };
    let latestMs = stamp.mtimeMs;
    try {
      // A folder goes after what it holds.
      for (const path of deleted.toSorted((a, b) => b.length - a.length))
        this.#find(path)?.tree.delete(this.#key(path), stamp, undo);
      for (const [path, content] of written) {
        const key = this.#key(path);
        this.#find(path)?.tree.set(key, content, stamp, undo);
      }
      for (const [path, { mode, mtime }] of described) {
        if (mode === undefined && !mtime) continue;
        const observed = mtime instanceof ObservedTime;
        if (observed) latestMs = Math.max(latestMs, mtime.getTime());
        const time = mtime && { mtimeMs: mtime.getTime(), observed };
        this.#find(path)?.tree.describe(
          this.#key(path),
          { ...(mode !== undefined && { mode: mode & 0o777 }), ...time },
          undo,
        );
      }
      this.checkSize(this.#work.bytes + this.#tmp.bytes);
      const { fileEntries } = this.#limits;
      const count = this.#work.files.size + this.#tmp.files.size + this.#work.links.size + this.#tmp.links.size;
      if (count > fileEntries) throw new Error(`The workspace would hold ${count} files. The limit is ${fileEntries}.`);
    } catch (error) {
      for (const step of undo.reverse()) step();
      throw error;
    }
    this.#latestMs = latestMs;
    this.#version++;
  }

  /** Throws if it could not hold this many bytes. Every run gets all of it as its input, beside its own code. */
  checkSize(bytes: number): void {
    const most = Math.max(this.#limits.inputBytes - COMMAND_ROOM, this.#limits.inputBytes / 2);
    if (bytes > most) throw new Error(`The workspace would hold ${bytes} bytes. The limit is ${most}.`);
  }

  /** Where an absolute, resolved path leads through the workspace's links. That may be outside it. */
  follow(path: string): string {
    if (this.#work.links.size + this.#tmp.links.size === 0) return path;
    const ahead = path.split("/");
    let at = "/";
    for (let hops = 0, name = ahead.shift(); name !== undefined; name = ahead.shift()) {
      const next = resolvePath(`./${name}`, at);
      const found = this.#find(next);
      const target = found?.tree.links.get(found.relative);
      if (target === undefined) at = next;
      // A loop ends at a link, where there is no file.
      else if (++hops > MAX_HOPS) return next;
      else {
        ahead.unshift(...target.split("/"));
        if (target.startsWith("/")) at = "/";
      }
    }
    return at;
  }

  /** What is at an absolute, resolved path. This method and the next two follow no link. */
  kindOf(path: string): "file" | "folder" | undefined {
    const found = this.#find(path);
    return found?.tree.kindOf(found.relative);
  }

  read(path: string): Uint8Array | undefined {
    const found = this.#find(path);
    return found?.tree.files.get(found.relative);
  }

  names(folder: string): string[] {
    const found = this.#find(folder);
    return found?.tree.names(found.relative) ?? [];
  }

  #entry(path: string): TreeEntry | undefined {
    const found = this.#find(path);
    return found?.tree.all.get(found.relative);
  }

  #find(path: string): { tree: FileTree; relative: string } | undefined {
    if (isAtOrBelow(path, WORK)) return { tree: this.#work, relative: path.slice(WORK.length + 1) };
    return isAtOrBelow(path, TMP) ? { tree: this.#tmp, relative: path.slice(TMP.length + 1) } : undefined;
  }

  #key(path: string): string {
    const relative = this.#find(path)?.relative;
    if (!relative) throw new Error(`Cannot write ${path}: only files under ${WORK} and ${TMP} can change.`);
    if (fitsWorkspace(path.slice(0, -relative.length - 1), relative)) return relative;
    const cause = "the path is too long, or holds \\ or NUL, or starts as a drive of Windows does";
    throw new Error(`Cannot write ${JSON.stringify(path.slice(0, 100))}: ${cause}.`);
  }
}

import type { FileInfo, FileValue } from "../contract/types.ts";
import { ENTRY_BYTES } from "./budget.ts";
import { KEPT, type KeptFiles, newWorkspaceId } from "./kept.ts";
import { type DescribedFile, ObservedTime } from "./times.ts";

const NO_BYTES = new Uint8Array();

export type Link = { link: string };
export type FileEntry = Required<Omit<DescribedFile, "inode" | "unlisted">>;

/** A file, a folder or a symbolic link. It is never changed, only replaced. */
export type TreeEntry = FileEntry | Link;

export const unlessLink = (entry: TreeEntry | undefined): FileEntry | undefined =>
  entry && "data" in entry ? entry : undefined;

/** When something was modified. */
export type Stamp = Pick<FileEntry, "mtimeMs" | "observed">;

/** The steps that take changes back, to be called last first. */
export type Undo = (() => void)[];

/** The folder that holds a path, as `a/b/`, or `""` for the top. */
const parentOf = (path: string): string => path.slice(0, path.lastIndexOf("/", path.length - 2) + 1);

/** Files in memory that last from run to run. A change costs what it changes, however many files there are. */
export class FileTree implements KeptFiles {
  readonly id: number = newWorkspaceId();
  /** By relative path. A path that ends in `/` is a folder that was made empty, and has had only links since. */
  readonly files = new Map<string, Uint8Array>();
  /** The target of each link. */
  readonly links = new Map<string, string>();
  /** Of every file and every folder. */
  readonly info = new Map<string, FileInfo>();
  /** As a request takes them. Every folder is named, so that a result tells which were removed. */
  readonly input: Record<string, FileValue> = Object.create(null);
  /** The same, as a job takes them. */
  readonly all = new Map<string, TreeEntry>();
  /** What `input` counts for against `limits.inputBytes`. */
  bytes = 0;
  readonly now: () => number;
  readonly #children = new Map<string, Set<string>>([["", new Set()]]);

  constructor(now: () => number) {
    this.now = now;
    Object.defineProperty(this.input, KEPT, { value: this });
  }

  /** `path` has no final `/`. */
  kindOf(path: string): "file" | "folder" | undefined {
    return path === "" || this.#children.has(`${path}/`) ? "folder" : this.files.has(path) ? "file" : undefined;
  }

  names(folder: string): string[] {
    const prefix = folder && `${folder}/`;
    return Array.from(this.#children.get(prefix) ?? [], (path) => path.slice(prefix.length).replace(/\/$/, ""));
  }

  /** Writes a file, which keeps the mode that it has, or makes a link or a folder. The folders on the way are made too. */
  set(path: string, content: Uint8Array | Link, stamp: Stamp, undo: Undo): void {
    const missing = [path];
    for (let at = parentOf(path); !this.#children.has(at); at = parentOf(at)) missing.push(at);
    for (const at of missing.reverse()) {
      const isFolder = at.endsWith("/");
      if (isFolder && this.#children.has(at)) continue;
      if (isFolder ? this.all.has(at.slice(0, -1)) : this.#children.has(`${at}/`)) {
        throw new Error(`${at.replace(/\/$/, "")} cannot be a file and a folder.`);
      }
      const before = this.all.get(at);
      const mode = unlessLink(before)?.mode ?? (isFolder ? 0o755 : 0o644);
      const data = isFolder ? NO_BYTES : content;
      this.#put(at, "link" in data ? data : { data, mode, ...stamp }, undo);
      if (!before) this.describe(parentOf(at), stamp, undo);
    }
  }

  /** Changes the mode or the time of what is at a path, if anything is. */
  describe(path: string, change: Partial<Omit<FileEntry, "data">>, undo: Undo): void {
    const before = unlessLink(this.all.get(path));
    if (!before) return;
    undo.push(() => this.#store(path, before));
    this.#store(path, { ...before, ...change });
  }

  /** Removes a file or a link, or a folder if it is empty. */
  delete(path: string, stamp: Stamp, undo: Undo): void {
    if (!this.all.has(path) || this.#children.get(path)?.size) return;
    this.#put(path, undefined, undo);
    this.describe(parentOf(path), stamp, undo);
  }

  #store(path: string, entry: FileEntry): void {
    const { data, mode, mtimeMs, observed } = entry;
    this.all.set(path, entry);
    this.input[path] = { data, mode, mtime: new (observed ? ObservedTime : Date)(mtimeMs) };
    this.info.set(path, { mode, mtime: new Date(mtimeMs) });
  }

  #put(path: string, entry: TreeEntry | undefined, undo: Undo): void {
    const parent = parentOf(path);
    const before = this.all.get(path);
    const [listed, parentListed] = [this.files.has(path), this.files.has(parent)];
    undo.push(() => {
      this.#put(path, before, []);
      if (!listed) this.files.delete(path);
      if (parentListed) this.files.set(parent, NO_BYTES);
    });
    const cost = (one: TreeEntry | undefined): number =>
      one ? ("link" in one ? one.link : one.data).length + path.length + ENTRY_BYTES : 0;
    this.bytes += cost(entry) - cost(before);
    this.links.delete(path);
    if (entry && "link" in entry) {
      for (const index of [this.info, this.files]) index.delete(path);
      this.all.set(path, entry);
      this.input[path] = entry;
      this.links.set(path, entry.link);
      this.#children.get(parent)?.add(path);
    } else if (entry) {
      this.#store(path, entry);
      this.files.set(path, entry.data).delete(parent);
      this.#children.get(parent)?.add(path);
      if (path.endsWith("/")) this.#children.set(path, new Set());
    } else {
      delete this.input[path];
      for (const index of [this.all, this.info, this.files, this.#children]) index.delete(path);
      this.#children.get(parent)?.delete(path);
    }
  }
}

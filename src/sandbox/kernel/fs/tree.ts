import { E, Errno, fail } from "../../../contract/errno.ts";
import type { LimitName } from "../../../contract/job.ts";
import type { Limits } from "../../../contract/limits.ts";
import type { Denial } from "../../../contract/types.ts";
import { Mappings } from "./mappings.ts";
import { File, Folder, Link, type Node, SourceFile } from "./nodes.ts";

const MAX_LINKS = 40;
const NAME_MAX = 255;
const MAX_MISSED = 20;
/** Python looks for source under names such as `<unknown>` as it writes a traceback. */
const NO_FILE = /^(<.*>)?$/;
/** Places where the stdlib and imports look for things as a matter of course. */
const SYSTEM_PATH = /^\/(bin|dev|etc|lib|packages|proc|skills|sys|usr|venv)(\/|$)/;
export const UMASK = 0o022;
export const [R_OK, W_OK, X_OK] = [4, 2, 1];

/** Where a path leads: a name in a folder, and the node that has it, if any. */
export interface Place {
  folder: Folder;
  name: string;
  node: Node | undefined;
  /** The path ended in `/`, which only a folder's may. */
  slash?: boolean;
}

/** What a tree needs of the run that it belongs to. */
export interface Owner {
  readonly limits: Limits;
  readonly clock: { wallTime(): bigint };
  exceed(limit: LimitName): never;
  refuse(kind: Denial, target: string): void;
}

/** One run's file tree: path lookup, changes to names and sizes, and the quota on both. */
export class Tree {
  readonly root: Folder;
  cwd: Folder;
  umask = UMASK;
  readonly mappings = new Mappings();
  readonly work: Folder;
  readonly #owner: Owner;
  #addedBytes = 0;
  #addedEntries = 0;
  #loadedBytes = 0;
  #inodes = 0;
  readonly #missed = new Set<string>();
  readonly #leftOut: string[] = [];

  constructor(owner: Owner, root: Folder, work: Folder) {
    this.#owner = owner;
    this.root = root;
    this.cwd = this.work = work;
  }

  /** What is left of `limits.fileBytes`. */
  get freeBytes(): number {
    return this.#owner.limits.fileBytes - this.#addedBytes;
  }

  /** In whole microseconds, which is all that the guest's `utime` can copy to another file. */
  now(): bigint {
    return (this.#owner.clock.wallTime() / 1000n) * 1000n;
  }

  /** Follows a path from `start`. A link in the last name is followed only if `follow` is set. */
  locate(start: Folder, path: string, follow: boolean): Place {
    if (path === "") fail(E.NOENT);
    let folder = path.startsWith("/") ? this.root : start;
    const pending = split(path);
    let wantsFolder = path.endsWith("/");
    for (let links = 0; ; ) {
      const name = pending.pop() ?? ".";
      const last = pending.length === 0;
      if (name.length > NAME_MAX / 3 && new TextEncoder().encode(name).length > NAME_MAX) fail(E.NAMETOOLONG);
      this.require(folder, X_OK);
      const node = name === "." ? folder : name === ".." ? (folder.parent ?? folder) : folder.get(name);
      if (node instanceof Link && (!last || follow || wantsFolder)) {
        if (++links > MAX_LINKS) fail(E.LOOP);
        if (node.target.startsWith("/")) folder = this.root;
        wantsFolder ||= last && node.target.endsWith("/");
        pending.push(...split(node.target));
      } else if (last) {
        if (wantsFolder && node && !(node instanceof Folder)) fail(E.NOTDIR);
        return { folder, name, node };
      } else {
        folder = node instanceof Folder ? node : fail(node ? E.NOTDIR : E.NOENT);
      }
    }
  }

  /** Like `locate`, for a path that should exist. One that does not may be an input that the caller forgot. */
  find(start: Folder, path: string, follow: boolean): Node {
    try {
      return this.locate(start, path, follow).node ?? fail(E.NOENT);
    } catch (error) {
      const notable = path.startsWith("/") ? !SYSTEM_PATH.test(path) : start === this.work && !NO_FILE.test(path);
      if (notable && (error as Errno).code === E.NOENT && this.#missed.size < MAX_MISSED) this.#missed.add(path);
      throw error;
    }
  }

  /** Gives what a path leads to, or `undefined` for any error. */
  peek(start: Folder, path: string): Node | undefined {
    try {
      return this.locate(start, path, true).node;
    } catch (error) {
      if (error instanceof Errno) return undefined;
      throw error;
    }
  }

  /** Notes a link in the working directory that no copy can stand for. */
  leaveOut(path: string): void {
    if (this.#leftOut.length < MAX_MISSED) this.#leftOut.push(path);
  }

  stillMissing(): string[] {
    const missed = [...this.#missed].filter((path) => !this.peek(this.work, path));
    return [...this.#leftOut, ...missed.filter((path) => !this.#leftOut.includes(path))];
  }

  pathOf(folder: Folder): string {
    const names: string[] = [];
    for (let at = folder; at !== this.root; at = at.parent ?? fail(E.NOENT)) names.push(at.name);
    return `/${names.reverse().join("/")}`;
  }

  inodeOf(node: Node): number {
    node.inode ||= ++this.#inodes;
    return node.inode;
  }

  /** Fails unless the owner has the `R_OK`, `W_OK` and `X_OK` bits of `access`. */
  require(node: Node, access: number): void {
    if (access & W_OK) this.requireChangeable(node);
    if (((node.permissions >> 6) & access) !== access) fail(E.ACCES);
  }

  requireChangeable(node: Node): void {
    if (!node.readOnly) return;
    let path = node instanceof Folder ? this.pathOf(node) : "";
    if (node instanceof SourceFile) path = `${node.mountPoint}/${node.path}`;
    if (/^\/(?:skills|plugins)/.test(path)) this.#owner.refuse("skill_write", path);
    fail(E.ROFS);
  }

  /** Notes a change of content. */
  touch(node: Node): void {
    node.modified = node.changed = this.now();
  }

  create<T extends Node>(place: Place, node: T, permissions: number): T {
    this.#add(place, node);
    if (node instanceof Link) this.charge(node.size);
    else node.permissions = permissions & 0o7777 & ~this.umask;
    node.accessed = node.modified = place.folder.modified;
    return node;
  }

  /** Gives a file another name. */
  link(place: Place, node: Node): void {
    if (!(node instanceof File || node instanceof Link) || node.readOnly) fail(node.readOnly ? E.XDEV : E.PERM);
    this.#add(place, node);
    node.links++;
    node.references++;
  }

  remove({ folder, name, node, slash }: Place, expectFolder: boolean): void {
    if (!node) fail(E.NOENT);
    if (slash && !(node instanceof Folder)) fail(E.NOTDIR);
    if (node instanceof Folder !== expectFolder) fail(expectFolder ? E.NOTDIR : E.ISDIR);
    if (name === "." || name === "..") fail(E.INVAL);
    this.#changeEntries(folder);
    if (node instanceof Folder) {
      if (!node.empty) fail(E.NOTEMPTY);
      node.parent = undefined;
    }
    folder.children.delete(name);
    this.#addedEntries--;
    node.links--;
    node.changed = folder.modified;
    this.release(node);
  }

  rename(from: Place, to: Place): void {
    const node = from.node ?? fail(E.NOENT);
    if ([from.name, to.name].some((name) => name === "." || name === "..")) fail(E.BUSY);
    if ((from.slash || to.slash) && !(node instanceof Folder)) fail(E.NOTDIR);
    if (node === to.node) return;
    for (let at: Folder | undefined = to.folder; at; at = at.parent) if (at === node) fail(E.INVAL);
    this.#changeEntries(from.folder);
    this.#changeEntries(to.folder);
    if (to.node) this.remove(to, node instanceof Folder);
    from.folder.children.delete(from.name);
    to.folder.set(to.name, node).changed = to.folder.modified;
  }

  /** Drops one name or open description of a node. */
  release(node: Node): void {
    if (--node.references === 0 && (node instanceof File || node instanceof Link)) this.charge(-node.size);
  }

  resize(file: File, length: number): void {
    const before = file.length;
    this.charge(length - before);
    file.resize(length);
    this.mappings.spread(file, before, length);
    this.touch(file);
  }

  /** Counts bytes against `limits.fileBytes`, before they are allocated. */
  charge(bytes: number): void {
    if (bytes > this.freeBytes) this.#owner.exceed("fileBytes");
    this.#addedBytes += bytes;
  }

  /** A range of a file. What a run loads from its sources may not pass `limits.memoryBytes`. */
  contentOf(file: File | SourceFile, from: number, to: number): Uint8Array {
    if (file instanceof File) {
      this.mappings.collect(file, from, to);
      return file.content.subarray(from, to);
    }
    if (!file.loaded) {
      this.#loadedBytes += file.size;
      if (this.#loadedBytes > this.#owner.limits.memoryBytes) this.#owner.exceed("memoryBytes");
      file.loaded = file.source.read(file.path);
    }
    return file.loaded.subarray(from, to);
  }

  #add({ folder, name, node: existing, slash }: Place, node: Node): void {
    if (existing) fail(E.EXIST);
    if (slash && !(node instanceof Folder)) fail(E.NOENT);
    this.#changeEntries(folder);
    if (++this.#addedEntries > this.#owner.limits.fileEntries) this.#owner.exceed("fileEntries");
    folder.set(name, node).changed = folder.modified;
  }

  #changeEntries(folder: Folder): void {
    this.require(folder, W_OK);
    if (!folder.parent) fail(E.NOENT);
    this.touch(folder);
  }
}

/** A path's names, last first. */
function split(path: string): string[] {
  return path
    .split("/")
    .filter((name) => name !== "")
    .reverse();
}

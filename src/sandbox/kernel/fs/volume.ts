import { E, Errno, fail } from "../../../contract/errno.ts";
import type { LimitName } from "../../../contract/job.ts";
import type { Limits } from "../../../contract/limits.ts";
import type { Denial } from "../../../contract/types.ts";
import { FIXED_TIME_MS } from "../../../files/times.ts";
import { InputOrigin, type InputSupply, type InputTree } from "./inputs.ts";
import { createRoot, type Devices, type Mounts } from "./layout.ts";
import { Mappings } from "./mappings.ts";
import { SourceFile } from "./mounts.ts";
import { File, Folder, inodeOf, Link, type Node, Pipe } from "./nodes.ts";

const MAX_LINKS = 40;
const NAME_MAX = 255;
const MAX_ABSENT = 200;
const MAX_LISTED = 100;
const MOUNTED = /^\/(lib|packages|skills|venv)(\/|$)/;
export const [R_OK, W_OK, X_OK] = [4, 2, 1];

/** Where a path leads: a name in a folder, and the node that has it, if any. */
export interface Place {
  folder: Folder;
  name: string;
  node: Node | undefined;
  /** The path ended in `/`, which only a folder's may. */
  slash?: boolean;
}

/** What a volume needs of the run that it belongs to. */
interface Owner {
  readonly limits: Limits;
  readonly current: { process: { umask: number; clock: { read(): { wall: bigint } } } };
  exceed(limit: LimitName): never;
  refuse(kind: Denial, target: string): void;
}

type Contents = { mounts: Mounts; files: InputTree; tmpFiles: InputTree; inputTimeMs?: number | undefined };

/** One run's files: path lookup, changes to names and sizes, and the quota on both. */
export class Volume {
  readonly root: Folder;
  /** The two folders that can be written. */
  readonly work: Folder;
  readonly tmp: Folder;
  readonly mappings = new Mappings();
  /** The first paths that were looked for and not found, from the root or the working directory, outside the mounts. */
  readonly absent = new Set<string>();
  /** The first folders of the working directory's inputs that were listed, by relative path. The top is `.`. */
  readonly listed = new Set<string>();
  /** The number of the last node that was created. */
  inodes = 0;
  readonly #owner: Owner;
  #addedBytes = 0;
  #addedEntries = 0;
  #loadedBytes = 0;

  constructor(contents: Contents, devices: Devices, readInput: InputSupply["read"], owner: Owner) {
    this.#owner = owner;
    const charge = (bytes: number): void => {
      this.#loadedBytes += bytes;
      if (this.#loadedBytes > owner.limits.memoryBytes) owner.exceed("memoryBytes");
    };
    // What is read of the inputs is not charged, since they have counted against `limits.inputBytes`.
    const supply = { timeMs: contents.inputTimeMs ?? FIXED_TIME_MS, read: readInput };
    const writable = (name: string, inputs: InputTree): Folder => {
      const folder = this.root.set(name, new Folder(new InputOrigin(inputs, `/${name}/`, supply)));
      folder.inode = inodeOf(0, name);
      folder.accessed = folder.modified = folder.changed = BigInt(supply.timeMs) * 1_000_000n;
      return folder;
    };
    this.root = createRoot(contents.mounts, devices, charge);
    this.root.inode = 2 ** 52;
    this.work = writable("work", contents.files);
    this.tmp = writable("tmp", contents.tmpFiles);
  }

  /** What is left of `limits.fileBytes`. */
  get freeBytes(): number {
    return this.#owner.limits.fileBytes - this.#addedBytes;
  }

  /** Once the run has ended, no limit can stop it. `changesIn` bounds for itself what it copies of the mounts. */
  finish(): void {
    this.#loadedBytes = Number.NEGATIVE_INFINITY;
  }

  /** In whole microseconds, which is all that the guest's `utime` can copy to another file. */
  now(): bigint {
    return (this.#owner.current.process.clock.read().wall / 1000n) * 1000n;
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
      const isAbsent = (error as Errno).code === E.NOENT && this.absent.size < MAX_ABSENT;
      if (isAbsent && (path.startsWith("/") ? !MOUNTED.test(path) : start === this.work)) this.absent.add(path);
      throw error;
    }
  }

  noteListed({ origin }: Folder): void {
    if (!(origin instanceof InputOrigin) || !origin.path.startsWith("/work/") || this.listed.size >= MAX_LISTED) return;
    this.listed.add(origin.path.slice("/work/".length, -1) || ".");
  }

  /** Gives what a path leads to, or `undefined` for any error. */
  peek(start: Folder, path: string, follow = true): Node | undefined {
    try {
      return this.locate(start, path, follow).node;
    } catch (error) {
      if (error instanceof Errno) return undefined;
      throw error;
    }
  }

  /** Whether a path from the root names anything, even a link that leads nowhere. */
  has(path: string): boolean {
    return this.peek(this.root, path, false) !== undefined;
  }

  pathOf(folder: Folder): string {
    const names: string[] = [];
    for (let at = folder; at !== this.root; at = at.parent ?? fail(E.NOENT)) names.push(at.name);
    return `/${names.reverse().join("/")}`;
  }

  /** Fails unless the owner has the `R_OK`, `W_OK` and `X_OK` bits of `access`. */
  require(node: Node, access: number): void {
    if (access & W_OK) this.requireChangeable(node);
    if (((node.permissions >> 6) & access) !== access) fail(E.ACCES);
  }

  requireChangeable(node: Node): void {
    if (!node.readOnly) return;
    let path = node instanceof Folder ? this.pathOf(node) : "";
    if (node instanceof SourceFile) path = `${node.mount.mountPoint}/${node.path}`;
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
    else node.permissions = permissions & 0o7777 & ~this.#owner.current.process.umask;
    node.inode = ++this.inodes;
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
    folder.delete(name);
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
    from.folder.delete(from.name);
    to.folder.set(to.name, node).changed = to.folder.modified;
  }

  /** Drops one name or open description of a node. */
  release(node: Node): void {
    if (--node.references > 0 || node instanceof Folder) return;
    this.charge(-(node instanceof Pipe ? node.buffer : node).size);
  }

  resize(file: File, length: number): void {
    const before = file.size;
    this.charge(length - before);
    file.content.resize(length);
    this.mappings.spread(file, before, length);
    this.touch(file);
  }

  /** Counts bytes against `limits.fileBytes`, before they are allocated. */
  charge(bytes: number): void {
    if (bytes > this.freeBytes) this.#owner.exceed("fileBytes");
    this.#addedBytes += bytes;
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

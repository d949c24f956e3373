import { FIXED_TIME_MS } from "../../../files/times.ts";
import { Content } from "./content.ts";
import type { Lock } from "./locks.ts";

export const S_IFIFO = 0o010000;
export const S_IFCHR = 0o020000;
const S_IFDIR = 0o040000;
const S_IFREG = 0o100000;
const S_IFLNK = 0o120000;

/** The time of the skill's files and of the stdlib. */
const FIXED_TIME = BigInt(FIXED_TIME_MS) * 1_000_000n;

export abstract class Node {
  abstract readonly type: number;
  permissions = 0o644;
  /** Part of the skill, the stdlib or the fixed top of the tree. */
  readOnly = false;
  /** Unless the volume or its input gave it one, it is made from the node's path when that is first followed. */
  inode = 0;
  /** In nanoseconds. */
  accessed = FIXED_TIME;
  modified = FIXED_TIME;
  /** When its content or anything about it last changed. */
  changed = FIXED_TIME;
  /** Names plus open descriptions. At zero, the node's bytes go back to the quota. */
  references = 1;
  links = 1;
  locks: readonly Lock[] | undefined;

  get size(): number {
    return 0;
  }
}

export class File extends Node {
  readonly type: number = S_IFREG;
  readonly #content: Content;

  constructor(content = Content.of()) {
    super();
    this.#content = content;
  }

  get content(): Content {
    return this.#content;
  }

  override get size(): number {
    return this.content.length;
  }
}

export class Link extends Node {
  readonly type: number = S_IFLNK;
  override permissions = 0o777;
  readonly target: string;

  constructor(target: string) {
    super();
    this.target = target;
  }

  override get size(): number {
    return new TextEncoder().encode(this.target).length;
  }
}

/** What a folder starts with. A run makes a node only for an entry that it touches, so many cost it no more than few. */
export interface Origin {
  listing(): ReadonlyMap<string, unknown>;
  make(name: string): Node | undefined;
}

export class Folder extends Node {
  readonly type: number = S_IFDIR;
  override permissions = 0o755;
  /** The entries that have been touched. One that is `undefined` was the origin's, and has been removed. */
  readonly touched = new Map<string, Node | undefined>();
  readonly origin: Origin | undefined;
  /** The root, and a folder that was removed, have none. */
  parent: Folder | undefined;
  name = "";

  constructor(origin?: Origin) {
    super();
    this.origin = origin;
  }

  override get size(): number {
    return 4096;
  }

  get empty(): boolean {
    for (const node of this.touched.values()) if (node) return false;
    return this.touched.size === (this.origin?.listing().size ?? 0);
  }

  get(name: string): Node | undefined {
    const known = this.touched.get(name);
    if (known || this.touched.has(name)) return known;
    const node = this.origin?.make(name);
    if (!node) return undefined;
    node.inode ||= inodeOf(this.inode, name);
    return this.set(name, node);
  }

  /** In a fixed order. */
  names(): string[] {
    const names = new Set(this.origin?.listing().keys());
    for (const [name, node] of this.touched) {
      if (!node) names.delete(name);
      else if (!node.readOnly) names.add(name);
    }
    return [...names].sort();
  }

  set<T extends Node>(name: string, node: T): T {
    if (node instanceof Folder) {
      node.parent = this;
      node.name = name;
    }
    this.touched.set(name, node);
    return node;
  }

  delete(name: string): void {
    if (this.origin?.listing().has(name)) this.touched.set(name, undefined);
    else this.touched.delete(name);
  }
}

/** A hash of 52 bits, so that a file has the same number in every run, whatever the run touched before it. */
export function inodeOf(folder: number, name: string): number {
  let [low, high] = [folder | 0, (folder / 2 ** 32) ^ 0x5bd1e995];
  for (let at = 0; at < name.length; at++) {
    low = Math.imul(low ^ name.charCodeAt(at), 0x9e3779b1) ^ (high >>> 15);
    high = Math.imul(high ^ name.charCodeAt(at), 0x85ebca6b) ^ (low >>> 13);
  }
  return ((high >>> 12) + 2 ** 20) * 2 ** 32 + (low >>> 0);
}

/** A standard stream or a device. A read never waits. */
export class Device extends Node {
  readonly type: number;
  override permissions = 0o666;
  /** Returns how many bytes it filled. */
  read: (into: Uint8Array) => number = () => 0;
  write: (bytes: Uint8Array) => void = () => {};
  /** Whether all of it has been read, and no more can come. */
  ended: () => boolean = () => false;

  constructor(type: number, behaviour: Partial<Pick<Device, "read" | "write" | "ended">>) {
    super();
    this.type = type;
    Object.assign(this, behaviour);
  }
}

/** What a pipe holds counts against the file quota. */
export class Pipe extends Node {
  readonly type: number = S_IFIFO;
  override permissions = 0o600;
  override references = 0;
  readonly buffer = new File();
  /** How much of the buffer has been read. */
  position = 0;
  /** How many open descriptions each end has. */
  readers = 0;
  writers = 0;

  get unread(): number {
    return this.buffer.size - this.position;
  }
}

export function readOnly<T extends Node>(node: T): T {
  node.readOnly = true;
  return node;
}

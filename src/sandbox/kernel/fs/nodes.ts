import { type Entry, joinPath, type Source } from "../../../files/source.ts";

export const S_IFIFO = 0o010000;
export const S_IFCHR = 0o020000;
const S_IFDIR = 0o040000;
const S_IFREG = 0o100000;
const S_IFLNK = 0o120000;

/** The time of every file that a run starts with: 2025-01-01, in nanoseconds. */
const START_TIME = 1_735_689_600_000_000_000n;
export const EMPTY: Uint8Array = new Uint8Array();

export abstract class Node {
  abstract readonly type: number;
  permissions = 0o644;
  /** Part of the skill, the stdlib or the fixed top of the tree. */
  readOnly = false;
  /** Given when first asked for, so that it depends only on what the guest does. */
  inode = 0;
  accessed = START_TIME;
  modified = START_TIME;
  /** When its content or anything about it last changed. */
  changed = START_TIME;
  /** Names plus open descriptions. At zero, the node's bytes go back to the quota. */
  references = 1;
  links = 1;

  get size(): number {
    return 0;
  }
}

export class File extends Node {
  readonly type: number = S_IFREG;
  /** The content is the first `length` bytes. */
  buffer: Uint8Array;
  length: number;
  /** While this is `buffer`, the bytes belong to someone else and must be copied before a write. */
  readonly original: Uint8Array;

  constructor(content: Uint8Array) {
    super();
    this.buffer = this.original = content;
    this.length = content.length;
  }

  override get size(): number {
    return this.length;
  }

  get content(): Uint8Array {
    return this.buffer.subarray(0, this.length);
  }

  /** Sets the length, and makes the buffer writable. New bytes are zero. */
  resize(length: number): void {
    if (this.buffer === this.original || length > this.buffer.length || length < this.buffer.length / 4) {
      const buffer = new Uint8Array(length > this.length ? Math.max(length, this.length * 2) : length);
      buffer.set(this.buffer.subarray(0, Math.min(length, this.length)));
      this.buffer = buffer;
    } else if (length > this.length) {
      this.buffer.fill(0, this.length, length);
    }
    this.length = length;
  }
}

/** A file of a source, read when first needed. */
export class SourceFile extends Node {
  readonly type: number = S_IFREG;
  override readOnly = true;
  readonly source: Source;
  readonly mountPoint: string;
  readonly path: string;
  loaded: Uint8Array | undefined;

  constructor(source: Source, mountPoint: string, path: string) {
    super();
    this.source = source;
    this.mountPoint = mountPoint;
    this.path = path;
  }

  override get size(): number {
    return this.loaded?.length ?? this.source.size(this.path);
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

export class Folder extends Node {
  readonly type: number = S_IFDIR;
  override permissions = 0o755;
  readonly children = new Map<string, Node>();
  /** The root, and a folder that was removed, have none. */
  parent: Folder | undefined;
  name = "";
  /** Told of each name that is looked for, and of `.` for a listing. */
  onLook: ((name: string) => void) | undefined;

  override get size(): number {
    return 4096;
  }

  get empty(): boolean {
    return this.children.size === 0 && (!this.readOnly || this.names().length === 0);
  }

  get(name: string): Node | undefined {
    this.onLook?.(name);
    return this.children.get(name);
  }

  /** In a fixed order. */
  names(): string[] {
    this.onLook?.(".");
    return [...this.children.keys()].sort();
  }

  set<T extends Node>(name: string, node: T): T {
    if (node instanceof Folder) {
      node.parent = this;
      node.name = name;
    }
    this.children.set(name, node);
    return node;
  }
}

/** A folder of a source, listed when first needed. */
export class SourceFolder extends Folder {
  override readOnly = true;
  readonly #source: Source;
  readonly #mountPoint: string;
  readonly #path: string;
  #entries: ReadonlyMap<string, Entry> | undefined;

  constructor(source: Source, mountPoint: string, path = "") {
    super();
    this.#source = source;
    this.#mountPoint = mountPoint;
    this.#path = path;
  }

  get #listing(): ReadonlyMap<string, Entry> {
    this.#entries ??= this.#source.list(this.#path);
    return this.#entries;
  }

  override get(name: string): Node | undefined {
    const known = super.get(name);
    if (known) return known;
    const entry = this.#listing.get(name);
    // SQLite reads a database in WAL mode only if it finds or can make these two files beside it.
    if (!entry)
      return /-(wal|shm)$/.test(name) && this.#listing.has(name.slice(0, -4)) ? readOnly(new File(EMPTY)) : undefined;
    if (entry.kind === "link") return this.set(name, readOnly(new Link(`${this.#mountPoint}/${entry.target}`)));
    const Kind = entry.kind === "folder" ? SourceFolder : SourceFile;
    return this.set(name, new Kind(this.#source, this.#mountPoint, joinPath(this.#path, name)));
  }

  override names(): string[] {
    return [...this.#listing.keys()].sort();
  }
}

/** Something that cannot seek: a standard stream, a pipe or a device. */
export class Stream extends Node {
  readonly type: number;
  override permissions = 0o666;
  /** Returns how many bytes it filled. */
  read: (into: Uint8Array) => number = () => 0;
  write: (bytes: Uint8Array) => void = () => {};
  /** Whether a read would return at once. */
  ready: () => boolean = () => true;
  /** Whether all of it has been read, and no more can come. */
  ended: () => boolean = () => false;
  /** How many bytes a write that must not block can add. */
  room: () => number = () => Number.POSITIVE_INFINITY;

  constructor(type: number, behaviour: Partial<Pick<Stream, "read" | "write" | "ready" | "ended" | "room">>) {
    super();
    this.type = type;
    Object.assign(this, behaviour);
  }
}

export function readOnly<T extends Node>(node: T): T {
  node.readOnly = true;
  return node;
}

import { E, fail } from "../../../contract/errno.ts";
import { File, Folder, type Node, SourceFile, Stream } from "./nodes.ts";
import type { Tree } from "./tree.ts";

export const O = {
  RDONLY: 0,
  WRONLY: 1,
  RDWR: 2,
  ACCMODE: 3,
  CREAT: 0o100,
  EXCL: 0o200,
  TRUNC: 0o1000,
  APPEND: 0o2000,
  NONBLOCK: 0o4000,
  DIRECTORY: 0o200000,
  NOFOLLOW: 0o400000,
  CLOEXEC: 0o2000000,
} as const;

const MAX_DESCRIPTORS = 1024;

/** An open file. Descriptors made by `dup` share one. */
export class Description {
  readonly node: Node;
  readonly #tree: Tree;
  flags: number;
  position = 0;
  descriptors = 0;
  /** A folder's names, as they were when reading it began. */
  listing: string[] | undefined;

  constructor(tree: Tree, node: Node, flags: number) {
    this.#tree = tree;
    this.node = node;
    this.flags = flags;
  }

  get writable(): boolean {
    return (this.flags & O.ACCMODE) !== O.RDONLY;
  }

  /** Reads at `offset`, or at the position, which then moves. */
  read(into: Uint8Array, offset?: number): number {
    const { node } = this;
    if ((this.flags & O.ACCMODE) === O.WRONLY) fail(E.BADF);
    if (node instanceof Stream) {
      if (offset !== undefined) fail(E.SPIPE);
      // Nothing else runs, so a read that would block would block for ever.
      return node.ready() ? node.read(into) : fail(this.flags & O.NONBLOCK ? E.AGAIN : E.DEADLK);
    }
    if (!(node instanceof File || node instanceof SourceFile)) fail(E.ISDIR);
    const start = offset ?? this.position;
    const part = this.#tree.contentOf(node, start, start + into.length);
    into.set(part);
    if (offset === undefined) this.position += part.length;
    return part.length;
  }

  write(bytes: Uint8Array, offset?: number): number {
    const { node } = this;
    if (!this.writable) fail(E.BADF);
    if (bytes.length === 0) return 0;
    if (node instanceof Stream) {
      if (offset !== undefined) fail(E.SPIPE);
      const taken = this.flags & O.NONBLOCK ? bytes.subarray(0, node.room() || fail(E.AGAIN)) : bytes;
      node.write(taken);
      return taken.length;
    }
    if (!(node instanceof File)) fail(E.BADF);
    const start = this.flags & O.APPEND ? node.length : (offset ?? this.position);
    this.#tree.resize(node, Math.max(node.length, start + bytes.length));
    node.buffer.set(bytes, start);
    this.#tree.mappings.spread(node, start, start + bytes.length);
    if (offset === undefined) this.position = start + bytes.length;
    return bytes.length;
  }
}

/** One run's table of file descriptors. */
export class Descriptors {
  readonly #tree: Tree;
  readonly #open: (Description | undefined)[] = [];
  /** Descriptors that are closed on `exec`. There is no `exec`, but scripts can read the flag back. */
  readonly closeOnExec = new Set<number>();

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  get count(): number {
    return this.#open.filter(Boolean).length;
  }

  find(fd: number): Description | undefined {
    return this.#open[fd];
  }

  get(fd: number): Description {
    return this.#open[fd] ?? fail(E.BADF);
  }

  folder(fd: number): Folder {
    const { node } = this.get(fd);
    return node instanceof Folder ? node : fail(E.NOTDIR);
  }

  /** The lowest free descriptor from `least`. */
  free(least = 0): number {
    if (least < 0 || least >= MAX_DESCRIPTORS) fail(E.INVAL);
    let fd = least;
    while (this.#open[fd]) fd++;
    return fd < MAX_DESCRIPTORS ? fd : fail(E.MFILE);
  }

  open(node: Node, flags: number): number {
    const fd = this.free();
    node.references++;
    return this.assign(fd, new Description(this.#tree, node, flags & ~O.CLOEXEC), flags);
  }

  /** Points `fd` at a description, closing what it pointed at. */
  assign(fd: number, description: Description, flags: number): number {
    if (fd < 0 || fd >= MAX_DESCRIPTORS) fail(E.BADF);
    description.descriptors++;
    if (this.#open[fd]) this.close(fd);
    this.#open[fd] = description;
    if (flags & O.CLOEXEC) this.closeOnExec.add(fd);
    return fd;
  }

  closeAll(): void {
    for (const fd of this.#open.keys()) if (this.#open[fd]) this.close(fd);
  }

  close(fd: number): void {
    const description = this.get(fd);
    this.#open[fd] = undefined;
    this.closeOnExec.delete(fd);
    if (--description.descriptors === 0) this.#tree.release(description.node);
  }
}

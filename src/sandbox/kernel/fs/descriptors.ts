import { E, fail } from "../../../contract/errno.ts";
import { releaseLocks } from "./locks.ts";
import { Device, File, Folder, type Node, Pipe } from "./nodes.ts";
import type { Volume } from "./volume.ts";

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
const PIPE_BYTES = 65_536;

/** An open file. Descriptors made by `dup` share one. */
export class Description {
  readonly node: Node;
  readonly #volume: Volume;
  flags: number;
  position = 0;
  descriptors = 0;
  /** A folder's names, as they were when reading it began. */
  listing: string[] | undefined;

  constructor(volume: Volume, node: Node, flags: number) {
    this.#volume = volume;
    this.node = node;
    this.flags = flags;
    node.references++;
    if (node instanceof Pipe) node[this.writable ? "writers" : "readers"]++;
  }

  get writable(): boolean {
    return (this.flags & O.ACCMODE) !== O.RDONLY;
  }

  /** Reads at `offset`, or at the position, which then moves. */
  read(into: Uint8Array, offset?: number): number {
    const { node } = this;
    if ((this.flags & O.ACCMODE) === O.WRONLY) fail(E.BADF);
    if (node instanceof Folder) fail(E.ISDIR);
    if (!(node instanceof File)) {
      if (offset !== undefined) fail(E.SPIPE);
      return node instanceof Pipe ? this.#readPipe(node, into) : (node as Device).read(into);
    }
    const start = offset ?? this.position;
    this.#volume.mappings.collect(node, start, start + into.length);
    const count = node.content.read(into, start);
    if (offset === undefined) this.position += count;
    return count;
  }

  write(bytes: Uint8Array, offset?: number): number {
    const { node } = this;
    if (!this.writable) fail(E.BADF);
    if (bytes.length === 0) return 0;
    if (node instanceof File) {
      const start = this.flags & O.APPEND ? node.size : (offset ?? this.position);
      this.#writeFile(node, bytes, start);
      if (offset === undefined) this.position = start + bytes.length;
      return bytes.length;
    }
    if (offset !== undefined) fail(E.SPIPE);
    if (node instanceof Pipe) return this.#writePipe(node, bytes);
    node instanceof Device ? node.write(bytes) : fail(E.BADF);
    return bytes.length;
  }

  /** Called when its last descriptor is closed. */
  release(): void {
    if (this.node instanceof Pipe) this.node[this.writable ? "writers" : "readers"]--;
    releaseLocks(this.node, this);
    this.#volume.release(this.node);
  }

  #writeFile(file: File, bytes: Uint8Array, start: number): void {
    this.#volume.resize(file, Math.max(file.size, start + bytes.length));
    file.content.write(bytes, start);
    this.#volume.mappings.spread(file, start, start + bytes.length);
  }

  /** Nothing else runs, so a read that would block would block for ever. */
  #readPipe(pipe: Pipe, into: Uint8Array): number {
    if (pipe.unread === 0 && pipe.writers > 0) fail(this.flags & O.NONBLOCK ? E.AGAIN : E.DEADLK);
    const count = pipe.buffer.content.read(into, pipe.position);
    pipe.position += count;
    if (pipe.unread <= pipe.position) {
      const rest = pipe.buffer.content.slice(pipe.position);
      this.#volume.resize(pipe.buffer, rest.length);
      pipe.buffer.content.write(rest, 0);
      pipe.position = 0;
    }
    return count;
  }

  /** A pipe never blocks its writer, and is full only to one that asked not to wait. */
  #writePipe(pipe: Pipe, bytes: Uint8Array): number {
    if (pipe.readers === 0) fail(E.PIPE);
    const room = this.flags & O.NONBLOCK ? Math.max(PIPE_BYTES - pipe.unread, 0) || fail(E.AGAIN) : bytes.length;
    this.#writeFile(pipe.buffer, bytes.subarray(0, room), pipe.buffer.size);
    return Math.min(room, bytes.length);
  }
}

/** One process's table of file descriptors. */
export class Descriptors {
  readonly #volume: Volume;
  readonly #open: (Description | undefined)[] = [];
  /** Descriptors that are closed on `exec`. There is no `exec`, but scripts can read the flag back. */
  readonly closeOnExec = new Set<number>();

  constructor(volume: Volume) {
    this.#volume = volume;
  }

  /** Each open descriptor, and its description. */
  entries(): [fd: number, description: Description][] {
    return this.#open.flatMap((description, fd) => (description ? [[fd, description]] : []));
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
    return this.assign(this.free(), new Description(this.#volume, node, flags & ~O.CLOEXEC), flags);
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
    // As POSIX has it, closing any descriptor of a file gives up all of the process's record locks on it.
    releaseLocks(description.node, this);
    if (--description.descriptors === 0) description.release();
  }
}

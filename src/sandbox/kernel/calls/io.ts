/** System calls on open descriptors. */

import { E, fail } from "../../../contract/errno.ts";
import { O } from "../fs/descriptors.ts";
import { Device, File, Folder, Pipe, S_IFIFO } from "../fs/nodes.ts";
import type { Kernel } from "../kernel.ts";
import { FDSTAT, IOVEC, POLLFD } from "./layouts.ts";
import { lockRecord } from "./locks.ts";

const IOV_MAX = 1024;
const F = { DUPFD: 0, GETFD: 1, SETFD: 2, GETFL: 3, SETFL: 4, GETLK: 12, SETLK: 13, SETLKW: 14, DUPFD_CLOEXEC: 1030 };
const [FIONBIO, FIONCLEX, FIOCLEX] = [0x5421, 0x5450, 0x5451];
const [POLLIN, POLLOUT, POLLHUP, POLLNVAL] = [1, 4, 16, 32];
const [PROT_WRITE, MAP_SHARED, FOLDER_TYPE, FILE_TYPE] = [2, 1, 3, 4];

function toOffset(offset: bigint): number {
  return offset < 0n || offset > Number.MAX_SAFE_INTEGER ? fail(E.INVAL) : Number(offset);
}

export function readVector(k: Kernel, vectors: number, index: number): [pointer: number, length: number] {
  const vector = vectors + index * IOVEC.bytes;
  return [k.memory.int(vector + IOVEC.base) >>> 0, k.memory.int(vector + IOVEC.length) >>> 0];
}

/** `readv`, `writev`, and with an offset `preadv` and `pwritev`. */
export function transfer(
  k: Kernel,
  direction: "read" | "write",
  fd: number,
  vectors: number,
  count: number,
  result: number,
  offset?: bigint,
): void {
  const description = k.process.descriptors.get(fd);
  if (count >>> 0 > IOV_MAX) fail(E.INVAL);
  let total = 0;
  for (let i = 0; i < count; i++) {
    const [pointer, length] = readVector(k, vectors, i);
    const at = offset === undefined ? undefined : toOffset(offset) + total;
    const done =
      direction === "read"
        ? description.read(k.memory.writable(pointer, length), at)
        : description.write(k.memory.read(pointer, length), at);
    total += done;
    if (done < length) break;
  }
  k.memory.setInt(result, total);
}

export function seek(k: Kernel, fd: number, offset: bigint, whence: number, result: number): void {
  const description = k.process.descriptors.get(fd);
  if (description.node.type === S_IFIFO) fail(E.SPIPE);
  const base = whence === 2 ? description.node.size : ([0, description.position][whence] ?? fail(E.INVAL));
  description.position = toOffset(BigInt(base) + offset);
  k.memory.setLong(result, BigInt(description.position));
}

/** What `isatty` asks. Nothing is a terminal. */
export function describe(k: Kernel, fd: number, result: number): void {
  const { node } = k.process.descriptors.get(fd);
  k.memory.newStruct(result, FDSTAT.bytes).setUint8(FDSTAT.type, node instanceof Folder ? FOLDER_TYPE : FILE_TYPE);
}

export function duplicate(k: Kernel, fd: number, to: number, flags: number): number {
  const description = k.process.descriptors.get(fd);
  return fd === to ? fail(E.INVAL) : k.process.descriptors.assign(to, description, flags);
}

export function control(k: Kernel, fd: number, command: number, varargs: number): number {
  const { memory } = k;
  const { descriptors } = k.process;
  const description = descriptors.get(fd);
  switch (command) {
    case F.DUPFD:
    case F.DUPFD_CLOEXEC:
      return descriptors.assign(
        descriptors.free(memory.int(varargs)),
        description,
        command === F.DUPFD ? 0 : O.CLOEXEC,
      );
    case F.GETFD:
      return Number(descriptors.closeOnExec.has(fd));
    case F.SETFD:
      descriptors.closeOnExec[memory.int(varargs) & 1 ? "add" : "delete"](fd);
      return 0;
    case F.GETFL:
      return description.flags;
    case F.SETFL:
      description.flags ^= (description.flags ^ memory.int(varargs)) & (O.APPEND | O.NONBLOCK);
      return 0;
    case F.GETLK:
    case F.SETLK:
    case F.SETLKW:
      lockRecord(
        k,
        description,
        memory.int(varargs),
        command === F.GETLK ? "test" : command === F.SETLK ? "try" : "wait",
      );
      return 0;
    default:
      return fail(E.INVAL);
  }
}

export function controlDevice(k: Kernel, fd: number, request: number, varargs: number): void {
  const description = k.process.descriptors.get(fd);
  if (request === FIOCLEX || request === FIONCLEX) {
    k.process.descriptors.closeOnExec[request === FIOCLEX ? "add" : "delete"](fd);
  } else if (request === FIONBIO) {
    description.flags = (description.flags & ~O.NONBLOCK) | (k.memory.int(k.memory.int(varargs)) ? O.NONBLOCK : 0);
  } else {
    fail(E.NOTTY);
  }
}

export function pipe(k: Kernel, result: number): void {
  const { descriptors } = k.process;
  const out = k.memory.newStruct(result, 8);
  descriptors.free(descriptors.free() + 1);
  const node = Object.assign(new Pipe(), { inode: ++k.volume.inodes });
  out.setInt32(0, descriptors.open(node, O.RDONLY), true);
  out.setInt32(4, descriptors.open(node, O.WRONLY), true);
}

/** If nothing is ready now, nothing ever will be, so waiting only moves the clock. */
export function poll(k: Kernel, entries: number, count: number, timeoutMs: number): number {
  if (count >>> 0 > IOV_MAX) fail(E.INVAL);
  let ready = 0;
  for (let at = entries; at < entries + count * POLLFD.bytes; at += POLLFD.bytes) {
    const entry = k.memory.struct(at, POLLFD.bytes);
    const fd = entry.getInt32(POLLFD.fd, true);
    const description = k.process.descriptors.find(fd);
    let events = fd < 0 ? 0 : POLLNVAL;
    if (description) {
      const { node, writable } = description;
      const possible = node.type !== S_IFIFO ? POLLIN | POLLOUT : writable ? POLLOUT : POLLIN;
      const isDrained = node instanceof Pipe && !writable && node.unread === 0;
      events = isDrained ? 0 : possible & entry.getInt16(POLLFD.wanted, true);
      // As on Linux, whatever was asked for, and without POLLIN: a loop that reads while it gets that would never end.
      if (isDrained ? node.writers === 0 : node instanceof Device && node.ended()) events = POLLHUP;
    }
    k.memory.newStruct(at + POLLFD.found, 2).setInt16(0, events, true);
    if (events !== 0) ready++;
  }
  if (ready > 0) return ready;
  const { clock } = k.process;
  const duration = timeoutMs < 0 ? (clock.alarm ?? fail(E.DEADLK)) : BigInt(timeoutMs) * 1_000_000n;
  return clock.sleep(duration) ? 0 : fail(E.INTR);
}

/** A mapping is a copy in the guest's heap. `Mappings` keeps a shared one in step with its file. */
export function map(
  k: Kernel,
  length: number,
  protection: number,
  flags: number,
  fd: number,
  offset: bigint,
  allocated: number,
  result: number,
): void {
  const description = k.process.descriptors.get(fd);
  const { node: file } = description;
  if (!(file instanceof File)) fail(E.NODEV);
  const shared = (flags & MAP_SHARED) !== 0;
  const writable = (protection & PROT_WRITE) !== 0;
  if ((description.flags & O.ACCMODE) === O.WRONLY || (shared && writable && !description.writable)) fail(E.ACCES);
  k.volume.mappings.requireRoom();
  const pointer = k.machine.guest.memalign(65_536, length) || fail(E.NOMEM);
  const place = { pointer, length: length >>> 0, offset: toOffset(offset) };
  description.read(k.memory.writable(pointer, length).fill(0), place.offset);
  k.memory.setInt(allocated, 1);
  k.memory.setInt(result, pointer);
  if (shared && !file.readOnly) k.volume.mappings.add({ memory: k.memory, file, writable, ...place });
}

/** `msync`, and with `forget` `munmap`. */
export function flushMapping(k: Kernel, pointer: number, forget: boolean): void {
  const mapping = k.volume.mappings.flush(k.memory, pointer, forget);
  if (mapping?.writable) k.volume.touch(mapping.file);
  if (mapping && forget) k.volume.release(mapping.file);
}

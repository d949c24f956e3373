/** System calls that read or change what is known about a node. */

import { E, fail } from "../../../contract/errno.ts";
import { File, Folder, type Node } from "../fs/nodes.ts";
import { W_OK } from "../fs/volume.ts";
import type { Kernel } from "../kernel.ts";
import { DIRENT, fill, readTimespec, STAT, STATFS, TIMESPEC } from "./layouts.ts";

export const USER_ID = 1000;
const BLOCK_BYTES = 4096;
const [UTIME_NOW, UTIME_OMIT] = [0x3fffffff, 0x3ffffffe];
const BILLION = 1_000_000_000n;

/** The entries and times of a writable folder come from the request, which imports that run ahead must not see. */
function admitLook(k: Kernel, node: Node): void {
  if (node instanceof Folder && !node.readOnly) k.run.host.admit(k, "a look at a writable folder");
}

export function stat(k: Kernel, node: Node, pointer: number): void {
  const { size } = node;
  admitLook(k, node);
  const out = fill(k.memory.newStruct(pointer, STAT.bytes), STAT, {
    device: 1,
    mode: node.type | node.permissions,
    links: node instanceof Folder ? 2 : node.links,
    user: USER_ID,
    group: USER_ID,
    blockSize: BLOCK_BYTES,
    blocks: Math.ceil(size / 512),
  });
  out.setBigInt64(STAT.inode, BigInt(node.inode), true);
  out.setBigInt64(STAT.size, BigInt(size), true);
  for (const time of ["accessed", "modified", "changed"] as const) {
    const fraction = ((node[time] % BILLION) + BILLION) % BILLION;
    out.setBigInt64(STAT[time], (node[time] - fraction) / BILLION, true);
    out.setInt32(STAT[time] + TIMESPEC.nanoseconds, Number(fraction), true);
  }
}

export function statFileSystem(k: Kernel, _node: Node, pointer: number): void {
  const { fileBytes, fileEntries: files } = k.run.limits;
  const free = Math.min(k.volume.freeBytes, fileBytes) / BLOCK_BYTES;
  const sizes = { blockSize: BLOCK_BYTES, fragmentSize: BLOCK_BYTES, blocks: fileBytes / BLOCK_BYTES, nameMax: 255 };
  fill(k.memory.newStruct(pointer, STATFS.bytes), STATFS, { ...sizes, free, available: free, files, freeFiles: files });
}

export function changeMode(k: Kernel, node: Node, mode: number): void {
  k.volume.requireChangeable(node);
  node.permissions = mode & 0o7777;
  node.changed = k.volume.now();
}

export function changeOwner(k: Kernel, node: Node, user: number, group: number): void {
  k.volume.requireChangeable(node);
  if ([user, group].some((id) => id !== -1 && id !== USER_ID)) fail(E.PERM);
  node.changed = k.volume.now();
}

export function changeTimes(k: Kernel, node: Node, pointer: number): void {
  k.volume.requireChangeable(node);
  const times = pointer === 0 ? undefined : k.memory.struct(pointer, 2 * TIMESPEC.bytes);
  const now = k.volume.now();
  const choose = (at: number, current: bigint): bigint => {
    const special = times?.getInt32(at + TIMESPEC.nanoseconds, true);
    if (!times || special === UTIME_NOW) return now;
    return special === UTIME_OMIT ? current : readTimespec(times, at);
  };
  node.accessed = choose(0, node.accessed);
  node.modified = choose(TIMESPEC.bytes, node.modified);
  node.changed = now;
}

export function truncate(k: Kernel, node: Node, length: bigint): void {
  if (node instanceof Folder) fail(E.ISDIR);
  k.volume.require(node, W_OK);
  if (!(node instanceof File) || length < 0n) fail(E.INVAL);
  k.volume.resize(node, Number(length));
}

export function truncateOpen(k: Kernel, fd: number, length: bigint): void {
  const { node, writable } = k.process.descriptors.get(fd);
  if (!(node instanceof File) || !writable || length < 0n) fail(E.INVAL);
  k.volume.resize(node, Number(length));
}

export function listFolder(k: Kernel, fd: number, buffer: number, size: number): number {
  const folder = k.process.descriptors.folder(fd);
  const description = k.process.descriptors.get(fd);
  admitLook(k, folder);
  if (description.position === 0 || !description.listing) description.listing = [".", "..", ...folder.names()];
  k.volume.noteListed(folder);
  const encoder = new TextEncoder();
  let used = 0;
  while (used + DIRENT.bytes <= size) {
    const name = description.listing[description.position];
    if (name === undefined) break;
    description.position++;
    const node = name === "." ? folder : name === ".." ? (folder.parent ?? folder) : folder.get(name);
    if (!node) continue;
    const out = k.memory.newStruct(buffer + used, DIRENT.bytes);
    fill(out, DIRENT, { next: description.position, length: DIRENT.bytes });
    out.setBigInt64(DIRENT.inode, BigInt(node.inode), true);
    out.setUint8(DIRENT.type, node.type >> 12);
    encoder.encodeInto(name, k.memory.writable(buffer + used + DIRENT.name, 255));
    used += DIRENT.bytes;
  }
  return used;
}

/** System calls that read or change what is known about a node. The layouts are Emscripten's. */

import { E, fail } from "../../../contract/errno.ts";
import { File, Folder, type Node } from "../fs/nodes.ts";
import { W_OK } from "../fs/tree.ts";
import type { Kernel } from "../kernel.ts";

export const USER_ID = 1000;
const BLOCK_BYTES = 4096;
const DIRENT_BYTES = 280;
const [UTIME_NOW, UTIME_OMIT] = [0x3fffffff, 0x3ffffffe];
const BILLION = 1_000_000_000n;

export function readTimespec(view: DataView, at: number): bigint {
  return view.getBigInt64(at, true) * BILLION + BigInt(view.getInt32(at + 8, true));
}

function writeTimespec(view: DataView, at: number, time: bigint): void {
  const fraction = ((time % BILLION) + BILLION) % BILLION;
  view.setBigInt64(at, (time - fraction) / BILLION, true);
  view.setInt32(at + 8, Number(fraction), true);
}

export function stat(k: Kernel, node: Node, pointer: number): void {
  const { size } = node;
  const out = k.memory.newStruct(pointer, 96);
  out.setUint32(0, 1, true);
  out.setUint32(4, node.type | node.permissions, true);
  out.setUint32(8, node instanceof Folder ? 2 : node.links, true);
  out.setUint32(12, USER_ID, true);
  out.setUint32(16, USER_ID, true);
  out.setBigInt64(24, BigInt(size), true);
  out.setUint32(32, BLOCK_BYTES, true);
  out.setUint32(36, Math.ceil(size / 512), true);
  writeTimespec(out, 40, node.accessed);
  writeTimespec(out, 56, node.modified);
  writeTimespec(out, 72, node.modified);
  out.setUint32(88, k.tree.inodeOf(node), true);
}

export function statFileSystem(k: Kernel, _node: Node, pointer: number): void {
  const out = k.memory.newStruct(pointer, 68);
  for (const at of [4, 60]) out.setUint32(at, BLOCK_BYTES, true);
  const { fileBytes } = k.limits;
  out.setUint32(8, fileBytes / BLOCK_BYTES, true);
  for (const at of [16, 24]) out.setUint32(at, Math.min(k.tree.freeBytes, fileBytes) / BLOCK_BYTES, true);
  for (const at of [32, 40]) out.setUint32(at, k.limits.fileEntries, true);
  out.setUint32(56, 255, true);
}

export function changeMode(k: Kernel, node: Node, mode: number): void {
  k.tree.requireChangeable(node);
  node.permissions = mode & 0o7777;
}

export function changeOwner(k: Kernel, node: Node, user: number, group: number): void {
  k.tree.requireChangeable(node);
  if ([user, group].some((id) => id !== -1 && id !== USER_ID)) fail(E.PERM);
}

export function changeTimes(k: Kernel, node: Node, pointer: number): void {
  k.tree.requireChangeable(node);
  const times = pointer === 0 ? undefined : k.memory.struct(pointer, 32);
  const now = k.tree.now();
  const choose = (at: number, current: bigint): bigint => {
    const special = times?.getInt32(at + 8, true);
    if (!times || special === UTIME_NOW) return now;
    return special === UTIME_OMIT ? current : readTimespec(times, at);
  };
  node.accessed = choose(0, node.accessed);
  node.modified = choose(16, node.modified);
}

export function truncate(k: Kernel, node: Node, length: bigint): void {
  if (node instanceof Folder) fail(E.ISDIR);
  k.tree.require(node, W_OK);
  if (!(node instanceof File) || length < 0n) fail(E.INVAL);
  k.tree.resize(node, Number(length));
}

export function truncateOpen(k: Kernel, fd: number, length: bigint): void {
  const { node, writable } = k.descriptors.get(fd);
  if (!(node instanceof File) || !writable || length < 0n) fail(E.INVAL);
  k.tree.resize(node, Number(length));
}

export function listFolder(k: Kernel, fd: number, buffer: number, size: number): number {
  const folder = k.descriptors.folder(fd);
  const description = k.descriptors.get(fd);
  if (description.position === 0 || !description.listing) description.listing = [".", "..", ...folder.names()];
  const encoder = new TextEncoder();
  let used = 0;
  while (used + DIRENT_BYTES <= size) {
    const name = description.listing[description.position];
    if (name === undefined) break;
    description.position++;
    const node = name === "." ? folder : name === ".." ? (folder.parent ?? folder) : folder.get(name);
    if (!node) continue;
    const out = k.memory.newStruct(buffer + used, DIRENT_BYTES);
    out.setUint32(0, k.tree.inodeOf(node), true);
    out.setUint32(8, description.position, true);
    out.setUint16(16, DIRENT_BYTES, true);
    out.setUint8(18, node.type >> 12);
    encoder.encodeInto(name, k.memory.writable(buffer + used + 19, 255));
    used += DIRENT_BYTES;
  }
  return used;
}

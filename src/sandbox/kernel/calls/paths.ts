/** System calls that take a path. */

import { E, fail } from "../../../contract/errno.ts";
import { O } from "../fs/descriptors.ts";
import { File, Folder, Link, type Node } from "../fs/nodes.ts";
import { type Place, R_OK, W_OK } from "../fs/volume.ts";
import type { Kernel } from "../kernel.ts";

export const AT_FDCWD = -100;
export const AT_SYMLINK_NOFOLLOW = 0x100;
export const AT_REMOVEDIR = 0x200;
const AT_EMPTY_PATH = 0x1000;

function startOf(k: Kernel, dirfd: number, path: string): Folder {
  // Where such a path leads says which folder is the current one, which imports that run ahead must not assume.
  if (path.includes("..") && !path.startsWith("/")) k.run.host.admit(k, "__syscall_getcwd");
  return dirfd === AT_FDCWD || path.startsWith("/") ? k.process.cwd : k.process.descriptors.folder(dirfd);
}

/** The last name of a path, which is not followed if it is a link. */
function nameAt(k: Kernel, dirfd: number, pointer: number): Place {
  const path = k.memory.string(pointer);
  return placeOf(k, path, startOf(k, dirfd, path));
}

export function placeOf(k: Kernel, path: string, start: Folder = k.process.cwd): Place {
  const bare = path.replace(/(?<=[^/])\/+$/, "");
  return { ...k.volume.locate(start, bare, false), slash: bare !== path };
}

export function nodeAt(k: Kernel, dirfd: number, pointer: number, flags = 0): Node {
  const path = k.memory.string(pointer);
  if (path === "" && flags & AT_EMPTY_PATH) return k.process.descriptors.get(dirfd).node;
  return k.volume.find(startOf(k, dirfd, path), path, !(flags & AT_SYMLINK_NOFOLLOW));
}

export function open(k: Kernel, dirfd: number, pointer: number, flags: number, varargs: number): number {
  const path = k.memory.string(pointer);
  k.process.descriptors.free();
  const start = startOf(k, dirfd, path);
  if (flags & O.CREAT) {
    if (path.endsWith("/")) fail(E.ISDIR);
    const place = k.volume.locate(start, path, !(flags & (O.EXCL | O.NOFOLLOW)));
    if (!place.node || flags & O.EXCL) {
      return k.process.descriptors.open(k.volume.create(place, new File(), k.memory.int(varargs)), flags);
    }
  }
  const node = k.volume.find(start, path, !(flags & O.NOFOLLOW));
  const mode = flags & O.ACCMODE;
  const writes = mode !== O.RDONLY || (flags & O.TRUNC) !== 0;
  if (node instanceof Link) fail(E.LOOP);
  if (node instanceof Folder && (writes || flags & O.CREAT)) fail(E.ISDIR);
  if (flags & O.DIRECTORY && !(node instanceof Folder)) fail(E.NOTDIR);
  k.volume.require(node, (mode === O.WRONLY ? 0 : R_OK) | (writes ? W_OK : 0));
  if (flags & O.TRUNC && node instanceof File) k.volume.resize(node, 0);
  return k.process.descriptors.open(node, flags);
}

export function access(k: Kernel, dirfd: number, path: number, mode: number, flags: number): void {
  const node = nodeAt(k, dirfd, path, flags);
  if (mode & ~7) fail(E.INVAL);
  if (mode & W_OK && node.readOnly) fail(E.ROFS);
  k.volume.require(node, mode);
}

export function makeFolder(k: Kernel, dirfd: number, path: number, mode: number): void {
  k.volume.create(nameAt(k, dirfd, path), new Folder(), mode);
}

export function makeLink(k: Kernel, pointer: number, dirfd: number, path: number): void {
  const target = k.memory.string(pointer) || fail(E.NOENT);
  k.volume.create(nameAt(k, dirfd, path), new Link(target), 0);
}

export function readLink(k: Kernel, dirfd: number, path: number, buffer: number, size: number): number {
  const node = nodeAt(k, dirfd, path, AT_SYMLINK_NOFOLLOW);
  if (!(node instanceof Link) || size <= 0) fail(E.INVAL);
  const target = new TextEncoder().encode(node.target).subarray(0, size);
  k.memory.write(buffer, target);
  return target.length;
}

export function remove(k: Kernel, dirfd: number, path: number, flags: number): void {
  k.volume.remove(nameAt(k, dirfd, path), (flags & AT_REMOVEDIR) !== 0);
}

export function rename(k: Kernel, fromDirfd: number, from: number, toDirfd: number, to: number): void {
  k.volume.rename(nameAt(k, fromDirfd, from), nameAt(k, toDirfd, to));
}

export function changeFolder(k: Kernel, node: Node): void {
  k.process.cwd = node instanceof Folder ? node : fail(E.NOTDIR);
}

export function currentFolder(k: Kernel, buffer: number, size: number): number {
  const path = new TextEncoder().encode(`${k.volume.pathOf(k.process.cwd)}\0`);
  if (size >>> 0 < path.length) fail(E.RANGE);
  k.memory.write(buffer, path);
  return path.length;
}

export function setUmask(k: Kernel, mask: number): number {
  const previous = k.process.umask;
  k.process.umask = mask & 0o777;
  return previous;
}

/**
 * Those of `names` that a folder has, as they are or with `.py`. An import asks this, where a listing would cost as much
 * as the folder is large.
 */
export function namesIn(k: Kernel, path: string, names: string[]): string[] {
  const folder = k.volume.locate(startOf(k, AT_FDCWD, path), path, true).node ?? fail(E.NOENT);
  if (!(folder instanceof Folder)) fail(E.NOTDIR);
  const found: string[] = [];
  for (const name of names) for (const file of [name, `${name}.py`]) if (folder.get(file)) found.push(file);
  return found;
}

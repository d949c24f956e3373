/** A process as plain data, which can be compared, sent to another thread and stored. */

import { E, fail } from "../../contract/errno.ts";
import type { SavedDescription, SavedNode, SavedProcess } from "../../contract/process.ts";
import { Description, O } from "./fs/descriptors.ts";
import { changeLock } from "./fs/locks.ts";
import { Device, File, Folder, Link, type Node, Pipe, S_IFCHR } from "./fs/nodes.ts";
import type { Kernel } from "./kernel.ts";

/** The paths of each node that the run has touched. */
function pathsIn(root: Folder): Map<Node, string[]> {
  const paths = new Map<Node, string[]>([[root, [""]]]);
  for (const [folder, [prefix]] of paths) {
    for (const [name, node] of folder instanceof Folder ? folder.touched : []) {
      if (node) paths.get(node)?.push(`${prefix}/${name}`) ?? paths.set(node, [`${prefix}/${name}`]);
    }
  }
  return paths.set(root, ["/"]);
}

export function saveProcess({ run, volume, process, memory }: Kernel): SavedProcess {
  const { descriptors, cwd, umask, clock } = process;
  const nodes: Node[] = [];
  const indexOf = (node: Node): number => (nodes.includes(node) ? nodes.indexOf(node) : nodes.push(node) - 1);
  const descriptions = new Map<Description, SavedDescription>();
  for (const [fd, description] of descriptors.entries()) {
    const { node, flags, position, listing } = description;
    const lastListed = position > 2 ? listing?.[position - 1] : undefined;
    const locks = (node.locks ?? [])
      .filter(({ owner }) => owner === description || (owner === descriptors && !nodes.includes(node)))
      .map(({ family, exclusive, start, end }) => ({ family, exclusive, start, end: Math.min(end, 2 ** 53) }));
    const saved = descriptions.get(description) ?? {
      node: indexOf(node),
      flags,
      position,
      lastListed,
      locks,
      descriptors: [],
    };
    saved.descriptors.push([fd, descriptors.closeOnExec.has(fd)]);
    descriptions.set(description, saved);
  }
  const mappings = volume.mappings.in(memory).map(({ file, offset, pointer, length, writable }) => {
    volume.mappings.collect(file, offset, offset + length);
    return { node: indexOf(file), offset, pointer, length, writable };
  });

  const paths = pathsIn(volume.root);
  const contents: Uint8Array[] = [];
  const save = (node: Node): SavedNode => {
    const stream = (run.streams as Node[]).indexOf(node);
    if (stream >= 0) return { stream };
    const own = { inode: node.inode, mode: node.permissions, modified: `${node.modified}` };
    if (node instanceof Pipe) return { ...own, pipe: contents.push(node.buffer.content.slice(node.position)) - 1 };
    const [path = ""] = paths.get(node) ?? [];
    // A file that is open after its last name was removed, such as a `TemporaryFile`, belongs to the process alone.
    return !path && node instanceof File ? { ...own, unnamed: contents.push(node.content.slice()) - 1 } : { path };
  };
  const alarm = clock.alarm === undefined ? undefined : `${clock.alarm}`;
  return {
    cwd: indexOf(cwd),
    umask,
    alarm,
    descriptions: [...descriptions.values()],
    mappings,
    nodes: nodes.map(save),
    contents,
    hardLinks: [...paths].flatMap(([node, names]) => (node instanceof File && names.length > 1 ? [names] : [])),
  };
}

/**
 * Gives a new process what a saved one had. That may be hostile, so each path is looked up in the guest's own view, and
 * what it could not have opened gives `EBADF`. Throws an `Errno` for anything else that cannot be.
 */
export function restoreProcess({ run, volume, process, memory }: Kernel, saved: SavedProcess): void {
  const { descriptors, clock } = process;
  // Unlike the guest's lookup, this follows no link, and is not stopped by a mode that the guest gave a folder later.
  const step = (at: Node | undefined, name: string): Node | undefined =>
    at instanceof Folder ? at.get(name) : undefined;
  const find = (path: string): Node | undefined =>
    path === "/"
      ? volume.root
      : path
          .split("/")
          .slice(1)
          .reduce(step, path ? volume.root : undefined);
  for (const [first = "", ...others] of saved.hardLinks) {
    const file = find(first);
    for (const path of file instanceof File && !file.readOnly ? others : []) {
      const [node, slash] = [find(path), path.lastIndexOf("/")];
      const folder = find(path.slice(0, slash) || "/") as Folder;
      if (!(node instanceof File) || node === file || folder.readOnly) continue;
      folder.set(path.slice(slash + 1), file as File).links++;
      (file as File).references++;
    }
  }
  const filled = (file: File, index: number): File => {
    const content = saved.contents[index] ?? fail(E.INVAL);
    volume.resize(file, content.length);
    file.content.write(content, 0);
    return file;
  };
  const nodes = saved.nodes.map((node): Node | undefined => {
    if ("stream" in node) return run.streams[node.stream];
    if ("path" in node) return find(node.path);
    const own = { inode: node.inode, permissions: node.mode, modified: BigInt(node.modified), references: 0 };
    if ("unnamed" in node) return Object.assign(filled(new File(), node.unnamed), own, { links: 0 });
    const pipe = Object.assign(new Pipe(), own);
    filled(pipe.buffer, node.pipe);
    return pipe;
  });

  descriptors.closeAll();
  for (const { node: index, flags, position, lastListed, locks, descriptors: numbers } of saved.descriptions) {
    const node = nodes[index];
    const isOpen = node && !(node instanceof Link) && !((node.readOnly || node instanceof Folder) && flags & O.ACCMODE);
    // One that is gone keeps its number, or the next file to be opened would get what is written to it.
    const gone = (): Device => new Device(S_IFCHR, { read: () => fail(E.BADF), write: () => fail(E.BADF) });
    const description = Object.assign(new Description(volume, isOpen ? node : gone(), flags), { position });
    if (lastListed !== undefined && node instanceof Folder) {
      description.listing = [".", "..", lastListed, ...node.names().filter((name) => name > lastListed)];
      description.position = 3;
    }
    for (const [fd, closeOnExec] of numbers) descriptors.assign(fd, description, closeOnExec ? O.CLOEXEC : 0);
    for (const lock of locks) {
      changeLock(description.node, { ...lock, owner: lock.family === "flock" ? description : descriptors }, true);
    }
  }
  for (const { node: index, ...mapping } of saved.mappings) {
    const file = nodes[index];
    if (!(file instanceof File) || (mapping.writable && file.readOnly)) continue;
    volume.mappings.requireRoom();
    memory.writable(mapping.pointer, mapping.length);
    volume.mappings.add({ ...mapping, file, memory });
    // The file may have been replaced between the cells.
    volume.mappings.spread(file, mapping.offset, mapping.offset + mapping.length);
  }
  const cwd = nodes[saved.cwd];
  // A folder that has no parent acts as one that was removed.
  process.cwd = cwd instanceof Folder ? cwd : new Folder();
  process.umask = saved.umask & 0o777;
  clock.alarm = saved.alarm === undefined ? undefined : BigInt(saved.alarm);
}

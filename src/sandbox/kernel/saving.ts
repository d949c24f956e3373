/** A process as plain data, which can be compared, sent to another thread and stored. */

import type { SavedDescription, SavedNode, SavedProcess } from "../../contract/process.ts";
import type { Description } from "./fs/descriptors.ts";
import { File, Folder, type Node, Pipe } from "./fs/nodes.ts";
import type { Kernel } from "./kernel.ts";

/** Where each node that the run has touched is now. One with several names has the first. */
function pathsIn(folder: Folder, prefix = "/", paths = new Map<Node, string>([[folder, "/"]])): Map<Node, string> {
  for (const [name, node] of folder.touched) {
    if (node && !paths.has(node)) paths.set(node, prefix + name);
    if (node instanceof Folder) pathsIn(node, `${prefix}${name}/`, paths);
  }
  return paths;
}

export function saveProcess({ run, volume, process, memory }: Kernel): SavedProcess {
  const { descriptors, cwd, umask, clock } = process;
  const nodes: Node[] = [];
  const indexOf = (node: Node): number => (nodes.includes(node) ? nodes.indexOf(node) : nodes.push(node) - 1);
  const descriptions = new Map<Description, SavedDescription>();
  for (const [fd, description] of descriptors.entries()) {
    const { node, flags, position } = description;
    const locks = (node.locks ?? [])
      .filter(({ owner }) => owner === description || owner === descriptors)
      .map(({ family, exclusive, start, end }) => ({ family, exclusive, start, end: Math.min(end, 2 ** 53) }));
    const saved = descriptions.get(description) ?? { node: indexOf(node), flags, position, locks, descriptors: [] };
    saved.descriptors.push([fd, descriptors.closeOnExec.has(fd)]);
    descriptions.set(description, saved);
  }
  const mappings = volume.mappings.in(memory).map(({ file, offset, pointer, length, writable }) => {
    volume.mappings.collect(file, offset, offset + length);
    return { node: indexOf(file), offset, pointer, length, writable };
  });

  let paths: Map<Node, string> | undefined;
  const save = (node: Node): SavedNode => {
    const stream = (run.streams as Node[]).indexOf(node);
    if (stream >= 0) return { stream };
    if (node === volume.work) return { path: "/work" };
    if (node instanceof Pipe) return { pipe: node.buffer.content.slice(node.position) };
    paths ??= pathsIn(volume.root);
    const path = paths.get(node);
    // A file that is open after its last name was removed, such as a `TemporaryFile`, belongs to the process alone.
    return path === undefined && node instanceof File ? { unnamed: node.content.slice() } : { path: path ?? "" };
  };
  const alarm = clock.alarm === undefined ? undefined : `${clock.alarm}`;
  return {
    cwd: indexOf(cwd),
    umask,
    alarm,
    descriptions: [...descriptions.values()],
    mappings,
    nodes: nodes.map(save),
  };
}

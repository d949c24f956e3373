/** What a run changed, as its result reports it. */

import type { FileAttributes, WrittenFiles } from "../../../contract/backend.ts";
import type { NodeChange } from "../../../contract/cell.ts";
import { sameBytes } from "../../../files/bytes.ts";
import { attributesOf, type InputOrigin, InputTree } from "./inputs.ts";
import { File, Folder, Link, type Node } from "./nodes.ts";
import type { Volume } from "./volume.ts";

const PATH_MAX = 4096;

export interface Changes {
  files: WrittenFiles;
  attributes: FileAttributes;
  deleted: string[];
  /** Links that no copy can stand for. */
  leftOut: string[];
  /** The links of a folder other than the working directory. */
  links: [path: string, target: string][];
}

/** A folder, as it is reached by one path, and the inputs that were given at that path. */
interface Visit {
  prefix: string;
  folder: Folder;
  given: InputOrigin | undefined;
  /** Whether the path goes through a link. */
  isCopy: boolean;
  outer: Visit | undefined;
}

function isInside(visit: Visit | undefined, folder: Folder): boolean {
  return visit !== undefined && (visit.folder === folder || isInside(visit.outer, folder));
}

/** The names under which a folder can differ from the inputs at its path. */
function suspects(folder: Folder, given: InputOrigin | undefined): string[] {
  if (folder.origin === given) return [...folder.touched.keys()].sort();
  return [...new Set([...folder.names(), ...(given?.listing().keys() ?? [])])].sort();
}

/** The inputs in the folder that was given under a name, if one was. */
function givenFolder(given: InputOrigin | undefined, name: string): InputOrigin | undefined {
  const input = given?.listing().get(name);
  if (!given || !(input instanceof InputTree)) return undefined;
  return ((given.made.get(name) ?? given.nodeOf(name, input)) as Folder).origin as InputOrigin;
}

/** The paths of the inputs in a folder, its own included. */
function inputsUnder(given: InputOrigin, prefix: string): string[] {
  const inside = [...given.listing().keys()].flatMap((name) => {
    const folder = givenFolder(given, name);
    return folder ? inputsUnder(folder, `${prefix}${name}/`) : prefix + name;
  });
  return given.tree.named ? [prefix, ...inside] : inside;
}

/** How a writable folder differs from its inputs, with links as links. It is what a state keeps. */
export function nodeChanges(top: Folder): NodeChange[] {
  const changes: NodeChange[] = [];
  const visits = [{ prefix: "", folder: top, given: top.origin as InputOrigin | undefined }];
  for (const { prefix, folder, given } of visits) {
    for (const name of suspects(folder, given)) {
      const [path, node] = [prefix + name, folder.get(name)];
      if (!node || node instanceof Link) {
        changes.push([path, node && { link: node.target }]);
        continue;
      }
      const attributes = { mode: node.permissions, mtimeMs: Number(node.modified / 1000n) / 1000 };
      changes.push([node instanceof Folder ? `${path}/` : path, { ...attributes, inode: node.inode }]);
      if (node instanceof Folder) visits.push({ prefix: `${path}/`, folder: node, given: givenFolder(given, name) });
    }
  }
  return changes;
}

/** A file's bytes, unless they are those of the input at its path. */
function changedBytes(
  volume: Volume,
  file: File,
  given: InputOrigin | undefined,
  name: string,
): Uint8Array | undefined {
  volume.mappings.collect(file, 0, file.size);
  if (given?.made.get(name) === file && !file.content.modified) return undefined;
  const input = given?.listing().get(name);
  const before = input && given?.nodeOf(name, input);
  const bytes = file.content.slice();
  const isSame = before instanceof File && before.size === bytes.length && sameBytes(bytes, before.content.slice());
  return isSame ? undefined : bytes;
}

/**
 * How a writable folder differs from the inputs `given`. In the working directory a new link counts as a copy of the
 * file or folder that it leads to, so no link leaves the sandbox. The result is `undefined` when the copies or a path
 * are too large to hand over.
 */
export function changesIn(
  volume: Volume,
  top: Folder,
  given: InputOrigin | undefined,
  maxCopiedBytes: number,
): Changes | undefined {
  const changes: Changes = { files: [], attributes: [], deleted: [], leftOut: [], links: [] };
  const deleted: string[][] = [];
  const seen = new Set<Node>();
  let copied = 0;
  const visits: Visit[] = [{ prefix: "", folder: top, given, isCopy: false, outer: undefined }];
  for (const visit of visits) {
    const { prefix, folder, given } = visit;
    if (!given && prefix !== "" && folder.empty) changes.files.push([prefix, new Uint8Array()]);
    for (const name of suspects(folder, given)) {
      const path = prefix + name;
      if (path.length >= PATH_MAX) return undefined;
      const [child, input, givenInside] = [folder.get(name), given?.listing().get(name), givenFolder(given, name)];
      if (child instanceof Link && top !== volume.work) changes.links.push([path, child.target]);
      if (child instanceof Link && (top !== volume.work || (input && "link" in input && input.link === child.target)))
        continue;
      const node = child instanceof Link ? volume.peek(folder, name) : child;
      const isCopy = visit.isCopy || child !== node;
      if (visit.isCopy) copied += PATH_MAX;
      const isFile = node instanceof File;
      const isFolder = node instanceof Folder && node !== volume.root && !(isCopy && isInside(visit, node));
      if (isFile && (isCopy || seen.has(node))) copied += node.size;
      else if (isFile && node.links > 1) seen.add(node);
      if (copied > maxCopiedBytes) return undefined;

      const bytes = isFile ? changedBytes(volume, node, given, name) : undefined;
      if (bytes) changes.files.push([path, bytes]);
      if (isFolder) visits.push({ prefix: `${path}/`, folder: node, given: givenInside, isCopy, outer: visit });
      if (isFile || isFolder) {
        const { mode = isFile ? 0o644 : 0o755, mtimeMs = given?.supply.timeMs ?? 0 } = attributesOf(input);
        const now = { mode: node.permissions & 0o777, mtimeMs: Number(node.modified / 1_000_000n) };
        if (bytes || (isFolder && !givenInside) || now.mode !== (mode & 0o777) || now.mtimeMs !== Math.floor(mtimeMs))
          changes.attributes.push([isFile ? path : `${path}/`, now]);
      } else if (child) changes.leftOut.push(path);
      if (givenInside && !isFolder) deleted.push(inputsUnder(givenInside, `${path}/`));
      else if (input && !givenInside && !isFile) deleted.push([path]);
    }
  }
  changes.deleted = deleted.flat().sort();
  return changes;
}

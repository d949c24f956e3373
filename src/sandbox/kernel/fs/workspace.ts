import type { FileAttributes, WrittenFiles } from "../../../contract/backend.ts";
import { dataOf } from "../../../contract/job.ts";
import { sameBytes } from "../../../files/bytes.ts";
import { InputFolder, type InputTree } from "./inputs.ts";
import { EMPTY, File, Folder, Link, SourceFile } from "./nodes.ts";
import type { Tree } from "./tree.ts";

const PATH_MAX = 4096;

export interface Changes {
  files: WrittenFiles;
  attributes: FileAttributes;
  deleted: string[];
}

/** A folder, as it is reached by one path. */
interface Visit {
  prefix: string;
  folder: Folder;
  /** Whether the path goes through a link. */
  isCopy: boolean;
  outer: Visit | undefined;
}

function isInside(visit: Visit | undefined, folder: Folder): boolean {
  return visit !== undefined && (visit.folder === folder || isInside(visit.outer, folder));
}

/** The names under which a folder can differ from the inputs at its path. */
function suspects({ folder, prefix }: Visit, inputs: InputTree): string[] {
  const inPlace = folder instanceof InputFolder && folder.inputs === inputs && folder.prefix === prefix;
  const [now, before] = inPlace ? [folder.children.keys(), folder.taken] : [folder.names(), inputs.folders.get(prefix)];
  return [...new Set([...now, ...(before ?? [])])].sort();
}

/**
 * How a folder differs from the request's files. In the working directory a new link counts as a copy of the file or
 * folder that it leads to, so no link leaves the sandbox. One that cannot be copied is noted as missing. The result is
 * `undefined` when the copies or a path are too large to hand over.
 */
export function changesIn(tree: Tree, top: Folder, inputs: InputTree, maxCopiedBytes: number): Changes | undefined {
  const files: Changes["files"] = [];
  const attributes: FileAttributes = [];
  const deleted: string[][] = [];
  const seen = new Set<File | SourceFile>();
  let copied = 0;
  const visits: Visit[] = [{ prefix: "", folder: top, isCopy: false, outer: undefined }];
  for (const visit of visits) {
    const { prefix, folder } = visit;
    if (!inputs.folders.has(prefix) && folder.empty) files.push([prefix, EMPTY.slice()]);
    for (const name of suspects(visit, inputs)) {
      const path = prefix + name;
      if (path.length >= PATH_MAX) return undefined;
      const child = folder.get(name);
      const input = inputs.files.get(path);
      if (child instanceof Link && (top !== tree.work || (input && "link" in input && input.link === child.target)))
        continue;
      const node = child instanceof Link ? tree.peek(folder, name) : child;
      const isCopy = visit.isCopy || child !== node;
      if (visit.isCopy) copied += PATH_MAX;
      const isFile = node instanceof File || node instanceof SourceFile;
      const isFolder = node instanceof Folder && node !== tree.root && !(isCopy && isInside(visit, node));
      if (isFile && (isCopy || seen.has(node))) copied += node.size;
      else if (isFile && node.links > 1) seen.add(node);
      if (copied > maxCopiedBytes) return undefined;
      const count = files.length;
      if (isFile) {
        const content = node instanceof File ? tree.contentOf(node, 0, node.size) : node.source.read(node.path);
        if (!sameBytes(content, dataOf(input))) files.push([path, new Uint8Array(content)]);
      } else if (isFolder) visits.push({ prefix: `${path}/`, folder: node, isCopy, outer: visit });
      else if (child) tree.leaveOut(path);
      if (isFile || isFolder) {
        const key = isFile ? path : `${path}/`;
        const given = inputs.files.get(key);
        const { mode = isFile ? 0o644 : 0o755, mtimeMs = (top as InputFolder).timeMs } =
          given && "data" in given ? given : {};
        const now = { mode: node.permissions & 0o777, mtimeMs: Number(node.modified / 1_000_000n) };
        const isNew = files.length > count || (isFolder && !inputs.folders.has(key));
        if (isNew || now.mode !== mode || now.mtimeMs !== mtimeMs) attributes.push([key, now]);
      }
      if (input ? !isFile : !isFolder) deleted.push(input ? [path] : inputs.under(`${path}/`));
    }
  }
  return { files, attributes, deleted: deleted.flat().sort() };
}

import { sameBytes } from "../../../files/bytes.ts";
import { EMPTY, File, Folder, Link, SourceFile } from "./nodes.ts";
import type { Tree } from "./tree.ts";

const PATH_MAX = 4096;

export interface Changes {
  files: [path: string, content: Uint8Array][];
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

/** Fills the working directory with a request's files. */
export function populate(work: Folder, files: ReadonlyMap<string, Uint8Array>): void {
  for (const [path, content] of files) {
    const names = path.split("/");
    const last = names.pop() as string;
    let folder = work;
    for (const name of names) folder = (folder.get(name) as Folder | undefined) ?? folder.set(name, new Folder());
    if (last !== "") folder.set(last, new File(content));
  }
}

/**
 * How the working directory differs from the request's files. A link counts as a copy of the file or folder that it
 * leads to, so no link leaves the sandbox. One that cannot be copied is noted as missing. The result is `undefined`
 * when the copies or a path are too large to hand over.
 */
export function changesIn(
  tree: Tree,
  work: Folder,
  inputs: ReadonlyMap<string, Uint8Array>,
  maxCopiedBytes: number,
): Changes | undefined {
  const files: Changes["files"] = [];
  const present = new Set<string>();
  const inputFolders = new Set<string>();
  for (const path of inputs.keys()) {
    for (let end = path.indexOf("/"); end >= 0; end = path.indexOf("/", end + 1))
      inputFolders.add(path.slice(0, end + 1));
  }
  const seen = new Set<File | SourceFile>();
  let copied = 0;
  const visits: Visit[] = [{ prefix: "", folder: work, isCopy: false, outer: undefined }];
  for (const visit of visits) {
    const { prefix, folder } = visit;
    const names = folder.names();
    present.add(prefix);
    if (prefix !== "" && names.length === 0 && !inputFolders.has(prefix)) files.push([prefix, EMPTY.slice()]);
    for (const name of names) {
      const path = prefix + name;
      if (path.length >= PATH_MAX) return undefined;
      const child = folder.get(name);
      const node = child instanceof Link ? tree.peek(folder, name) : child;
      const isCopy = visit.isCopy || child !== node;
      if (visit.isCopy) copied += PATH_MAX;
      const isFile = node instanceof File || node instanceof SourceFile;
      if (isFile && (isCopy || seen.has(node))) copied += node.size;
      else if (isFile && node.links > 1) seen.add(node);
      if (copied > maxCopiedBytes) return undefined;
      if (isFile) {
        present.add(path);
        const content = node instanceof File ? tree.contentOf(node, 0, node.size) : node.source.read(node.path);
        if (!sameBytes(content, inputs.get(path))) files.push([path, new Uint8Array(content)]);
      } else if (node instanceof Folder && node !== tree.root && !(isCopy && isInside(visit, node))) {
        visits.push({ prefix: `${path}/`, folder: node, isCopy, outer: visit });
      } else {
        tree.leaveOut(path);
      }
    }
  }
  return { files, deleted: [...inputs.keys()].filter((path) => !present.has(path)) };
}

import type { WrittenFiles } from "../../../contract/backend.ts";
import { dataOf, type InputFiles } from "../../../contract/job.ts";
import { sameBytes } from "../../../files/bytes.ts";
import { foldersOf } from "../../../files/paths.ts";
import { EMPTY, File, Folder, Link, SourceFile } from "./nodes.ts";
import type { Tree } from "./tree.ts";

const PATH_MAX = 4096;

export interface Changes {
  files: WrittenFiles;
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

/** Fills a folder with a request's files. */
export function populate(top: Folder, files: InputFiles): void {
  for (const [path, file] of files) {
    const names = path.split("/");
    const last = names.pop() as string;
    let folder = top;
    for (const name of names) folder = (folder.get(name) as Folder | undefined) ?? folder.set(name, new Folder());
    const node =
      last === "" ? folder : folder.set(last, "link" in file ? new Link(file.link) : new File(dataOf(file) ?? EMPTY));
    if ("mode" in file) node.permissions = file.mode;
  }
}

/**
 * How a folder differs from the request's files. In the working directory a new link counts as a copy of the file or
 * folder that it leads to, so no link leaves the sandbox. One that cannot be copied is noted as missing. The result is
 * `undefined` when the copies or a path are too large to hand over.
 */
export function changesIn(tree: Tree, top: Folder, inputs: InputFiles, maxCopiedBytes: number): Changes | undefined {
  const files: Changes["files"] = [];
  const present = new Set<string>();
  const inputFolders = foldersOf(inputs.keys());
  const seen = new Set<File | SourceFile>();
  let copied = 0;
  const visits: Visit[] = [{ prefix: "", folder: top, isCopy: false, outer: undefined }];
  for (const visit of visits) {
    const { prefix, folder } = visit;
    const names = folder.names();
    present.add(prefix);
    if (prefix !== "" && names.length === 0 && !inputFolders.has(prefix)) files.push([prefix, EMPTY.slice()]);
    for (const name of names) {
      const path = prefix + name;
      if (path.length >= PATH_MAX) return undefined;
      const child = folder.get(name);
      const input = inputs.get(path);
      if (child instanceof Link && (top !== tree.work || (input && "link" in input && input.link === child.target))) {
        present.add(path);
        continue;
      }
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
        if (!sameBytes(content, dataOf(input))) files.push([path, new Uint8Array(content)]);
      } else if (node instanceof Folder && node !== tree.root && !(isCopy && isInside(visit, node))) {
        visits.push({ prefix: `${path}/`, folder: node, isCopy, outer: visit });
      } else {
        tree.leaveOut(path);
      }
    }
  }
  return { files, deleted: [...inputs.keys()].filter((path) => !present.has(path)) };
}

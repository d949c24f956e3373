/** A state's files. They never change: edits make others, which share their bytes. */

import type { InputAttributes } from "../contract/job.ts";
import { invalid } from "../contract/refusal.ts";
import { ENTRY_BYTES } from "../files/budget.ts";
import { Chunk } from "./chunks.ts";
import { Counted } from "./counted.ts";
import type { OutsideFile } from "./outside.ts";

/** Far more than the folders on the way to any real files take. */
const MAX_IMPLIED_BYTES = 32 * 1024 * 1024;
export const NO_BYTES: Uint8Array = new Uint8Array();

export type Attributes = InputAttributes & { mode: number; mtimeMs: number };
/** A file, a folder or a link, in the form of a job's inputs. */
export type Entry = (Attributes & ({ lazy: Chunk | OutsideFile } | { data: Uint8Array })) | { link: string };
/** By relative path. A folder's ends in `/`, and every folder is there. */
export type Tree = ReadonlyMap<string, Entry>;
/** Without an entry it removes the path, whatever is there, with all below it. */
export type Edit = [path: string, entry: Entry | undefined];

export const FIELDS = ["files", "tmpFiles"] as const;
export type Field = (typeof FIELDS)[number];
export type Edits = Record<Field, Edit[]>;

export const contentOf = (entry: Entry | undefined): Chunk | OutsideFile | undefined =>
  entry && "lazy" in entry ? entry.lazy : undefined;

/** What an entry counts for against a limit. A file of the host's counts only as it is read. */
export function costOf([path, entry]: Edit): number {
  const content = contentOf(entry);
  return path.length + ENTRY_BYTES + (content instanceof Chunk ? content.size : 0);
}

export class Files extends Counted {
  readonly files: Tree;
  readonly tmpFiles: Tree;
  readonly bytes: number = 0;

  constructor(files: Tree = new Map(), tmpFiles: Tree = new Map()) {
    super();
    this.files = files;
    this.tmpFiles = tmpFiles;
    for (const edit of [...files, ...tmpFiles]) {
      const content = contentOf(edit[1]);
      if (content) this.hold(content);
      this.bytes += costOf(edit);
    }
  }

  /** Throws a `Refusal`. */
  with(edits: Edits): Files {
    if (edits.files.length + edits.tmpFiles.length === 0) return this;
    return new Files(edited(this.files, edits.files), edited(this.tmpFiles, edits.tmpFiles));
  }
}

/** The folder that holds a path, as `a/b/`, or `""` for the top. */
const parentOf = (path: string): string => path.slice(0, path.lastIndexOf("/", path.length - 2) + 1);
const nameOf = (path: string): string => (path.endsWith("/") ? path.slice(0, -1) : path);

/** Removals come first. An entry replaces whatever is in its way, and the folders that lead to it are made. */
function edited(before: Tree, edits: Edit[]): Tree {
  if (edits.length === 0) return before;
  const tree = new Map(before);
  /** Whether each folder goes. The answers are kept, since a path can lie in thousands of them. */
  const removed = new Map<string, boolean>();
  const goes = (folder: string): boolean => {
    const answer = removed.get(folder) ?? (folder !== "" && goes(parentOf(folder)));
    removed.set(folder, answer);
    return answer;
  };
  for (const [path, entry] of edits) {
    const folder = `${nameOf(path)}/`;
    if (!entry || path === folder) tree.delete(nameOf(path));
    if ((!entry || path !== folder) && tree.has(folder)) removed.set(folder, true);
  }
  for (const path of removed.size > 0 ? before.keys() : []) {
    if (goes(path.endsWith("/") ? path : parentOf(path))) tree.delete(path);
  }

  let impliedBytes = 0;
  for (const [path, entry] of edits) {
    if (!entry) continue;
    if (!path.endsWith("/") && tree.has(`${path}/`)) invalid(`${JSON.stringify(path)} cannot be a file and a folder.`);
    tree.set(path, entry).delete(path.endsWith("/") ? nameOf(path) : "");
    for (let folder = parentOf(path); folder !== "" && !tree.has(folder); folder = parentOf(folder)) {
      impliedBytes += folder.length + ENTRY_BYTES;
      if (impliedBytes > MAX_IMPLIED_BYTES) invalid("The files lie in too many folders.");
      tree.set(folder, { data: NO_BYTES, mode: 0o755, mtimeMs: "link" in entry ? 0 : entry.mtimeMs });
      tree.delete(nameOf(folder));
    }
  }
  return tree;
}

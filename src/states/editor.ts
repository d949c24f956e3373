/** Works out the edits of one cell: what enters before it, what it finds in the host's folder, and what it leaves. */

import type { WrittenFiles } from "../contract/backend.ts";
import type { NodeChange } from "../contract/cell.ts";
import { dataOf, type InputAttributes, type InputFile, type InputFiles } from "../contract/job.ts";
import { sameBytes } from "../files/bytes.ts";
import { sharedCopy } from "../files/shared-copy.ts";
import { Chunk } from "./chunks.ts";
import { contentOf, type Edit, type Entry, NO_BYTES, type Tree } from "./files.ts";
import { type OutsideEntry, OutsideFile } from "./outside.ts";

/** The entry that a workspace's file was last found to equal, so that it is not compared again for each cell. */
const equals = new WeakMap<InputFile, Entry>();

export class Editor {
  /** The highest number that a file has been given. */
  inodes: number;
  readonly #keep: (bytes: Uint8Array) => Chunk;

  constructor(inodes: number, keep: (bytes: Uint8Array) => Chunk) {
    this.inodes = inodes;
    this.#keep = keep;
  }

  /** Lays a request's files over a tree. `timeMs` is for those that have no time of their own. */
  layOver(tree: Tree, given: InputFiles, timeMs: number): Edit[] {
    const edits: Edit[] = [];
    for (const [path, file] of given) {
      const before = tree.get(path);
      if (before && equals.get(file) === before) continue;
      const entry = this.#entryOf(path, file, before, timeMs);
      equals.set(file, entry);
      if (entry !== before) edits.push([path, entry]);
    }
    return edits;
  }

  #entryOf(path: string, file: InputFile, before: Entry | undefined, timeMs: number): Entry {
    if ("link" in file) return before && "link" in before && before.link === file.link ? before : file;
    const old = before && !("link" in before) ? before : undefined;
    const [bytes, content] = [dataOf(file) as Uint8Array, contentOf(old)];
    const isFolder = path.endsWith("/");
    const isSame =
      isFolder || (content instanceof Chunk && content.size === bytes.length && sameBytes(bytes, content.bytes));
    const { mode = old?.mode ?? (isFolder ? 0o755 : 0o644), mtimeMs } = file as InputAttributes;
    if (old && isSame && old.mode === mode && (mtimeMs ?? Math.floor(old.mtimeMs)) === Math.floor(old.mtimeMs))
      return old;
    // It is as if the file were written in place, so a database that is open sees the new one.
    const attributes = { mode, mtimeMs: mtimeMs ?? timeMs, inode: old ? old.inode : ++this.inodes };
    if (isFolder) return { ...old, ...attributes, data: NO_BYTES };
    return { ...attributes, lazy: isSame ? (content as Chunk) : this.#keep(bytes) };
  }

  /** An edit from the host's folder. */
  fromOutside(tree: Tree, path: string, found: OutsideEntry | undefined): Edit {
    if (!found) return [path, undefined];
    const before = tree.get(path);
    const attributes = { mode: found.mode, mtimeMs: found.mtimeMs, inode: (before as InputAttributes)?.inode };
    if (found.size === undefined) return [path, { ...attributes, data: NO_BYTES, unlisted: true }];
    return [path, { ...attributes, lazy: new OutsideFile(path, found.size, found.version) }];
  }

  /** What a cell left. `written` has the bytes of the files that it changed, which the result keeps too. */
  left(tree: Tree, changes: NodeChange[], written: WrittenFiles): Edit[] {
    const bytesAt = new Map(written);
    return changes.flatMap(([path, node]): Edit[] => {
      const before = tree.get(path) as (InputAttributes & { link?: string }) | undefined;
      if (!node) return before || tree.has(`${path}/`) ? [[path, undefined]] : [];
      if ("link" in node) return before?.link === node.link ? [] : [[path, node]];
      const bytes = path.endsWith("/") ? undefined : bytesAt.get(path);
      const { mode, mtimeMs, inode = node.inode } = before ?? {};
      if (!bytes && mode === node.mode && mtimeMs === node.mtimeMs && inode === node.inode) return [];
      if (path.endsWith("/")) return [[path, { ...node, data: NO_BYTES, unlisted: before?.unlisted }]];
      const lazy = (!bytes && contentOf(tree.get(path))) || this.#keep(sharedCopy(bytes ?? NO_BYTES));
      return [[path, { ...node, lazy }]];
    });
  }
}

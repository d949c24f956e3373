/** A job's files, as they cross to a worker. */

import { LRUCache } from "lru-cache";
import type { InputFile, InputFiles } from "../../contract/job.ts";
import { concat } from "../../files/bytes.ts";
import { origins } from "../../files/kept.ts";
import { InputTree } from "../../sandbox/kernel/fs/inputs.ts";

/** Each end keeps this much of the files that last. They see the same ones in the same order, so they forget alike. */
const KEPT = { maxSize: 64 * 1024 * 1024, max: 64 };
/** Smaller files cross in one buffer, since each buffer costs as much as thousands of bytes do. */
const SMALL_BYTES = 16 * 1024;

export interface FileParcel {
  /** Of files that last. The rest is then how they differ from those that the worker has, if it has any. */
  origin: { id: number; bytes: number } | undefined;
  removed: string[];
  paths: string[];
  /** For each path, the file, or its length in `small`. */
  files: (InputFile | number)[];
  small: Uint8Array;
}

export class FilePacker {
  readonly #sent = new LRUCache<number, InputFiles>(KEPT);

  pack(all: InputFiles): FileParcel | undefined {
    if (all.size === 0) return undefined;
    const origin = origins.get(all);
    const known = origin && this.#sent.get(origin.id);
    if (origin) this.#sent.set(origin.id, all, { size: origin.bytes + 1 });
    const [paths, files, small]: [string[], FileParcel["files"], Uint8Array[]] = [[], [], []];
    let common = 0;
    for (const [path, file] of all) {
      const before = known?.get(path);
      if (before) common++;
      if (before === file) continue;
      const isSmall = file instanceof Uint8Array && file.length < SMALL_BYTES;
      if (isSmall) small.push(file);
      paths.push(path);
      files.push(isSmall ? file.length : file);
    }
    const removed = known && common < known.size ? [...known.keys()].filter((path) => !all.has(path)) : [];
    return { origin, removed, paths, files, small: concat(small) };
  }
}

export class FileUnpacker {
  /** An entry is wrapped anew each time, or the cache would not take its new size. */
  readonly #kept = new LRUCache<number, [InputTree]>(KEPT);

  unpack(parcel: FileParcel | undefined): InputTree {
    if (!parcel) return InputTree.NONE;
    const { origin, removed, paths, files, small } = parcel;
    const [tree] = (origin && this.#kept.get(origin.id)) ?? [new InputTree()];
    if (origin) this.#kept.set(origin.id, [tree], { size: origin.bytes + 1 });
    for (const path of removed) tree.delete(path);
    let end = 0;
    for (const [index, file] of files.entries()) {
      if (typeof file === "number") end += file;
      tree.set(paths[index] as string, typeof file === "number" ? small.subarray(end - file, end) : file);
    }
    return tree;
  }
}

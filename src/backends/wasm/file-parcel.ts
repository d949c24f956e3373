/** A job's files, as they cross to a worker. */

import type { Answer, Fetch, InputAttributes, InputFile, InputFiles, Job, SentFile } from "../../contract/job.ts";
import { dataOf } from "../../contract/job.ts";
import { concat, LARGE_BYTES } from "../../files/bytes.ts";
import { InputTree } from "../../sandbox/kernel/fs/inputs.ts";

/** Smaller files cross in one buffer, since each buffer costs as much as thousands of bytes do. */
const SMALL_BYTES = 16 * 1024;

/** How files differ from those that a worker has. Arrays of numbers cross much faster than an object for each file. */
export interface FileParcel {
  /** Whether they replace those, and are no difference. */
  isWhole?: boolean;
  removed: string[];
  paths: string[];
  /** For each path, the file, or its length in `small`. */
  files: (SentFile | number)[];
  /** For each file in `small`, its mode, its time and its inode. One that it lacks is NaN. */
  attributes: number[];
  small: Uint8Array;
}

/** A large file stays where it is, and a worker that can wait fetches the parts that its run reads. */
function toSend(file: InputFile, canFetch: boolean): SentFile {
  if (file instanceof Uint8Array) return canFetch && file.length >= LARGE_BYTES ? { size: file.length } : file;
  if ("link" in file) return file;
  const { mode, mtimeMs, inode, unlisted } = file;
  const size = "lazy" in file ? file.lazy.size : file.data.length;
  const stays = "lazy" in file ? canFetch || file.lazy.partial : canFetch && size >= LARGE_BYTES;
  return { mode, mtimeMs, inode, unlisted, ...(stays ? { size } : { data: dataOf(file) as Uint8Array }) };
}

/** An input's bytes, if it is a file and they are in memory. */
const heldBy = (file: InputFile): Uint8Array | undefined => ("lazy" in file ? file.lazy.held : dataOf(file));

/** `known` is what the worker has of the same files. */
export function packFiles(all: InputFiles, known: InputFiles | undefined, canFetch: boolean): FileParcel | undefined {
  if (all === known || all.size + (known?.size ?? 0) === 0) return undefined;
  const [paths, files, attributes, small]: [string[], FileParcel["files"], number[], Uint8Array[]] = [[], [], [], []];
  let common = 0;
  for (const [path, file] of all) {
    const before = known?.get(path);
    if (before) common++;
    if (before === file) continue;
    const { mode = Number.NaN, mtimeMs = Number.NaN, inode = Number.NaN, unlisted } = file as InputAttributes;
    const data = heldBy(file);
    const isSmall = data && data.length < SMALL_BYTES && !unlisted;
    if (isSmall) small.push(data);
    if (isSmall) attributes.push(mode, mtimeMs, inode);
    paths.push(path);
    files.push(isSmall ? data.length : toSend(file, canFetch));
  }
  const removed = known && common < known.size ? [...known.keys()].filter((path) => !all.has(path)) : [];
  return { removed, paths, files, attributes, small: concat(small) };
}

/** About how much of these files a worker holds. */
export function heldBytes(all: InputFiles, canFetch: boolean): number {
  let bytes = 1;
  for (const file of all.values()) {
    const length = "lazy" in file && !canFetch ? file.lazy.size : (heldBy(file)?.length ?? 0);
    bytes += 128 + (canFetch && length >= LARGE_BYTES ? 0 : length);
  }
  return bytes;
}

export function unpackFiles(parcel: FileParcel | undefined, known: InputTree | undefined): InputTree {
  if (!parcel) return known ?? InputTree.NONE;
  const { removed, paths, files, attributes, small } = parcel;
  const tree = known ?? new InputTree();
  for (const path of removed) tree.set(path, undefined);
  let [end, described] = [0, 0];
  const next = (): number | undefined =>
    Number.isNaN(attributes[described++]) ? undefined : attributes[described - 1];
  // A view would keep all of this parcel for as long as one of its files lasts, and a workspace gets many parcels.
  const cut = known && !parcel.isWhole ? "slice" : "subarray";
  for (const [index, file] of files.entries()) {
    const path = paths[index] as string;
    if (typeof file === "number") {
      tree.set(path, { data: small[cut](end, end + file), mode: next(), mtimeMs: next(), inode: next() });
      end += file;
    } else tree.set(path, file);
  }
  return tree;
}

/** Answers a worker that wants more of a job's inputs than it was sent. Only those inputs can be reached. */
export function fetchInput({ files, tmpFiles, cell }: Job, { path, offset, length }: Fetch): Answer {
  const file = (path.startsWith("/work/") ? files : tmpFiles).get(path.replace(/^\/\w+\//, ""));
  try {
    if (path.endsWith("/")) return new TextEncoder().encode(JSON.stringify(cell?.supply.list(path)));
    if (cell) return cell.supply.read(path, offset, length);
    return file && "lazy" in file
      ? file.lazy.read(offset, length)
      : (dataOf(file) as Uint8Array).slice(offset, offset + length);
  } catch (error) {
    return { kind: "crashed", cause: "input", detail: `${path}: ${(error as Error).message}` };
  }
}

/** Sends a job's files to a worker: at once, or as its run reads them. */

import type { Answer, Fetch, InputAttributes, InputFile, InputFiles, Job, SentFile } from "../../contract/job.ts";
import { dataOf } from "../../contract/job.ts";
import { concat, LARGE_BYTES } from "../../files/bytes.ts";
import type { FileParcel } from "./parcel.ts";

/** Smaller files cross in one buffer, since each buffer costs as much as thousands of bytes do. */
const SMALL_BYTES = 16 * 1024;
/** What a worker spends on a file besides its content. */
const ENTRY_BYTES = 128;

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

/** What a worker has been sent of files that last from job to job. */
export class SentFiles {
  /** About how much of them the worker holds. */
  bytes = 0;
  /** The last files that it was brought up to. */
  last: WeakRef<InputFiles> | undefined;
  readonly entries = new Map<string, { file: InputFile | WeakRef<InputFile>; bytes: number }>();

  has(path: string, file: InputFile): boolean {
    const known = this.entries.get(path)?.file;
    return known === file || (known instanceof WeakRef && known.deref() === file);
  }

  /** A file that stayed behind counts for no bytes, so this must not keep it in memory once its owner has gone. */
  set(path: string, file: InputFile, sent: SentFile | number): void {
    const length = typeof sent === "number" ? sent : "size" in sent ? undefined : (dataOf(sent)?.length ?? 0);
    const bytes = ENTRY_BYTES + (length ?? 0);
    this.delete(path);
    this.entries.set(path, { file: length === undefined ? new WeakRef(file) : file, bytes });
    this.bytes += bytes;
  }

  delete(path: string): void {
    this.bytes -= this.entries.get(path)?.bytes ?? 0;
    this.entries.delete(path);
  }
}

/** With `sent`, it packs only what differs from those, and brings them up to date. */
export function packFiles(all: InputFiles, canFetch: boolean, sent?: SentFiles): FileParcel {
  const [paths, files, attributes, small]: [string[], FileParcel["files"], number[], Uint8Array[]] = [[], [], [], []];
  const isWhole = !sent?.last;
  for (const [path, file] of sent?.last?.deref() === all ? [] : all) {
    if (sent?.has(path, file)) continue;
    const { mode = Number.NaN, mtimeMs = Number.NaN, inode = Number.NaN, unlisted } = file as InputAttributes;
    const data = heldBy(file);
    const isSmall = data && data.length < SMALL_BYTES && !unlisted;
    if (isSmall) small.push(data);
    if (isSmall) attributes.push(mode, mtimeMs, inode);
    const packed = isSmall ? data.length : toSend(file, canFetch);
    paths.push(path);
    files.push(packed);
    sent?.set(path, file, packed);
  }
  const removed = sent && sent.entries.size > all.size ? [...sent.entries.keys()].filter((path) => !all.has(path)) : [];
  for (const path of removed) sent?.delete(path);
  if (sent) sent.last = new WeakRef(all);
  return { isWhole, removed, paths, files, attributes, small: concat(small) };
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

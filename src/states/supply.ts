import type { CellSupply } from "../contract/cell.ts";
import type { SentFile } from "../contract/job.ts";
import { WORK } from "../files/paths.ts";
import { type Chunk, chunkExists } from "./chunks.ts";
import type { Editor } from "./editor.ts";
import { contentOf, type Edit, type Entry, type Files } from "./files.ts";
import { type Outside, OutsideFile } from "./outside.ts";

interface Sources {
  files: Files;
  parts: readonly Chunk[];
  outside: Outside | undefined;
  /** The most that a cell may read of `outside`. */
  maxReadBytes: number;
  editor: Editor;
  keep(bytes: Uint8Array): Chunk;
}

/** Answers a worker about a cell's state, and notes what that took from the host's folder. */
export class Supply implements CellSupply {
  /** What the listings have found, and the folders that are listed now. */
  readonly found = new Map<string, Entry>();
  readBytes = 0;
  readonly partExists = chunkExists;
  readonly #sources: Sources;
  /** A cell that starts again must be told the same. */
  readonly #listings = new Map<string, [string, SentFile][]>();

  constructor(sources: Sources) {
    this.#sources = sources;
  }

  readPart(index: number): Uint8Array {
    return (this.#sources.parts[index] as Chunk).bytes;
  }

  async scan(path: string): Promise<void> {
    if (path.startsWith(`${WORK}/`)) await this.#sources.outside?.scan?.(path.slice(WORK.length + 1));
  }

  list(path: string): [name: string, file: SentFile][] {
    const { files, outside, editor } = this.#sources;
    const known = this.#listings.get(path);
    if (known) return known;
    if (!outside || !path.startsWith(`${WORK}/`)) throw new Error("no cell had looked in it, so the state lacks it");
    const folder = path.slice(WORK.length + 1);
    const isNew = (name: string): boolean =>
      ["", "/"].every((end) => !files.files.has(folder + name.replace(/\/$/, "") + end));
    const edits = outside
      .list(folder)
      .flatMap(([name, entry]): Edit[] => (isNew(name) ? [editor.fromOutside(files.files, folder + name, entry)] : []));
    this.found.set(folder, { ...(this.#entryAt(path) as Entry), unlisted: undefined });
    const listing = edits.map(([path, entry]): [string, SentFile] => {
      this.found.set(path, entry as Entry);
      const { mode, mtimeMs, unlisted } = entry as Exclude<Entry, { link: string }>;
      return [path.slice(folder.length), { mode, mtimeMs, unlisted, size: contentOf(entry)?.size ?? 0 }];
    });
    this.#listings.set(path, listing);
    return listing;
  }

  read(path: string, offset: number, length: number): Uint8Array {
    const { outside, keep, maxReadBytes } = this.#sources;
    const content = contentOf(this.#entryAt(path));
    if (!(content instanceof OutsideFile) || !outside) return (content as Chunk).read(offset, length);
    return content.read(offset, length, (start, size) => {
      this.readBytes += size;
      if (this.readBytes > maxReadBytes) throw new Error(`a cell may read ${maxReadBytes} bytes (limits.inputBytes)`);
      return keep(outside.read(content.path, content.version, start, size));
    });
  }

  #entryAt(path: string): Entry | undefined {
    const { files, tmpFiles } = this.#sources.files;
    const relative = path.slice(path.indexOf("/", 1) + 1);
    return path.startsWith(`${WORK}/`) ? (this.found.get(relative) ?? files.get(relative)) : tmpFiles.get(relative);
  }
}

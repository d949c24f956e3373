/** The nodes of a read-only source, such as a skill's folder. */

import { LARGE_BYTES } from "../../../files/bytes.ts";
import { joinPath, type Source } from "../../../files/source.ts";
import { Content } from "./content.ts";
import { File, Folder, Link, type Node, readOnly } from "./nodes.ts";

export interface MountedSource {
  source: Source;
  mountPoint: string;
  /** Counts bytes against the run's memory, before they are read. */
  charge(bytes: number): void;
}

export class SourceFile extends File {
  override readOnly = true;
  readonly mount: MountedSource;
  readonly path: string;
  #opened: Content | undefined;

  constructor(mount: MountedSource, path: string) {
    super();
    this.mount = mount;
    this.path = path;
  }

  get source(): Source {
    return this.mount.source;
  }

  override get size(): number {
    return this.#opened?.length ?? this.source.size(this.path);
  }

  override get content(): Content {
    if (this.#opened) return this.#opened;
    const { size, path } = this;
    const { source, charge } = this.mount;
    // A smaller file is read whole, so that a run never sees parts of two versions of it.
    const readAt = size > LARGE_BYTES && source.open?.(path);
    if (!readAt) charge(size);
    this.#opened = readAt
      ? new Content(size, (offset, length) => {
          charge(length);
          return readAt(offset, length);
        })
      : Content.of(source.read(path));
    return this.#opened;
  }
}

export function sourceFolder(mount: MountedSource, path = ""): Folder {
  let entries: ReturnType<Source["list"]> | undefined;
  const listing = (): ReturnType<Source["list"]> => {
    entries ??= mount.source.list(path);
    return entries;
  };
  const make = (name: string): Node | undefined => {
    const entry = listing().get(name);
    // SQLite reads a database in WAL mode only if it finds or can make these two files beside it.
    if (!entry) return /-(wal|shm)$/.test(name) && listing().has(name.slice(0, -4)) ? readOnly(new File()) : undefined;
    if (entry.kind === "link") return readOnly(new Link(`${mount.mountPoint}/${entry.target}`));
    return entry.kind === "folder"
      ? sourceFolder(mount, joinPath(path, name))
      : new SourceFile(mount, joinPath(path, name));
  };
  return readOnly(new Folder({ listing, make }));
}

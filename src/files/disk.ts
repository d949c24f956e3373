import {
  accessSync,
  closeSync,
  constants,
  type Dirent,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { basename, dirname } from "node:path";
import { E, fail } from "../contract/errno.ts";
import { pathInside } from "./host-paths.ts";
import { isPrivate } from "./private.ts";
import { type Entry, FILE, FOLDER, findIn, joinPath, type Source } from "./source.ts";

const SETTLE_MS = 2000;
const MAX_SEARCHED = 100;
const MAX_LISTINGS = 4000;
const listings = new Map<string, { ctimeMs: number; ino: number; entries: ReadonlyMap<string, Entry> }>();

/**
 * A folder of the host, read as it is asked for. This is the only way from a guest or a model to the host's files.
 * It shows plain files, folders, and links that stay inside `root`, which must be a real path.
 */
export class DiskSource implements Source {
  readonly #root: string;
  readonly #only: string | undefined;

  /** With `only`, it shows no more than the plain file of that name. */
  constructor(root: string, only?: string) {
    this.#root = root;
    this.#only = only;
  }

  list(folder: string): ReadonlyMap<string, Entry> {
    if (this.#only !== undefined) return new Map([[this.#only, FILE]]);
    const path = this.#path(folder);
    const { ctimeMs, ino } = hostCall(() => statSync(path));
    const known = listings.get(path);
    if (known?.ctimeMs === ctimeMs && known.ino === ino) return known.entries;

    // Where a link leads can change while its folder does not, and file times are coarse.
    let settled = Date.now() - ctimeMs > SETTLE_MS;
    const entries = new Map<string, Entry>();
    for (const dirent of hostCall(() => readdirSync(path, { withFileTypes: true }))) {
      const entry = this.#entry(path, dirent);
      if (entry) entries.set(dirent.name, entry);
      settled &&= !dirent.isSymbolicLink();
    }
    if (listings.size >= MAX_LISTINGS) listings.clear();
    if (settled) listings.set(path, { ctimeMs, ino, entries });
    return entries;
  }

  size(file: string): number {
    return hostCall(() => statSync(this.#path(file)).size);
  }

  version(file: string): string | undefined {
    const { ctimeMs, ino } = hostCall(() => statSync(this.#path(file)));
    return Date.now() - ctimeMs > SETTLE_MS ? `${this.#root} ${ino} ${ctimeMs}` : undefined;
  }

  read(file: string): Uint8Array {
    return this.#withFile(file, (fd) => readFileSync(fd));
  }

  /** Once the file has changed, a read fails with `ESTALE`, so nobody sees parts of two versions of it. */
  open(file: string): (offset: number, length: number) => Uint8Array {
    const stampOf = (fd: number): string => {
      const { ino, size, ctimeMs } = fstatSync(fd);
      return `${ino} ${size} ${ctimeMs}`;
    };
    const stamp = this.#withFile(file, stampOf);
    return (offset, length) => {
      const bytes = new Uint8Array(length);
      const isWhole = this.#withFile(
        file,
        (fd) => readSync(fd, bytes, 0, length, offset) === length && stampOf(fd) === stamp,
      );
      return isWhole ? bytes : fail(E.STALE);
    };
  }

  #withFile<T>(file: string, use: (fd: number) => T): T {
    return hostCall(() => {
      const fd = openSync(this.#path(file), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      try {
        return use(fd);
      } finally {
        closeSync(fd);
      }
    });
  }

  /** Every link in a folder, with its target as written. None is followed. */
  links(folder: string): [name: string, target: string][] {
    return hostCall(() =>
      readdirSync(this.#path(folder), { withFileTypes: true })
        .filter((dirent) => dirent.isSymbolicLink())
        .map(({ name }) => [name, readlinkSync(`${this.#path(folder)}/${name}`)]),
    );
  }

  /** Of a path itself, even if that is a link. */
  stat(path: string): Stats {
    return hostCall(() => lstatSync(this.#path(path)));
  }

  /** Whether the host lets this process read a file, or list and enter a folder. */
  mayRead(path: string, isFolder: boolean): boolean {
    try {
      accessSync(this.#path(path), constants.R_OK | (isFolder ? constants.X_OK : 0));
      return true;
    } catch {
      return false;
    }
  }

  /** A source of just the plain file whose name is that of `file` and a suffix, if there is one. */
  beside(file: string, suffix: string): DiskSource | undefined {
    const path = this.#path(file + suffix);
    try {
      return lstatSync(path).isFile() ? new DiskSource(dirname(path), basename(path)) : undefined;
    } catch {
      return undefined;
    }
  }

  outwardLinks(): string[] {
    const links: string[] = [];
    const folders = [""];
    for (const folder of folders) {
      try {
        const shown = this.list(folder);
        for (const dirent of readdirSync(this.#path(folder), { withFileTypes: true })) {
          if (isPrivate(dirent.name)) continue;
          if (dirent.isSymbolicLink() && !shown.has(dirent.name)) links.push(joinPath(folder, dirent.name));
          if (dirent.isDirectory() && folders.length < MAX_SEARCHED) folders.push(joinPath(folder, dirent.name));
        }
      } catch {
        // This is for a message, which can do without a folder that cannot be read.
      }
    }
    return links;
  }

  /** Why a path that is not shown is not: a link on the way leads out or nowhere, or it is a pipe or a device. */
  hides(path: string): "link" | "special" | undefined {
    const names = path.split("/");
    const first = names.findIndex((_, index) => !findIn(this, names.slice(0, index + 1).join("/")));
    const folder = first < 0 ? undefined : findIn(this, names.slice(0, first).join("/"));
    if (folder?.kind !== "folder" || [".", "..", ""].includes(names[first] as string)) return undefined;
    const stats = hostCall(() => lstatSync(this.#path(`${folder.path}/${names[first]}`), { throwIfNoEntry: false }));
    if (!stats || stats.isFile() || stats.isDirectory()) return undefined;
    return stats.isSymbolicLink() ? "link" : "special";
  }

  #path(inside: string): string {
    return `${this.#root}/${inside}`;
  }

  #entry(folder: string, dirent: Dirent): Entry | undefined {
    if (dirent.isFile()) return FILE;
    if (dirent.isDirectory()) return FOLDER;
    if (!dirent.isSymbolicLink()) return undefined;
    try {
      const target = pathInside(this.#root, realpathSync.native(`${folder}/${dirent.name}`));
      return target === undefined ? undefined : { kind: "link", target };
    } catch {
      return undefined;
    }
  }
}

/** The guest learns only an error number, never the host's message, which names host paths. */
function hostCall<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return fail(code === "ENOENT" ? E.NOENT : code === "EACCES" ? E.ACCES : E.IO);
  }
}

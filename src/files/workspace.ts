import { defaultLimits, type Limits } from "../contract/limits.ts";
import type { RunRequest, RunResult } from "../contract/types.ts";
import { bytesOf, sameBytes } from "./bytes.ts";
import { foldersOf, insidePath, isAtOrBelow, resolvePath, TMP, WORK } from "./paths.ts";
import { FileTree } from "./tree.ts";

const MAX_PATH = 1024;
/** So that a full workspace can still run `rm`. */
const COMMAND_ROOM = 4096;

/** Absolute paths. One that ends in `/` is a folder. */
export interface Changes {
  written: [path: string, content: Uint8Array][];
  deleted: string[];
}

/** Files that last from run to run, in memory. Scripts see them as `/work` and `/tmp`. */
export class Workspace {
  readonly #work = new FileTree();
  readonly #tmp = new FileTree();
  readonly #limits: Limits;

  /** `limits` are those of the runner that it is for. */
  constructor(limits: Limits = defaultLimits) {
    this.#limits = limits;
  }

  /** By relative path. A path that ends in `/` is an empty folder. */
  get files(): ReadonlyMap<string, Uint8Array> {
    return this.#work.files;
  }

  /** The same, for `/tmp`. */
  get tmpFiles(): ReadonlyMap<string, Uint8Array> {
    return this.#tmp.files;
  }

  /** Makes all of the changes or, with an error that says why, none. A relative path starts in `/work`. */
  update(written: Readonly<Record<string, string | Uint8Array>>, deleted: readonly string[] = []): void {
    const whole = (path: string): string => resolvePath(path, WORK) + (path.endsWith("/") ? "/" : "");
    this.apply({
      written: Object.entries(written).map(([path, content]) => [whole(path), bytesOf(content)]),
      deleted: deleted.map(whole),
    });
  }

  /** What a run gets. A file that has not changed is the same array as before, which the runner does not copy again. */
  get input(): Pick<RunRequest, "files" | "tmpFiles"> {
    return { files: this.#work.input, tmpFiles: this.#tmp.input };
  }

  /** What a run that got `input` changed. */
  changesIn({ files, deleted, tmpFiles, backend }: RunResult): Changes {
    const changes: Changes = {
      written: Object.entries(files).map(([path, content]) => [`${WORK}/${path}`, content]),
      deleted: deleted.filter((path) => path in this.#work.input).map((path) => `${WORK}/${path}`),
    };
    // A plain process has the host's own /tmp.
    if (backend === "process") return changes;
    const folders = foldersOf(Object.keys(tmpFiles));
    for (const path in this.#tmp.input) {
      if (!Object.hasOwn(tmpFiles, path) && !folders.has(path)) changes.deleted.push(`${TMP}/${path}`);
    }
    for (const [path, content] of Object.entries(tmpFiles)) {
      if (!sameBytes(content, this.#tmp.input[path])) changes.written.push([`${TMP}/${path}`, content]);
    }
    return changes;
  }

  /** As `update`, but it keeps the arrays that it is given. */
  apply({ written, deleted }: Changes): void {
    const undo: (() => void)[] = [];
    try {
      // A folder goes after what it holds.
      for (const path of deleted.toSorted((a, b) => b.length - a.length))
        this.#find(path)?.tree.delete(this.#key(path), undo);
      for (const [path, content] of written) {
        const key = this.#key(path);
        this.#find(path)?.tree.set(key, content, undo);
      }
      this.checkSize(this.#work.bytes + this.#tmp.bytes);
      const { fileEntries } = this.#limits;
      const count = this.#work.files.size + this.#tmp.files.size;
      if (count > fileEntries) throw new Error(`The workspace would hold ${count} files. The limit is ${fileEntries}.`);
    } catch (error) {
      for (const step of undo.reverse()) step();
      throw error;
    }
  }

  /** Throws if it could not hold this many bytes. Every run gets all of it as its input, beside its own code. */
  checkSize(bytes: number): void {
    const most = Math.max(this.#limits.inputBytes - COMMAND_ROOM, this.#limits.inputBytes / 2);
    if (bytes > most) throw new Error(`The workspace would hold ${bytes} bytes. The limit is ${most}.`);
  }

  /** What is at an absolute, resolved path. */
  kindOf(path: string): "file" | "folder" | undefined {
    const found = this.#find(path);
    return found?.tree.kindOf(found.relative);
  }

  read(path: string): Uint8Array | undefined {
    const found = this.#find(path);
    return found?.tree.files.get(found.relative);
  }

  names(folder: string): string[] {
    const found = this.#find(folder);
    return found?.tree.names(found.relative) ?? [];
  }

  #find(path: string): { tree: FileTree; relative: string } | undefined {
    if (isAtOrBelow(path, WORK)) return { tree: this.#work, relative: path.slice(WORK.length + 1) };
    return isAtOrBelow(path, TMP) ? { tree: this.#tmp, relative: path.slice(TMP.length + 1) } : undefined;
  }

  #key(path: string): string {
    const relative = this.#find(path)?.relative;
    if (!relative) throw new Error(`Cannot write ${path}: only files under ${WORK} and ${TMP} can change.`);
    if (path.length <= MAX_PATH && !path.includes("\\") && insidePath(relative) === relative) return relative;
    throw new Error(`Cannot write ${JSON.stringify(path.slice(0, 100))}: the path is too long, or holds \\ or NUL.`);
  }
}

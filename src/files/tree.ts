import { ENTRY_BYTES } from "../run/copy.ts";
import { type KeptFiles, keptFiles } from "./kept.ts";

const NO_BYTES = new Uint8Array();

/** The folder that holds a path, as `a/b/`, or `""` for the top. */
const parentOf = (path: string): string => path.slice(0, path.lastIndexOf("/", path.length - 2) + 1);

/** Files in memory that last from run to run. A change costs what it changes, however many files there are. */
export class FileTree implements KeptFiles {
  /** By relative path. A path that ends in `/` is a folder that was made empty, and still is. */
  readonly files = new Map<string, Uint8Array>();
  /** As a request takes them. Every folder is named, so that a result tells which were removed. */
  readonly input: Record<string, Uint8Array> = Object.create(null);
  /** The same, in the form that is quick to copy. */
  readonly all = new Map<string, Uint8Array>();
  /** What `input` counts for against `limits.inputBytes`. */
  bytes = 0;
  readonly #children = new Map<string, Set<string>>([["", new Set()]]);

  constructor() {
    keptFiles.set(this.input, this);
  }

  /** `path` has no final `/`. */
  kindOf(path: string): "file" | "folder" | undefined {
    return path === "" || this.#children.has(`${path}/`) ? "folder" : this.files.has(path) ? "file" : undefined;
  }

  names(folder: string): string[] {
    const prefix = folder && `${folder}/`;
    return Array.from(this.#children.get(prefix) ?? [], (path) => path.slice(prefix.length).replace(/\/$/, ""));
  }

  /** Adds to `undo` what takes it back, to be called last first. */
  set(path: string, content: Uint8Array, undo: (() => void)[]): void {
    const missing = [path];
    for (let at = parentOf(path); !this.#children.has(at); at = parentOf(at)) missing.push(at);
    for (const at of missing.reverse()) {
      const isFolder = at.endsWith("/");
      if (isFolder && this.#children.has(at)) continue;
      if (isFolder ? this.files.has(at.slice(0, -1)) : this.#children.has(`${at}/`)) {
        throw new Error(`${at.replace(/\/$/, "")} cannot be a file and a folder.`);
      }
      this.#put(at, isFolder ? NO_BYTES : content, undo);
    }
  }

  /** Removes a file, or a folder if it is empty. */
  delete(path: string, undo: (() => void)[]): void {
    if (path in this.input && !this.#children.get(path)?.size) this.#put(path, undefined, undo);
  }

  #put(path: string, content: Uint8Array | undefined, undo: (() => void)[]): void {
    const parent = parentOf(path);
    const before = this.input[path];
    const [listed, parentListed] = [this.files.has(path), this.files.has(parent)];
    undo.push(() => {
      this.#put(path, before, []);
      if (!listed) this.files.delete(path);
      if (parentListed) this.files.set(parent, NO_BYTES);
    });
    const cost = (bytes: Uint8Array | undefined): number => (bytes ? bytes.length + path.length + ENTRY_BYTES : 0);
    this.bytes += cost(content) - cost(before);
    if (content) {
      this.input[path] = content;
      this.all.set(path, content);
      this.files.set(path, content).delete(parent);
      this.#children.get(parent)?.add(path);
      if (path.endsWith("/")) this.#children.set(path, new Set());
    } else {
      delete this.input[path];
      this.all.delete(path);
      this.files.delete(path);
      this.#children.get(parent)?.delete(path);
      this.#children.delete(path);
    }
  }
}

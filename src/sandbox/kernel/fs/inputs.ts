/** A request's files. A run makes a node only for one that it touches, so many cost it no more than few. */

import { dataOf, type InputFile } from "../../../contract/job.ts";
import { EMPTY, File, Folder, Link, type Node } from "./nodes.ts";

/** A path's folder, as `a/b/` or `""`, and its name. */
function split(path: string): [folder: string, name: string] {
  const start = path.lastIndexOf("/", path.length - 2) + 1;
  return [path.slice(0, start), path.slice(start, path.endsWith("/") ? -1 : undefined)];
}

/** No run changes it. */
export class InputTree {
  static readonly NONE = new InputTree();
  readonly files = new Map<string, InputFile>();
  /** The names in each folder, named or implied. */
  readonly folders = new Map([["", new Set<string>()]]);

  set(path: string, file: InputFile): void {
    this.files.set(path, file);
    if (path.endsWith("/") && !this.folders.has(path)) this.folders.set(path, new Set());
    for (let [folder, name] = split(path); ; [folder, name] = split(folder)) {
      if (this.folders.get(folder)?.add(name)) return;
      this.folders.set(folder, new Set([name]));
    }
  }

  delete(path: string): void {
    const [folder, name] = split(path);
    this.files.delete(path);
    this.folders.delete(path);
    this.folders.get(folder)?.delete(name);
  }

  /** The paths of the inputs in a folder, itself included. */
  under(folder: string): string[] {
    const paths = [folder];
    for (const path of paths) {
      for (const name of this.folders.get(path) ?? [])
        paths.push(path + name + (this.files.has(path + name) ? "" : "/"));
    }
    return paths.filter((path) => this.files.has(path));
  }
}

export class InputFolder extends Folder {
  readonly inputs: InputTree;
  readonly prefix: string;
  /** The names of the inputs that have been given a node. `children` says what has become of them. */
  readonly taken = new Set<string>();
  readonly #given: ReadonlySet<string>;

  readonly timeMs: number;

  constructor(inputs: InputTree, timeMs = Date.UTC(2025, 0), prefix = "") {
    super();
    this.timeMs = timeMs;
    this.accessed = this.modified = this.changed = BigInt(timeMs) * 1_000_000n;
    this.inputs = inputs;
    this.prefix = prefix;
    this.#given = inputs.folders.get(prefix) as Set<string>;
  }

  override get empty(): boolean {
    return super.empty && this.taken.size === this.#given.size;
  }

  override get(name: string): Node | undefined {
    if (this.taken.has(name) || !this.#given.has(name)) return super.get(name);
    this.taken.add(name);
    const path = this.prefix + name;
    const file = this.inputs.files.get(path);
    if (file && "link" in file) return this.set(name, new Link(file.link));
    const node = this.set(
      name,
      file ? new File(dataOf(file) ?? EMPTY) : new InputFolder(this.inputs, this.timeMs, `${path}/`),
    );
    const described = file ?? this.inputs.files.get(`${path}/`);
    const { mode = node.permissions, mtimeMs = this.timeMs } = described && "data" in described ? described : {};
    node.permissions = mode;
    node.accessed = node.modified = node.changed = BigInt(mtimeMs) * 1_000_000n;
    return node;
  }

  override names(): string[] {
    this.onLook?.(".");
    return [...this.children.keys(), ...[...this.#given].filter((name) => !this.taken.has(name))].sort();
  }
}

/** A request's files, and the nodes that a run makes of them. */

import type { SentFile, SentFiles } from "../../../contract/job.ts";
import { Content } from "./content.ts";
import { File, Folder, Link, type Node, type Origin } from "./nodes.ts";

export type Input = InputTree | SentFile;

/** A folder of inputs. No run changes it. */
export class InputTree {
  static readonly NONE = new InputTree();
  readonly entries = new Map<string, Input>();
  /** Present if the request names the folder itself, and not only something in it. */
  named: SentFile | undefined;

  static of(files: SentFiles): InputTree {
    const tree = new InputTree();
    for (const [path, file] of files) tree.set(path, file);
    return tree;
  }

  /** Sets a file, or removes it. A path that ends in `/` is a folder's. */
  set(path: string, file: SentFile | undefined): void {
    const slash = path.indexOf("/");
    if (slash < 0) {
      file ? this.entries.set(path, file) : this.entries.delete(path);
      return;
    }
    const [name, rest] = [path.slice(0, slash), path.slice(slash + 1)];
    const known = this.entries.get(name);
    const folder = known instanceof InputTree ? known : new InputTree();
    if (rest === "") folder.named = file;
    else folder.set(rest, file);
    if (folder.named || folder.entries.size > 0) this.entries.set(name, folder);
    else if (folder === known) this.entries.delete(name);
  }
}

/** How a run gets the inputs that stayed with the thread that has the request. Paths start at `/work` or `/tmp`. */
export interface InputSupply {
  /** For an input that has no time of its own. */
  timeMs: number;
  read(path: string, offset: number, length: number): Uint8Array;
  list(folder: string): InputTree;
  /** The files that have several names, by inode. */
  linked: Map<number, Node>;
}

type Attributes = { mode?: number; mtimeMs?: number; inode?: number; links?: number };

export function attributesOf(input: Input | undefined): Attributes {
  const file = input instanceof InputTree ? input.named : input;
  return !file || file instanceof Uint8Array ? {} : (file as Attributes);
}

/** The inputs in one folder. */
export class InputOrigin implements Origin {
  readonly tree: InputTree;
  /** Where the inputs were given, with a final `/`. */
  readonly path: string;
  readonly supply: InputSupply;
  /** The node that was made of each input that the run has touched, wherever that node is now. */
  readonly made = new Map<string, Node>();
  #entries: ReadonlyMap<string, Input> | undefined;

  constructor(tree: InputTree, path: string, supply: InputSupply) {
    this.tree = tree;
    this.path = path;
    this.supply = supply;
  }

  listing(): ReadonlyMap<string, Input> {
    const { named, entries } = this.tree;
    if (!named || !("unlisted" in named)) return entries;
    this.#entries ??= new Map([...this.supply.list(this.path).entries, ...entries]);
    return this.#entries;
  }

  make(name: string): Node | undefined {
    const input = this.listing().get(name);
    if (!input) return undefined;
    const { mode, mtimeMs = this.supply.timeMs, inode = 0, links = 1 } = attributesOf(input);
    const node = (links > 1 && this.supply.linked.get(inode)) || this.nodeOf(name, input);
    this.made.set(name, node);
    if (node.links > 1) return node;
    if (links > 1) this.supply.linked.set(inode, node);
    const time = BigInt(Math.round(mtimeMs * 1000)) * 1000n;
    const times = { accessed: time, modified: time, changed: time };
    return Object.assign(node, times, { permissions: mode ?? node.permissions, inode, links, references: links });
  }

  /** An input as it was given, without its attributes. */
  nodeOf(name: string, input: Input): Node {
    const path = this.path + name;
    if (input instanceof InputTree) return new Folder(new InputOrigin(input, `${path}/`, this.supply));
    if (input instanceof Uint8Array) return new File(Content.of(input));
    if ("link" in input) return new Link(input.link);
    if (!("size" in input)) return new File(Content.of("data" in input ? input.data : undefined));
    return new File(new Content(input.size, (offset, length) => this.supply.read(path, offset, length)));
  }
}

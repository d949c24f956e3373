/** A request's files, and the nodes that a run makes of them. */

import type { InputAttributes, SentFile } from "../../../contract/job.ts";
import { Content } from "./content.ts";
import { File, Folder, Link, type Node, type Origin } from "./nodes.ts";

export type Input = InputTree | SentFile;

/** A folder of inputs. No run changes it. */
export class InputTree {
  static readonly NONE = new InputTree();
  readonly entries = new Map<string, Input>();
  /** Present if the request names the folder itself, and not only something in it. */
  named: SentFile | undefined;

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
}

export function attributesOf(input: Input | undefined): InputAttributes {
  const file = input instanceof InputTree ? input.named : input;
  return !file || file instanceof Uint8Array ? {} : (file as InputAttributes);
}

/** The inputs in one folder. */
export class InputOrigin implements Origin {
  readonly tree: InputTree;
  /** Where the inputs were given, with a final `/`. */
  readonly path: string;
  readonly supply: InputSupply;
  /** The node that was made of each input that the run has touched, wherever that node is now. */
  readonly made = new Map<string, Node>();
  #listing: ReadonlyMap<string, Input> | undefined;

  constructor(tree: InputTree, path: string, supply: InputSupply) {
    this.tree = tree;
    this.path = path;
    this.supply = supply;
  }

  listing(): ReadonlyMap<string, Input> {
    if (!attributesOf(this.tree).unlisted) return this.tree.entries;
    if (this.#listing) return this.#listing;
    const listed: [string, SentFile][] = JSON.parse(new TextDecoder().decode(this.supply.read(this.path, 0, 0)));
    const more = new InputTree();
    for (const [name, file] of listed) more.set(name, file);
    this.#listing = new Map([...more.entries, ...this.tree.entries]);
    return this.#listing;
  }

  make(name: string): Node | undefined {
    const input = this.listing().get(name);
    if (!input) return undefined;
    const node = this.nodeOf(name, input);
    const { mode = node.permissions, mtimeMs = this.supply.timeMs, inode = 0 } = attributesOf(input);
    node.permissions = mode;
    node.inode = inode;
    node.accessed = node.modified = node.changed = BigInt(Math.round(mtimeMs * 1000)) * 1000n;
    this.made.set(name, node);
    return node;
  }

  /** An input as it was given, without its attributes. */
  nodeOf(name: string, input: Input): Node {
    const path = this.path + name;
    if (input instanceof InputTree) return new Folder(new InputOrigin(input, `${path}/`, this.supply));
    if (input instanceof Uint8Array) return new File(Content.of(input));
    if ("link" in input) return new Link(input.link);
    if ("data" in input) return new File(Content.of(input.data));
    return new File(new Content(input.size, (offset, length) => this.supply.read(path, offset, length)));
  }
}

import type { Packages, Wheel } from "../contract/packages.ts";
import { type Entry, FILE, FOLDER, type Source } from "./source.ts";
import { WheelTree } from "./wheel-tree.ts";
import type { Archive, Member } from "./zip.ts";

/**
 * Wheels as the one folder that installing them would make. A wheel is opened when something below its top is first
 * asked for, so listing the top, which every failed import does, opens none. Damage throws `BadWheel`.
 */
export class WheelSource implements Source {
  readonly packages: Packages;
  readonly #open: (wheel: Wheel) => Archive;
  /** More than one wheel has a name when it is a namespace package. */
  readonly #owners = new Map<string, Wheel[]>();
  readonly #trees = new Map<Wheel, WheelTree>();
  readonly #listings = new Map<string, ReadonlyMap<string, Entry>>();

  constructor(packages: Packages, open: (wheel: Wheel) => Archive) {
    this.packages = packages;
    this.#open = open;
    const top = new Map<string, Entry>();
    for (const wheel of packages.wheels) {
      for (const written of wheel.tops) {
        const name = written.replace(/\/$/, "");
        if (!top.has(name)) top.set(name, name === written ? FILE : FOLDER);
        this.#owners.set(name, [...(this.#owners.get(name) ?? []), wheel]);
      }
    }
    this.#listings.set("", top);
  }

  list(folder: string): ReadonlyMap<string, Entry> {
    const known = this.#listings.get(folder);
    if (known) return known;
    const entries = new Map<string, Entry>();
    for (const wheel of this.ownersOf(folder).toReversed()) {
      const found = this.#tree(wheel).find(folder);
      if (found instanceof Map)
        for (const [name, child] of found) entries.set(name, child instanceof Map ? FOLDER : FILE);
    }
    this.#listings.set(folder, entries);
    return entries;
  }

  size(file: string): number {
    return this.locate(file).member.size;
  }

  read(file: string): Uint8Array {
    const { wheel, member } = this.locate(file);
    return this.#tree(wheel).read(member);
  }

  /** The wheels that have anything under the first name of a path. */
  ownersOf(path: string): readonly Wheel[] {
    return this.#owners.get(path.split("/", 1).join()) ?? [];
  }

  /** The wheel that a listed file comes from. */
  locate(file: string): { wheel: Wheel; member: Member } {
    for (const wheel of this.ownersOf(file)) {
      const member = this.#tree(wheel).find(file);
      if (member && !(member instanceof Map)) return { wheel, member };
    }
    throw new Error(`No wheel has ${file}.`);
  }

  #tree(wheel: Wheel): WheelTree {
    const tree = this.#trees.get(wheel) ?? new WheelTree(wheel.file, this.#open(wheel));
    this.#trees.set(wheel, tree);
    return tree;
  }
}

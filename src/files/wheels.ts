import type { Font, Packages, Wheel } from "../contract/packages.ts";
import { fontsIn, OWN_FONTS } from "./fonts.ts";
import { type Entry, FILE, FOLDER, listerOf, type Source } from "./source.ts";
import { WheelTree } from "./wheel-tree.ts";
import type { Archive, Member } from "./zip.ts";

/**
 * Wheels as the one folder that installing them would make. A wheel is opened when something below its top is first
 * asked for, so listing the top, which every failed import does, opens none. Damage throws `BadWheel`.
 * The package folder's own fonts are in it too.
 */
export class WheelSource implements Source {
  readonly packages: Packages;
  readonly #open: (file: Wheel | Font) => Archive;
  /** More than one wheel has a name when it is a namespace package. */
  readonly #owners = new Map<string, Wheel[]>();
  readonly #trees = new Map<Wheel, WheelTree>();
  readonly #listings = new Map<string, ReadonlyMap<string, Entry>>();
  readonly #fonts: Map<string, Font>;
  readonly #listFonts: Source["list"];

  constructor(packages: Packages, open: (file: Wheel | Font) => Archive) {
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
    this.#fonts = new Map(packages.fonts?.map((font) => [`${OWN_FONTS}/${font.file}`, font]));
    this.#listFonts = listerOf(this.#fonts.keys());
    if (this.#fonts.size > 0) {
      top.set(OWN_FONTS, FOLDER);
      this.#owners.delete(OWN_FONTS);
    }
    this.#listings.set("", top);
  }

  /** As it was when there were only the wheels and fonts with these digests. */
  only(digests: readonly string[]): WheelSource {
    const isKept = ({ digest }: Wheel | Font): boolean => digests.includes(digest);
    const [wheels, fonts] = [this.packages.wheels.filter(isKept), this.packages.fonts?.filter(isKept)];
    const digest = `only ${[...wheels, ...(fonts ?? [])].map((one) => one.digest)}`;
    return new WheelSource({ digest, wheels, fonts }, this.#open);
  }

  list(folder: string): ReadonlyMap<string, Entry> {
    const known = this.#listings.get(folder);
    if (known) return known;
    const entries = new Map(this.#listFonts(folder));
    for (const wheel of this.ownersOf(folder).toReversed()) {
      const found = this.#tree(wheel).find(folder);
      if (found instanceof Map)
        for (const [name, child] of found) entries.set(name, child instanceof Map ? FOLDER : FILE);
    }
    this.#listings.set(folder, entries);
    return entries;
  }

  size(file: string): number {
    const font = this.#fonts.get(file);
    return font ? this.#open(font).size : this.locate(file).member.size;
  }

  /** A font can be large, and a chart needs little of it. */
  open(file: string): Archive["read"] | undefined {
    const font = this.#fonts.get(file);
    return font && this.#open(font).read;
  }

  fontsOf(wheel: Wheel): string[] {
    return fontsIn(this.#tree(wheel).top);
  }

  read(file: string): Uint8Array {
    const readFont = this.open(file);
    if (readFont) return readFont(0, this.size(file));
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

/**
 * An accented letter can be spelled as one character, as keyboards and models write it, or as a letter and an accent,
 * as macOS often stores it. The two look alike, so where a folder has no file with the one, the other is meant.
 */

import { findIn, joinPath, type Source } from "./source.ts";

export const isAscii = (text: string): boolean => !/[^\0-\x7f]/.test(text);

type Listing = ReturnType<Source["list"]>;
const byComposedName = new WeakMap<Listing, Map<string, string>>();

function nameIn(listing: Listing, name: string): string {
  if (listing.has(name)) return name;
  const names = byComposedName.get(listing) ?? new Map([...listing.keys()].map((other) => [other.normalize(), other]));
  byComposedName.set(listing, names);
  return names.get(name.normalize()) ?? name;
}

/** A relative path as the source spells it, as far as it exists there. */
export function spelledIn(source: Source, path: string): string {
  if (isAscii(path)) return path;
  const names = path.split("/");
  let folder = "";
  try {
    for (const [index, given] of names.entries()) {
      const name = nameIn(source.list(folder), given);
      names[index] = name;
      const found = findIn(source, joinPath(folder, name));
      if (found?.kind !== "folder") break;
      folder = found.path;
    }
  } catch {
    // Whoever goes on to use the path reports a folder that cannot be read.
  }
  return names.join("/");
}

/** How a call spells the paths of a source. Where it has two spellings for one, the later counts. */
export class Spellings {
  readonly #source: Source;
  /** The call's name for each file or folder, by its path as the source spells it. */
  readonly #names = new Map<string, string>();

  constructor(source: Source) {
    this.#source = source;
  }

  note(path: string): void {
    if (isAscii(path)) return;
    const given = path.split("/");
    let prefix = "";
    for (const [index, name] of spelledIn(this.#source, path).split("/").entries()) {
      prefix = joinPath(prefix, name);
      if (name === given[index]) this.#names.delete(prefix);
      else this.#names.set(prefix, given[index] as string);
    }
  }

  /** The call's spelling of one of the source's paths. */
  of(path: string): string {
    if (this.#names.size === 0) return path;
    let prefix = "";
    const spell = (name: string): string => {
      prefix = joinPath(prefix, name);
      return this.#names.get(prefix) ?? name;
    };
    return path.split("/").map(spell).join("/");
  }
}

/** Turns the host's paths among a script's arguments into those of the copies in its working directory. */

import { dirname, isAbsolute, resolve, sep } from "node:path";
import { pathInside, realPath } from "./host-paths.ts";
import { insidePath, valueOfArgument } from "./paths.ts";
import { RESOURCE_FOLDERS } from "./skill-layout.ts";

/** Keeps the `--option=` of an argument. */
const withValue = (argument: string, value: string): string =>
  argument.slice(0, argument.length - valueOfArgument(argument).length) + value;

const below = (place: string, rest: string): string => [place, rest].filter(Boolean).join("/") || ".";

export class ArgumentPaths {
  readonly #root: string;
  readonly #has: (path: string) => boolean;
  /** Where each path of the host is in the working directory. */
  readonly #places = new Map<string, string>();
  #realPlaces: [real: string, place: string][] | undefined;

  /** `root` is the real path of the caller's folder, and `has` says whether the caller sees a relative path in it. */
  constructor(root: string, has: (path: string) => boolean) {
    this.#root = root;
    this.#has = has;
  }

  add(path: string, place: string): void {
    this.#places.set(path, place);
  }

  /** An absolute path relative to the caller's folder, which it may reach through a link, as it does `/tmp` on macOS. */
  placeInFolder(path: string): string | undefined {
    const place = pathInside(this.#root, path);
    if (place !== undefined) return place;
    for (let folder = path; folder !== dirname(folder); folder = dirname(folder)) {
      if (realPath(folder) === this.#root) return pathInside(folder, path);
    }
    return undefined;
  }

  /** Rewrites an argument that names an input by a path that means nothing in the working directory. */
  relocate(argument: string): string {
    const value = valueOfArgument(argument);
    if (!isAbsolute(value) && pathInside(this.#root, value) !== undefined) {
      return this.#isWindowsPath(value) ? withValue(argument, value.replaceAll(sep, "/")) : argument;
    }
    for (const [path, place] of this.#places) {
      const rest = pathInside(path, resolve(this.#root, value));
      if (rest !== undefined) return withValue(argument, below(place, rest));
    }
    return argument;
  }

  /** Patterns and JSON have backslashes too, so only text that starts with a folder's name counts as a path. */
  #isWindowsPath(value: string): boolean {
    const [, first] = (sep === "\\" && /^([^\\]+)\\/.exec(value)) || [];
    return first !== undefined && (first === "." || RESOURCE_FOLDERS.has(first) || this.#has(first));
  }

  /**
   * Rewrites a path that the script would not find, if on the host it is another name of an input: one through a link,
   * or in other case on a disk that ignores case. This looks at any path of the host, so it is not for a model's.
   */
  findAmong(inputs: { has(path: string): boolean }, argument: string): string {
    const value = valueOfArgument(argument);
    const inside = insidePath(value)?.replace(/\/$/, "");
    // A plain word is more likely a name or a choice, which must keep its case.
    if (!/[./\\]/.test(value) || (inside !== undefined && (inside === "" || inputs.has(inside)))) return argument;
    if (this.#places.size === 0 || !(isAbsolute(value) || this.#has(value))) return argument;
    const real = realPath(resolve(this.#root, value));
    this.#realPlaces ??= Array.from(this.#places, ([path, place]) => [realPath(path), place]);
    for (const [path, place] of this.#realPlaces) {
      const rest = pathInside(path, real);
      const copy = rest === undefined ? undefined : below(place, rest);
      if (copy !== undefined && (isAbsolute(value) || inputs.has(copy))) return withValue(argument, copy);
    }
    return argument;
  }
}

import { type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { DiskSource } from "./disk.ts";
import { fold, pathInside } from "./host-paths.ts";
import { isAtOrBelow } from "./paths.ts";
import { isDraft, type Protected } from "./protected.ts";
import { type Entry, joinPath } from "./source.ts";

/**
 * A folder of the host as a model may see it, for one call. The `hidden` places do not exist in it, under their own
 * names or through a link of either kind. It lists each folder once, however many of its files the call names.
 */
export class ModelSource extends DiskSource {
  readonly #root: string;
  readonly #lists = new Map<string, ReadonlyMap<string, Entry>>();
  /** Folded, and relative to the root. */
  readonly #hidden: string[];
  /** The hidden files that have more than one name. */
  readonly #linked: Stats[];

  constructor(root: string, hidden: readonly Protected[]) {
    super(root);
    this.#root = root;
    this.#hidden = hidden.flatMap(({ path }) => pathInside(fold(root), fold(path)) ?? []);
    this.#linked = hidden.flatMap(({ path }) => {
      const stats = statOf(path);
      return stats?.isFile() && stats.nlink > 1 ? stats : [];
    });
  }

  override list(folder: string): ReadonlyMap<string, Entry> {
    const entries =
      this.#lists.get(folder) ??
      new Map(
        [...super.list(folder)].filter(
          ([name, entry]) =>
            !isDraft(name) && !this.#isHidden(entry.kind === "link" ? entry.target : joinPath(folder, name)),
        ),
      );
    this.#lists.set(folder, entries);
    return entries;
  }

  override beside(file: string, suffix: string): DiskSource | undefined {
    return this.#isHidden(file + suffix) ? undefined : super.beside(file, suffix);
  }

  #isHidden(path: string): boolean {
    if (this.#hidden.some((hidden) => isAtOrBelow(fold(path), hidden))) return true;
    const stats = this.#linked.length > 0 && statOf(join(this.#root, path));
    return this.#linked.some(({ dev, ino }) => stats && stats.dev === dev && stats.ino === ino);
  }
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

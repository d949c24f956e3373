/** Copies of the host's files, as a run's input. */

import { Errno } from "../contract/errno.ts";
import type { Limits } from "../contract/limits.ts";
import type { FileValue } from "../contract/types.ts";
import { ENTRY_BYTES, InputBudget } from "../run/copy.ts";
import { invalid } from "../run/refusal.ts";
import { sameBytes } from "./bytes.ts";
import type { DiskSource } from "./disk.ts";
import { isSecret } from "./private.ts";
import { quoted } from "./quote.ts";
import { eachInSlices } from "./slices.ts";
import { findIn, joinPath } from "./source.ts";
import { type Found, walk } from "./walk.ts";

const NO_BYTES = new Uint8Array();

export class HostInputs {
  readonly files = new Map<string, Uint8Array>();
  readonly #modes = new Map<string, number>();
  readonly #folders = new Map<string, () => [name: string, target: string][]>();
  readonly #withheld = new Set<string>();
  readonly #budget: InputBudget;

  constructor(limits: Limits) {
    this.#budget = new InputBudget(limits);
  }

  /** As a request takes them. */
  toRequest(): Record<string, FileValue> {
    const values: Record<string, FileValue> = Object.create(null);
    for (const [path, data] of this.files)
      values[path] = this.#modes.has(path) ? { data, mode: this.#modes.get(path) } : data;
    // Elsewhere a link counts as its file. To git that would be a change, so in a repository it stays a link.
    const repositories = [...this.#folders.keys()].flatMap((name) => /^(|.*\/)\.git\/$/.exec(name)?.[1] ?? []);
    for (const [folder, links] of repositories.length > 0 ? this.#folders : []) {
      if (!repositories.some((top) => folder.startsWith(top))) continue;
      for (const [name, link] of links()) if (!this.files.has(`${folder}${name}/`)) values[folder + name] = { link };
    }
    return values;
  }

  has(path: string): boolean {
    return this.files.has(path) || this.files.has(`${path}/`);
  }

  /** The secrets that lay in a copied folder, and were not named themselves. */
  get withheld(): string[] {
    return [...this.#withheld].filter((path) => !this.has(path));
  }

  /** Copies a file or a folder of a source to the path `to`. Throws a `Refusal`. */
  async copy(source: DiskSource, from: string, to: string): Promise<void> {
    const at = (place: string): string => (place === "" ? to : joinPath(to, place));
    try {
      const start = findIn(source, from)?.path ?? "";
      const withholds = ({ path, place }: Found): boolean => {
        // A link's own name counts, and so does each name on the way to what it leads to.
        const way =
          path === joinPath(start, place) ? [] : path.slice(path.startsWith(`${start}/`) ? start.length : 0).split("/");
        const secret = isSecret(place.slice(place.lastIndexOf("/") + 1)) || way.some(isSecret);
        if (secret) this.#withheld.add(at(place));
        return secret;
      };
      await eachInSlices(walk(source, from, withholds), ({ kind, path, place }) => {
        const name = kind === "file" ? at(place) : `${at(place)}/`;
        if (kind === "folder") this.#folders.set(name.replace(/^\/$/, ""), () => source.links(path));
        if (name === "/") return;
        const earlier = this.files.get(name);
        if (!earlier) this.#budget.spend(name.length + ENTRY_BYTES + (kind === "file" ? source.size(path) : 0));
        const content = kind === "file" ? source.read(path) : NO_BYTES;
        if (earlier && !sameBytes(earlier, content)) invalid(`Two different inputs are both named ${quoted([name])}.`);
        this.files.set(name, content);
        const mode = kind === "file" && source.programMode(path);
        if (mode) this.#modes.set(name, mode);
      });
    } catch (error) {
      const cause = error instanceof Errno ? "Something in it cannot be read." : (error as Error).message;
      invalid(`Cannot copy in ${quoted([to || "."])}. ${cause}`);
    }
  }
}

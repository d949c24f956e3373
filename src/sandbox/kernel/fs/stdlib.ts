import { inflateSync } from "fflate";
import { type Entry, FILE, FOLDER, type Source } from "../../../files/source.ts";
import type { Image, Manifest, StdlibFile, StdlibFolder } from "../../machine/image.ts";

export const STDLIB_PATH = "/lib/python3.14";

type Packs = Pick<Image, "readSource" | "readCode">;

/** The image's standard library, with its precompiled code. */
export class Stdlib implements Source {
  readonly #index: Manifest["stdlib"];
  readonly #image: Packs;
  readonly #listings = new Map<string, ReadonlyMap<string, Entry>>();

  constructor(index: Manifest["stdlib"], image: Packs) {
    this.#index = index;
    this.#image = image;
  }

  list(path: string): ReadonlyMap<string, Entry> {
    let listing = this.#listings.get(path);
    if (!listing) {
      const { files, folders } = this.#folder(path);
      listing = new Map([
        ...Object.keys(files).map((name) => [name, FILE] as const),
        ...folders.map((name) => [name, FOLDER] as const),
      ]);
      this.#listings.set(path, listing);
    }
    return listing;
  }

  size(path: string): number {
    return this.#file(path).size;
  }

  read(path: string): Uint8Array {
    const { source, size } = this.#file(path);
    return inflateSync(this.#image.readSource(source), { out: new Uint8Array(size) });
  }

  precompiled(path: string): Uint8Array | undefined {
    const { code } = this.#file(path);
    return code && this.#image.readCode?.(code);
  }

  #folder(path: string): StdlibFolder {
    return this.#index[path] as StdlibFolder;
  }

  #file(path: string): StdlibFile {
    const slash = path.lastIndexOf("/");
    return this.#folder(path.slice(0, Math.max(slash, 0))).files[path.slice(slash + 1)] as StdlibFile;
  }
}

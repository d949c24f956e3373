import { inflateSync } from "fflate";
import { type Entry, listerOf, type Source } from "../../../files/source.ts";
import type { Image, Manifest, StdlibFile } from "../../machine/image.ts";

export const STDLIB_PATH = "/lib/python3.14";

type Packs = Pick<Image, "readSource" | "readCode">;

/** The image's standard library, with its precompiled code. */
export class Stdlib implements Source {
  readonly #index: Manifest["stdlib"];
  readonly #image: Packs;
  #lister: Source["list"] | undefined;

  constructor(index: Manifest["stdlib"], image: Packs) {
    this.#index = index;
    this.#image = image;
  }

  list(path: string): ReadonlyMap<string, Entry> {
    this.#lister ??= listerOf(Object.keys(this.#index));
    return this.#lister(path);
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

  #file(path: string): StdlibFile {
    return this.#index[path] as StdlibFile;
  }
}

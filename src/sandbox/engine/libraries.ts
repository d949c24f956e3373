import { LRUCache } from "lru-cache";
import type { WheelSource } from "../../files/wheels.ts";
import type { Build, Image, Library } from "../machine/image.ts";
import { compileAnew } from "./builds.ts";
import { isOverflow } from "./faults.ts";
import { remember, type Store } from "./store.ts";

/** Of WebAssembly, for the libraries that no checkpoint holds. */
const CACHE_BYTES = 64 * 1024 * 1024;

class BadLibrary extends Error {}

/** Relinks and compiles the libraries of wheels, and remembers them. */
export class Libraries {
  readonly #image: Image;
  readonly #store: Store | undefined;
  readonly #cache = new LRUCache<string, Library>({ maxSize: CACHE_BYTES, sizeCalculation: ({ bytes }) => bytes });

  constructor(image: Image, store: Store | undefined) {
    this.#image = image;
    this.#store = store;
  }

  /** `path` is that of a file in `wheels`. Gives the reason if it cannot be used. */
  find(wheels: WheelSource | undefined, path: string): Library | string {
    if (!wheels) return "There are no wheels.";
    const key = `${wheels.locate(path).wheel.digest} ${path}`;
    try {
      const library = this.#cache.get(key) ?? this.#open(key, path, () => wheels.read(path));
      this.#cache.set(key, library);
      return library;
    } catch (error) {
      if (error instanceof BadLibrary) return error.message;
      throw error;
    }
  }

  #open(key: string, path: string, read: () => Uint8Array): Library {
    const { linker, manifest } = this.#image;
    const relink = (): Uint8Array => {
      const wasm = read();
      return refusing(() => linker.relink(wasm));
    };
    const plain = (): Uint8Array => remember(this.#store, `library ${key}`, relink);
    const tracked = (): Uint8Array =>
      remember(this.#store, `tracked ${key}`, () => linker.addBarrier(plain(), manifest.snapshot.layout.cards));
    const compile = (wasm: Uint8Array): WebAssembly.Module => new WebAssembly.Module(wasm as Uint8Array<ArrayBuffer>);

    const wasm = plain();
    const bytes = wasm.length;
    const first = refusing(compile.bind(undefined, wasm));
    const section = (name: string): ArrayBuffer => WebAssembly.Module.customSections(first, name)[0] as ArrayBuffer;
    // There are two plain interpreters if V8 was held back for the first, and each needs its own copy.
    const plainModules = new Map<WebAssembly.Module, WebAssembly.Module>();
    let withBarrier: WebAssembly.Module | undefined;
    const [slots = 0] = new Uint32Array(section("slots"));
    return {
      path,
      slots,
      bytes,
      describe: () => new Uint8Array(section("description")),
      get hasBarrier() {
        return withBarrier !== undefined;
      },
      moduleFor(build: Build | undefined): WebAssembly.Module {
        if (!build) return first;
        if (build.tracked) {
          withBarrier ??= compile(tracked());
          return withBarrier;
        }
        const module = plainModules.get(build.module) ?? (plainModules.size === 0 ? first : compileAnew(plain()));
        plainModules.set(build.module, module);
        return module;
      },
    };
  }
}

function refusing<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    // How much of the host's stack is left is no fault of the library's.
    if (isOverflow(error)) throw error;
    throw new BadLibrary((error as Error).message);
  }
}

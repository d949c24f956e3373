import { LRUCache } from "lru-cache";
import { concat } from "../../files/bytes.ts";
import { joinPath } from "../../files/source.ts";
import type { WheelSource } from "../../files/wheels.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { type Library, readFrom, type Snapshot } from "../machine/image.ts";
import type { Machine } from "../machine/machine.ts";
import { MAX_TRACKED_BYTES } from "../machine/memory.ts";
import { message } from "../machine/message.ts";
import type { Libraries, SizedLibrary } from "./libraries.ts";
import type { Store } from "./store.ts";

/** For the layers of one worker. The most recent is kept whatever its size. */
const CACHE_BYTES = 384 * 1024 * 1024;
const PREPARING_MS = 20;
const MAX_IMPORTS = 100;
/** What V8 spends on each slot of the call table, for each library. */
const SLOT_BYTES = 24;

/** A snapshot that runs start from: the image's, or one made by importing packages on another layer. */
export interface Layer {
  /** Everything that it depends on. The image's is empty. */
  readonly key: string;
  readonly snapshot: Snapshot;
  /** Its libraries that have no build with the write barrier yet. `undefined` if the barrier cannot serve it. */
  unready: Library[] | undefined;
  machine?: Machine<Kernel>;
}

export type Captured = ReturnType<Machine["capture"]>;

/** What is stored for a key: a snapshot without its memory, or how many of the imports would make one. */
type Header = { size: number; segments: Snapshot["segments"]; libraries: [string, number, number][] } | number;

/** Keeps layers, in memory and in a store. `Loader` makes them. */
export class Layers {
  readonly #libraries: Libraries;
  readonly #store: Store | undefined;
  readonly #cache = new LRUCache<string, Layer | number>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (layer, key) =>
      Math.min(key.length + 256 + (typeof layer === "number" ? 0 : weigh(layer)), CACHE_BYTES),
  });

  constructor(libraries: Libraries, store: Store | undefined) {
    this.#libraries = libraries;
    this.#store = store;
  }

  get empty(): boolean {
    return this.#cache.size === 0;
  }

  /** `make` gives a snapshot, or the number of imports to try instead. */
  get(key: string, below: Layer, wheels: WheelSource, make: () => Captured | number): Layer | number {
    let found = this.#cache.get(key);
    if (found !== undefined) return found;
    let stored = this.#store?.get(`layer ${key}`);
    if (!stored) {
      stored = encode(make());
      this.#store?.put(`layer ${key}`, stored);
    }
    const end = stored.indexOf(0xff);
    const header: Header = JSON.parse(new TextDecoder().decode(stored.subarray(0, end)));
    if (typeof header === "number") found = header;
    else {
      const libraries = header.libraries.map(([path, base, cells]) => ({
        library: this.#libraries.get(wheels, path),
        base,
        cells,
      }));
      const snapshot = { ...below.snapshot, ...header, libraries, readMemory: readFrom(stored.subarray(end + 1)) };
      found = {
        key,
        snapshot,
        unready: snapshot.size <= MAX_TRACKED_BYTES ? libraries.map(({ library }) => library) : undefined,
      };
    }
    this.#cache.set(key, found);
    return found;
  }
}

/** Gives some of a layer's libraries the write barrier. All at once would hold up the next run for seconds. */
export function prepare(layer: Layer, module: WebAssembly.Module): void {
  try {
    for (const until = performance.now() + PREPARING_MS; layer.unready?.length && performance.now() < until; ) {
      layer.unready.pop()?.moduleFor({ module, tracked: true });
    }
  } catch {
    // The barrier took a function past a limit of the engine's.
    layer.unready = undefined;
  }
}

function encode(made: Captured | number): Uint8Array {
  if (typeof made === "number") return message([`${made}`]);
  const { size, segments, parts, libraries = [] } = made;
  const header: Header = {
    size,
    segments,
    libraries: libraries.map(({ library, base, cells }) => [library.path, base, cells]),
  };
  return concat([message([JSON.stringify(header)]), ...parts]);
}

/** Its bytes, its machine, and its libraries' code and tables in both builds. */
function weigh({ snapshot: { size, segments, libraries = [] } }: Layer): number {
  const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);
  const slots = sum(libraries.map(({ library }) => library.slots));
  const code = sum(libraries.map(({ library }) => (library as SizedLibrary).bytes));
  return size + sum(segments.map(([from, to]) => to - from)) + 2 * (code + libraries.length * slots * SLOT_BYTES);
}

/**
 * Cuts a guest's list of imports down to names of modules that the wheels have, so that nothing else of a run can
 * reach a layer. Each import is a module, then the names taken from it. The list ends at the first that is no wheel's.
 */
export function importsIn(wheels: WheelSource, wanted: readonly string[]): string[] {
  const has = (folder: string, name: string): boolean => {
    const entries = wheels.list(folder);
    const suffixes = ["", ".py", ".cpython-314-wasm32-emscripten.so", ".abi3.so", ".so"];
    return /^\w+$/.test(name) && suffixes.some((suffix) => entries.has(name + suffix));
  };
  const found = new Set<string>();
  for (const statement of wanted.slice(0, MAX_IMPORTS)) {
    const [module = "", ...names] = statement.split(" ");
    const steps = module.split(".");
    let path = "";
    let inFolder = true;
    while (inFolder && steps.length > 0 && has(path, steps[0] as string)) {
      const name = steps.shift() as string;
      inFolder = wheels.list(path).get(name)?.kind === "folder";
      path = joinPath(path, name);
    }
    if (path === "") break;
    const inside = inFolder && steps.length === 0 ? names.filter((name) => has(path, name)) : [];
    found.add([path.replaceAll("/", "."), ...new Set(inside)].join(" "));
  }
  return [...found];
}

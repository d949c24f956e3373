/** The runtime image, as the sandbox sees it. `src/image/` builds it. */

/** Addresses in linear memory. */
export interface Layout {
  /** The write barrier's card table. */
  cards: number;
  /** For each slot of the call table, the number of its function's parameters. */
  arities: number;
  stackLow: number;
  stackHigh: number;
  /** libc's `tzname`. */
  tzname: number;
}

/** Fills `into` from an offset. */
export type ReadInto = (into: Uint8Array, offset: number) => void;

export const readFrom =
  (bytes: Uint8Array): ReadInto =>
  (into, offset) =>
    into.set(bytes.subarray(offset, offset + into.length));

/** A library that `image/wasm/library.ts` wrote. */
export interface Library {
  readonly path: string;
  /** How many slots of the call table it fills. */
  readonly slots: number;
  /** For the guest, which links it. */
  describe(): Uint8Array;
  /** The size of its code. */
  readonly bytes: number;
  /** Whether its code with the write barrier has been made, which can take seconds. */
  readonly hasBarrier: boolean;
  /** Its code for an interpreter's build, or else any of its code that has no barrier. */
  moduleFor(build: Build | undefined): WebAssembly.Module;
}

/** Where a library's data and cells are. The guest chooses, and only its own memory is at stake. */
export interface Placed {
  library: Library;
  base: number;
  cells: number;
}

export interface Build {
  module: WebAssembly.Module;
  /** Whether it has the write barrier. */
  tracked: boolean;
}

/** The booted interpreter, from which every checkpoint descends. */
export interface Snapshot {
  layout: Layout;
  /** Linear memory's size, in bytes. */
  size: number;
  /** The starts and ends of the ranges that `memory.bin` holds, end to end. The rest of memory is zero. */
  bounds: number[];
  globals: number[];
  /** The address of the guest's `_skillcell.entry.dispatch`. */
  dispatch: number;
}

export type Span = [offset: number, length: number];

export interface StdlibFile {
  size: number;
  /** The deflated content, in `sources.bin`. */
  source: Span;
  /** The marshalled code, in `bytecode.bin`. */
  code?: Span;
}

/** `manifest.json`. */
export interface Manifest {
  /** A hash of all in the image that a checkpoint's memory depends on. */
  fingerprint: string;
  snapshot: Snapshot;
  /** By path under `/lib/python3.14`. */
  stdlib: Record<string, StdlibFile>;
}

export interface Image {
  manifest: Manifest;
  /** `plain.wasm`. */
  module: WebAssembly.Module;
  readMemory: ReadInto;
  readSource(span: Span): Uint8Array;
  /** Optional, since compiling the source gives the same bytes. */
  readCode?(span: Span): Uint8Array;
  /** What the libraries of wheels need: two functions of `image/wasm/`. */
  linker: {
    relink(wasm: Uint8Array): Uint8Array;
    addBarrier(wasm: Uint8Array, cards: number): Uint8Array;
  };
}

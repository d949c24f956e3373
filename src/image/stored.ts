import { fstatSync, readSync } from "node:fs";
import type { Image, ReadInto, Span } from "../sandbox/machine/image.ts";
import { addBarrier } from "./wasm/barrier.ts";
import { relinkLibrary } from "./wasm/library.ts";

const [BLOCK_BYTES, MAX_KEPT_BYTES] = [4096, 128 * 1024];

/** An image on disk, in the form that is sent to each worker. All threads share the code and the open files. */
export interface StoredImage {
  folder: string;
  /** `manifest.json`, as text, which is quicker to send than the object. */
  manifest: string;
  module: WebAssembly.Module;
  memory: number;
  sources: number;
  bytecode: number;
}

export function loadImage({ manifest, module, memory, sources, bytecode }: StoredImage): Image {
  const packs = { readMemory: cachingReader(memory), readSource: spanReader(sources), readCode: spanReader(bytecode) };
  const linker = { relink: relinkLibrary, addBarrier };
  return { manifest: JSON.parse(manifest), module, linker, ...packs };
}

function reader(fd: number): ReadInto {
  return (into, offset) => {
    if (readSync(fd, into, 0, into.length, offset) < into.length) throw new Error("the runtime image was cut short");
  };
}

/** Restoring a machine reads the same small ranges after every run, so the blocks that hold them are kept. */
function cachingReader(fd: number): ReadInto {
  // The system backs only the pages that are written.
  const copy = new Uint8Array(fstatSync(fd).size);
  const isKept = new Uint8Array(Math.ceil(copy.length / BLOCK_BYTES));
  return (into, offset) => {
    const end = offset + into.length;
    if (into.length > MAX_KEPT_BYTES) return reader(fd)(into, offset);
    for (let block = Math.floor(offset / BLOCK_BYTES); block * BLOCK_BYTES < end; block++) {
      if (!isKept[block])
        reader(fd)(copy.subarray(block * BLOCK_BYTES, (block + 1) * BLOCK_BYTES), block * BLOCK_BYTES);
      isKept[block] = 1;
    }
    into.set(copy.subarray(offset, end));
  };
}

function spanReader(fd: number): (span: Span) => Uint8Array {
  return ([offset, length]) => {
    const bytes = new Uint8Array(length);
    reader(fd)(bytes, offset);
    return bytes;
  };
}

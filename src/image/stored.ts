import { readFileSync, readSync } from "node:fs";
import { join } from "node:path";
import type { Image, ReadInto, Span } from "../sandbox/machine/image.ts";
import { addBarrier } from "./wasm/barrier.ts";
import { relinkLibrary } from "./wasm/library.ts";

const BLOCK_BYTES = 8192;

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

export function loadImage({ folder, manifest, module, memory, sources, bytecode }: StoredImage): Image {
  const packs = { readMemory: cachingReader(memory), readSource: spanReader(sources), readCode: spanReader(bytecode) };
  const linker = { readRuntime: () => readFileSync(join(folder, "runtime.wasm")), relink: relinkLibrary, addBarrier };
  return { manifest: JSON.parse(manifest), module, linker, ...packs };
}

function reader(fd: number): ReadInto {
  return (into, offset) => {
    if (readSync(fd, into, 0, into.length, offset) < into.length) throw new Error("the runtime image was cut short");
  };
}

/** Restoring a machine reads the same small ranges after every run, so the blocks that hold them are kept. */
function cachingReader(fd: number): ReadInto {
  const blocks: (Uint8Array | undefined)[] = [];
  return (into, offset) => {
    const [index, start] = [Math.floor(offset / BLOCK_BYTES), offset % BLOCK_BYTES];
    if (into.length > BLOCK_BYTES) return reader(fd)(into, offset);
    let block = blocks[index];
    if (!block) {
      // Each reaches into the next, so that a range lies in one block.
      const bytes = new Uint8Array(2 * BLOCK_BYTES);
      block = blocks[index] = bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, index * BLOCK_BYTES));
    }
    if (start + into.length > block.length) return reader(fd)(into, offset);
    into.set(block.subarray(start, start + into.length));
  };
}

function spanReader(fd: number): (span: Span) => Uint8Array {
  return ([offset, length]) => {
    const bytes = new Uint8Array(length);
    reader(fd)(bytes, offset);
    return bytes;
  };
}

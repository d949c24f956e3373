import { readFileSync, readSync } from "node:fs";
import { join } from "node:path";
import type { Image, ReadInto, Span } from "../sandbox/machine/image.ts";
import { addBarrier } from "./wasm/barrier.ts";
import { relinkLibrary } from "./wasm/library.ts";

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
  const packs = { readMemory: reader(memory), readSource: spanReader(sources), readCode: spanReader(bytecode) };
  const linker = { readRuntime: () => readFileSync(join(folder, "runtime.wasm")), relink: relinkLibrary, addBarrier };
  return { manifest: JSON.parse(manifest), module, linker, ...packs };
}

function reader(fd: number): ReadInto {
  return (into, offset) => {
    if (readSync(fd, into, 0, into.length, offset) < into.length) throw new Error("the runtime image was cut short");
  };
}

function spanReader(fd: number): (span: Span) => Uint8Array {
  return ([offset, length]) => {
    const bytes = new Uint8Array(length);
    reader(fd)(bytes, offset);
    return bytes;
  };
}

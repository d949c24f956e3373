import { readSync } from "node:fs";
import type { Image, ReadInto, Span } from "../sandbox/machine/image.ts";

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
  const packs = { readMemory: reader(memory), readSource: spanReader(sources), readCode: spanReader(bytecode) };
  return { manifest: JSON.parse(manifest), module, ...packs };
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

import type { Limits } from "../contract/limits.ts";
import { ChunkStore } from "./chunks.ts";
import { SpillFile } from "./spill-file.ts";
import type { Gzip, Home } from "./state.ts";

/** Less is done at once, since handing it to another thread would take longer. */
const SMALL_BYTES = 64 * 1024;

async function zlib(how: "gzip" | "gunzip", bytes: Uint8Array, size: number, options: object): Promise<Uint8Array> {
  const [library, { promisify }] = [process.getBuiltinModule("node:zlib"), process.getBuiltinModule("node:util")];
  // With room for all of the output, it is not copied again.
  const all = { ...options, chunkSize: size + 1024 };
  const done = size < SMALL_BYTES ? library[`${how}Sync`](bytes, all) : await promisify(library[how])(bytes, all);
  return size < SMALL_BYTES ? new Uint8Array(done) : new Uint8Array(done.buffer, done.byteOffset, done.length);
}

const gzip: Gzip = {
  compress: (bytes, store) => zlib("gzip", bytes, bytes.length, { level: store ? 0 : 1 }),
  decompress: (bytes, maxBytes) => zlib("gunzip", bytes, maxBytes, { maxOutputLength: maxBytes || 1 }),
};

/** Where states are kept in Node. */
export function nodeHome(limits: Limits): Home {
  const file = new SpillFile();
  return { store: new ChunkStore(limits, (bytes) => file.write(bytes)), gzip };
}

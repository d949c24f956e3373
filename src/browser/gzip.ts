import { concat } from "../files/bytes.ts";
import type { Gzip } from "../states/state.ts";

async function pipe(bytes: Uint8Array, through: GenericTransformStream, maxBytes: number): Promise<Uint8Array> {
  const reader = new Blob([bytes as BlobPart]).stream().pipeThrough<Uint8Array>(through).getReader();
  const parts: Uint8Array[] = [];
  for (let length = 0, next = await reader.read(); !next.done; next = await reader.read()) {
    length += next.value.length;
    if (length > maxBytes) {
      await reader.cancel();
      throw new RangeError("It holds more than it says.");
    }
    parts.push(next.value);
  }
  return concat(parts);
}

/** A browser's own has one level, so it cannot only store. */
export const gzip: Gzip = {
  compress: (bytes) => pipe(bytes, new CompressionStream("gzip"), Number.POSITIVE_INFINITY),
  decompress: (bytes, maxBytes) => pipe(bytes, new DecompressionStream("gzip"), maxBytes),
};

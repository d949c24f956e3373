import { inflateSync } from "fflate";
import type { Archive } from "./zip.ts";

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let value = byte;
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
  return value;
});

/** A wheel in memory, for a platform without zlib. */
export function memoryArchive(whole: Uint8Array): Archive {
  return {
    size: whole.length,
    read: (offset, length) => whole.subarray(offset, offset + length),
    inflate: (bytes, size) => inflateSync(bytes, { out: new Uint8Array(size) }),
    crc32(bytes) {
      let crc = -1;
      for (let i = 0; i < bytes.length; i++)
        crc = (crc >>> 8) ^ (CRC_TABLE[(crc ^ (bytes[i] as number)) & 255] as number);
      return ~crc >>> 0;
    },
  };
}

import { closeSync, fstatSync, openSync, readSync, type Stats } from "node:fs";
import { BadWheel, type Wheel } from "../contract/packages.ts";
import { isFontFile } from "./fonts.ts";
import type { Archive } from "./zip.ts";

/** Changes whenever the file does. */
export const stampOf = ({ size, ino, mtimeMs, ctimeMs }: Stats): string => `${size}:${ino}:${mtimeMs}:${ctimeMs}`;

/** A wheel or a font on disk. No file is held open, and no byte is read from any file but the one that was stamped. */
export function diskArchive({ file, content }: Pick<Wheel, "file" | "content">): Archive {
  const { path, stamp } = content as Exclude<Wheel["content"], Blob>;
  // Loading zlib takes a millisecond, which a run without packages should not pay.
  const { crc32, inflateRawSync } = process.getBuiltinModule("node:zlib");
  return {
    size: Number.parseInt(stamp, 10),
    read(offset, length) {
      let fd: number | undefined;
      try {
        fd = openSync(path, "r");
        const bytes = Buffer.allocUnsafeSlow(length);
        if (readSync(fd, bytes, 0, length, offset) === length && stampOf(fstatSync(fd)) === stamp) return bytes;
      } catch {
        // The host's message would name a host path.
      } finally {
        if (fd !== undefined) closeSync(fd);
      }
      throw new BadWheel(
        `The ${isFontFile(file) ? "font" : "wheel"} ${file} cannot be read, or changed while it was in use. Try again.`,
      );
    },
    inflate: (bytes, size) => inflateRawSync(bytes, { maxOutputLength: size, chunkSize: Math.max(size + 1, 64) }),
    crc32,
  };
}

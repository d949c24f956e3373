/** Reads the files of a package from an npm registry. As in npm, links and devices are left out. */

import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { conflictIn } from "./paths.ts";

export interface TarballFile {
  /** Without the one folder that holds the whole package. */
  path: string;
  bytes: Buffer;
  executable: boolean;
}

const BLOCK = 512;
const MAX_NAME_BYTES = 255;
const MAX_BYTES = 1024 * 1024 * 1024;
/** The start and the end of each field of a ustar header. */
const FIELDS = {
  name: [0, 100],
  mode: [100, 108],
  size: [124, 136],
  type: [156, 157],
  magic: [257, 263],
  prefix: [345, 500],
} as const;

const textOf = (bytes: Buffer): string => bytes.toString().replace(/\0.*/s, "");

/** The message of what it throws completes a sentence that starts with the package's name. */
export async function readTarball(packed: Uint8Array): Promise<TarballFile[]> {
  const tar = await promisify(gunzip)(packed, { maxOutputLength: MAX_BYTES }).catch(() => {
    throw new Error("is damaged, or unpacks to more than 1 GiB");
  });
  const files: TarballFile[] = [];
  let longName: string | undefined;
  for (let at = 0; at + BLOCK <= tar.length && tar[at] !== 0; ) {
    const header = tar.subarray(at, at + BLOCK);
    const field = (name: keyof typeof FIELDS): string => textOf(header.subarray(...FIELDS[name]));
    const [type, size] = [field("type"), Number.parseInt(field("size"), 8)];
    const bytes = tar.subarray(at + BLOCK, at + BLOCK + size);
    if (bytes.length !== size) throw new Error("is damaged: it is cut short");
    at += BLOCK + Math.ceil(size / BLOCK) * BLOCK;

    // A name that is too long for the header comes in an entry before it: "x" in POSIX's form, and "L" in GNU's.
    const prefix = field("magic") === "ustar" ? field("prefix") : "";
    const name = longName ?? (prefix ? `${prefix}/${field("name")}` : field("name"));
    longName = type === "L" ? textOf(bytes) : type === "x" ? /^\d+ path=(.*)$/m.exec(`${bytes}`)?.[1] : undefined;
    if (!["", "0", "7"].includes(type) || name.endsWith("/")) continue;
    const names = name
      .split("/")
      .slice(1)
      .filter((one) => one !== "" && one !== ".");
    if (names.includes("..")) throw new Error(`has the path ${JSON.stringify(name)}, which leaves the package`);
    if (names.some((one) => one.includes("\0") || Buffer.byteLength(one) > MAX_NAME_BYTES))
      throw new Error(`has the path ${JSON.stringify(name.slice(0, 300))}, which no disk takes`);
    const executable = (Number.parseInt(field("mode"), 8) & 0o111) !== 0;
    if (names.length > 0) files.push({ path: names.join("/"), bytes, executable });
  }
  const conflict = conflictIn(new Map(files.map(({ path, bytes }) => [path, bytes])));
  if (conflict) throw new Error(conflict);
  return files;
}

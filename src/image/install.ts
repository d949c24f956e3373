import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import type { BuiltImage } from "./build.ts";
import { readManifest } from "./store.ts";

/**
 * Each file appears by one rename, their checksums last, and nothing is ever removed. Another process that installs or
 * reads this image at the same time is therefore harmless: every build of it has the same bytes.
 */
export function install(folder: string, files: BuiltImage): void {
  const sums = Object.fromEntries(Object.entries(files).map(([name, content]) => [name, crc32(content)]));
  mkdirSync(folder, { recursive: true });
  const staging = mkdtempSync(`${folder}.partial-`);
  try {
    for (const [name, content] of Object.entries({ ...files, "checksums.json": JSON.stringify(sums) })) {
      writeFileSync(join(staging, name), content, { flush: true });
      renameSync(join(staging, name), join(folder, name));
    }
  } catch (error) {
    // Windows does not replace a file that another process has open.
    if (!readManifest(folder)) throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

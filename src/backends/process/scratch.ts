import {
  chmodSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmdirSync,
  unlinkSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, sep } from "node:path";
import { eachInSlices } from "../../files/slices.ts";

/** One run's private folder, as real paths. */
export interface Scratch {
  dir: string;
  work: string;
  tmp: string;
}

export function createScratch(): Scratch {
  const dir = mkdtempSync(join(realpathSync.native(tmpdir()), "skillcell-"));
  const scratch = { dir, work: join(dir, "work"), tmp: join(dir, "tmp") };
  mkdirSync(scratch.work);
  mkdirSync(scratch.tmp);
  return scratch;
}

/** A folder this far down is moved up, so that no path grows too long to name. */
const DEEP_PATH_BYTES = 400;

/** Unlike `fs.rm`, it also removes folders that a script made read-only. Names are bytes, as they may not be UTF-8. */
export async function removeScratch({ dir }: Scratch): Promise<void> {
  const entries = [{ path: Buffer.from(dir), isFile: false }];
  const folders: Buffer[] = [];
  try {
    await eachInSlices(entries, ({ path, isFile }) => {
      const stats = isFile ? undefined : lstatSync(path);
      if (!stats?.isDirectory()) return unlinkSync(path);
      if ((stats.mode & 0o700) !== 0o700) chmodSync(path, 0o700);
      if (path.length > dir.length + DEEP_PATH_BYTES) {
        const top = mkdtempSync(join(dir, "deep-"));
        folders.push(Buffer.from(top));
        const deep = path;
        path = Buffer.from(join(top, "d"));
        renameSync(deep, path);
      }
      folders.push(path);
      const prefix = Buffer.concat([path, Buffer.from(sep)]);
      for (const entry of readdirSync(path, { encoding: "buffer", withFileTypes: true })) {
        entries.push({ path: Buffer.concat([prefix, entry.name]), isFile: entry.isFile() });
      }
    });
    await eachInSlices(folders.reverse(), rmdirSync);
  } catch {
    // A dying process may still have been changing it. A result is not withheld for leftovers that will not go.
    await rm(dir, { recursive: true, force: true, maxRetries: 2 }).catch(() => {});
  }
}

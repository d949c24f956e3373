/** Whether the cache on disk can do its job. Runs give the same results without it, so nothing else would tell. */

import { accessSync, constants, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Wheel } from "../../contract/packages.ts";
import { cacheDir, packagePath } from "../../paths.ts";
import { DiskStore } from "./disk-store.ts";

export const storeFolder = (): string => join(cacheDir(), "store");

/** If the cache cannot be written, a clause that says so. */
function whyUnwritable(): string | undefined {
  try {
    mkdirSync(storeFolder(), { recursive: true, mode: 0o700 });
    accessSync(storeFolder(), constants.W_OK | constants.X_OK);
    return undefined;
  } catch (error) {
    return `The cache ${cacheDir()} cannot be written (${(error as NodeJS.ErrnoException).code})`;
  }
}

const REMEDY = "Set XDG_CACHE_HOME to a folder that can be written";

/** For a command that cannot do without it. */
export function requireCache(consequence: string): void {
  const cause = whyUnwritable();
  if (cause) throw new Error(`${cause}, so ${consequence}. ${REMEDY}.`);
}

/** The mark lies among the entries, so it is found only by a user who can read those, and with this runtime. */
const marks = (): DiskStore => new DiskStore(storeFolder(), readFileSync(packagePath("dist/image.key"), "utf8"));
const markFor = (wheels: readonly Wheel[]): string => `warmed ${wheels.map(({ digest }) => digest).sort()}`;

export const markWarmed = (wheels: readonly Wheel[]): void => marks().put(markFor(wheels), Uint8Array.of(1));

let hasWarned = false;

/** Once in a process. A cache that was warmed for these wheels is meant to be read-only. */
export function warnIfUnwritable(wheels: readonly Wheel[]): void {
  const cause = hasWarned ? undefined : whyUnwritable();
  if (!cause || marks().get(markFor(wheels))) return;
  hasWarned = true;
  console.error(
    `skillcell: ${cause}, so each process prepares its imports again, which takes many seconds for a large package. ` +
      `${REMEDY}, or to one that "skillcell warm" has filled.`,
  );
}

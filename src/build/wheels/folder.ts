/** The folder that is being filled. */

import { copyFileSync, readdirSync, renameSync } from "node:fs";
import { basename, join } from "node:path";
import { PLATFORM_TAG } from "./platform.ts";

/** Any version counts, since a folder may hold only one wheel of a package. */
export function findWheel(folder: string, name: string): string | undefined {
  const prefix = `${name.replaceAll("-", "_")}-`;
  const file = readdirSync(folder).find((file) => file.toLowerCase().startsWith(prefix) && file.endsWith(".whl"));
  if (!file) return undefined;
  const path = join(folder, file);
  if (file.endsWith("-any.whl") || file.includes(PLATFORM_TAG)) return path;
  throw new Error(`${path} is not for ${PLATFORM_TAG}. Remove it, or name another folder.`);
}

/** By a rename, so that neither a reader nor the next attempt meets half a wheel. */
export function addWheel(folder: string, wheel: string): void {
  const partial = join(folder, `.${basename(wheel)}.partial`);
  copyFileSync(wheel, partial);
  renameSync(partial, join(folder, basename(wheel)));
}

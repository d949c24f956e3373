/** The two requests by which the guest's linker gets a library. Only a file of a wheel can be one. */

import { E, fail } from "../../../contract/errno.ts";
import { PACKAGES_PATH } from "../../../contract/packages.ts";
import type { Library } from "../../machine/image.ts";
import { SourceFile } from "../fs/mounts.ts";
import type { Kernel } from "../kernel.ts";

/** A library, or why the file is none. */
function libraryAt({ run, volume }: Kernel, path: string): Library | string {
  const wheels = run.given.mounts[PACKAGES_PATH] ?? fail(E.PERM);
  const file = volume.find(volume.root, path, true);
  return file instanceof SourceFile && file.source === wheels ? run.host.library(file.path) : fail(E.PERM);
}

/** Its description, or a NUL and a sentence. */
export function describe(k: Kernel, path: string): Uint8Array {
  const library = libraryAt(k, path);
  return typeof library === "string" ? new TextEncoder().encode(`\0${library}`) : library.describe();
}

/** Gives the number of its first slot. */
export function place(k: Kernel, path: string, base: number, cells: number): Uint8Array {
  const library = libraryAt(k, path);
  const slot = k.machine.table.length;
  if (typeof library === "string") fail(E.INVAL);
  if (!k.machine.add({ library, base: base | 0, cells: cells | 0 })) fail(E.NOMEM);
  return new TextEncoder().encode(`${slot}`);
}

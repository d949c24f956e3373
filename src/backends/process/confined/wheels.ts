/** The package folder's pure wheels, unpacked for a native Python. The rest are built for the sandbox alone. */

import { execFile } from "node:child_process";
import { accessSync, constants, existsSync, mkdirSync, mkdtempSync, renameSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Packages } from "../../../contract/packages.ts";
import { diskArchive } from "../../../files/disk-archive.ts";
import { eachInSlices } from "../../../files/slices.ts";
import { walk } from "../../../files/walk.ts";
import { WheelSource } from "../../../files/wheels.ts";
import { cacheDir } from "../../../paths.ts";
import type { PythonRuntime } from "./runtime.ts";

/** Python would import these at its start, and a wheel runs only when a script imports it. */
const STARTUP = /^(?:site|user)customize(?:[./]|$)/;
const COMPILE_MS = 60_000;

export class UnpackedWheels {
  readonly #unpacking = new Map<string, Promise<void>>();
  /** Stands in for a cache that cannot be written, until the runner closes. */
  #temporary: string | undefined;

  /** A folder in the user's cache, made when it is first needed. Undefined if there is no pure wheel. */
  async folder(packages: Packages | undefined, python: PythonRuntime): Promise<string | undefined> {
    const wheels = packages?.wheels.filter(({ file }) => /-none-any\.whl$/i.test(file)) ?? [];
    if (!packages || wheels.length === 0) return undefined;
    const name = `${packages.digest.replace(":", "-")}-${python.release}`;
    const cached = join(cacheDir(), "pure-wheels", name);
    if (existsSync(cached)) return cached;
    const folder = join(this.#parent(), name);
    if (existsSync(folder)) return folder;
    const unpacking = this.#unpacking.get(folder) ?? unpack({ digest: packages.digest, wheels }, folder, python.onHost);
    this.#unpacking.set(folder, unpacking);
    await unpacking.finally(() => this.#unpacking.delete(folder));
    return folder;
  }

  async close(): Promise<void> {
    if (this.#temporary) await rm(this.#temporary, { recursive: true, force: true });
  }

  #parent(): string {
    const parent = join(cacheDir(), "pure-wheels");
    try {
      mkdirSync(parent, { recursive: true });
      accessSync(parent, constants.W_OK);
      return parent;
    } catch {
      this.#temporary ??= mkdtempSync(join(tmpdir(), "skillcell-wheels-"));
      return this.#temporary;
    }
  }
}

/** The folder appears whole or not at all. */
async function unpack(packages: Packages, folder: string, python: string): Promise<void> {
  const source = new WheelSource(packages, diskArchive);
  const partial = mkdtempSync(`${folder}.partial-`);
  try {
    await eachInSlices(
      walk(source, "", ({ place }) => STARTUP.test(place)),
      ({ kind, path }) =>
        kind === "file"
          ? writeFileSync(join(partial, path), source.read(path))
          : mkdirSync(join(partial, path), { recursive: true }),
    );
    // Runs cannot write bytecode, so each would compile all that it imports. Compiling runs nothing, and may fail.
    const compile = ["-I", "-S", "-m", "compileall", "-qq", partial];
    await promisify(execFile)(python, compile, { cwd: "/", env: {}, timeout: COMPILE_MS }).catch(() => {});
    renameSync(partial, folder);
  } catch (error) {
    await rm(partial, { recursive: true, force: true });
    // Another process may have been quicker.
    if (!existsSync(folder)) throw error;
  }
}

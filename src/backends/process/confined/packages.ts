/** The package folder as a confined process sees it: unpacked once, into the user's cache, and mounted read-only. */

import { createHash } from "node:crypto";
import { accessSync, constants, existsSync, mkdirSync, mkdtempSync, statSync, utimesSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { NODE_MODULES_PATH, PACKAGES_PATH, type Packages } from "../../../contract/packages.ts";
import { cacheDir } from "../../../paths.ts";
import { entriesOf } from "./installs.ts";
import type { Mount } from "./mounts.ts";
import { unpackNodeModules } from "./node-modules.ts";
import type { PythonRuntime } from "./runtime.ts";
import { COMMANDS, compileWheels, unpackWheels, wheelsFor } from "./wheels.ts";

/** The packages' commands. They come last on `PATH`, so that no package runs in place of a system's program. */
export const PACKAGE_COMMANDS = [`${PACKAGES_PATH}/${COMMANDS}`, `${NODE_MODULES_PATH}/.bin`];

/** How long the first run waits for bytecode. The rest is compiled while it runs. */
const COMPILE_WAIT_MS = 3000;
const KEPT_UNUSED_MS = 30 * 24 * 60 * 60 * 1000;

const hashOf = (parts: unknown): string => createHash("sha256").update(JSON.stringify(parts)).digest("hex");

export class UnpackedPackages {
  readonly #compileWaitMs: number;
  readonly #unpacking = new Map<string, Promise<void>>();
  readonly #used = new Set<string>();
  /** Stands in for a cache that cannot be written, until the runner closes. */
  #temporary: string | undefined;
  readonly #leavingTemporary = new AbortController();

  constructor(compileWaitMs = COMPILE_WAIT_MS) {
    this.#compileWaitMs = compileWaitMs;
  }

  /** Node looks for `node_modules` in every folder above a script, so the one at the top serves `require` and `import`. */
  async mounts(packages: Packages | undefined, python: PythonRuntime | undefined): Promise<Mount[]> {
    const mounts: Mount[] = [];
    const wheels = packages && python ? wheelsFor(packages, python) : [];
    if (python && wheels.length > 0) {
      const name = `${python.release}-${hashOf(wheels.map(({ digest }) => digest))}`;
      const fill = (folder: string) => unpackWheels(wheels, folder);
      mounts.push({ from: await this.#folder(name, fill, python), to: PACKAGES_PATH });
    }
    const npm = packages?.npm;
    if (npm) {
      const name = `node-${hashOf(npm.map(({ path, digest, bin }) => [path, digest, bin]))}`;
      mounts.push({
        from: await this.#folder(name, (folder) => unpackNodeModules(npm, folder)),
        to: NODE_MODULES_PATH,
      });
    }
    return mounts;
  }

  async close(): Promise<void> {
    if (!this.#temporary) return;
    this.#leavingTemporary.abort();
    await rm(this.#temporary, { recursive: true, force: true, maxRetries: 3 });
  }

  async #folder(name: string, fill: (folder: string) => Promise<void>, python?: PythonRuntime): Promise<string> {
    const cached = join(cacheDir(), "unpacked", name);
    if (existsSync(cached)) return this.#markUsed(cached);
    const folder = join(this.#parent(), name);
    if (existsSync(folder)) return folder;
    const unpacking =
      this.#unpacking.get(folder) ?? makeWhole(folder, fill).then(() => python && this.#compile(folder, python));
    this.#unpacking.set(folder, unpacking);
    await unpacking.finally(() => this.#unpacking.delete(folder));
    return folder;
  }

  #compile(folder: string, { onHost }: PythonRuntime): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, this.#compileWaitMs);
      void compileWheels(folder, onHost, this.#leavingTemporary.signal).then(() => resolve(clearTimeout(timer)));
    });
  }

  /** Its time is set once a day at most. */
  #markUsed(folder: string): string {
    const now = new Date();
    const key = `${now.toDateString()} ${folder}`;
    try {
      if (!this.#used.has(key)) utimesSync(folder, now, now);
    } catch {
      // Nothing is deleted from a cache that cannot be written, either.
    }
    this.#used.add(key);
    return folder;
  }

  #parent(): string {
    const parent = join(cacheDir(), "unpacked");
    try {
      mkdirSync(parent, { recursive: true });
      accessSync(parent, constants.W_OK);
      return parent;
    } catch {
      this.#temporary ??= mkdtempSync(join(tmpdir(), "skillcell-packages-"));
      return this.#temporary;
    }
  }
}

/** The folder appears whole or not at all. Each can be large, so those beside it that have long gone unused are deleted. */
async function makeWhole(folder: string, fill: (folder: string) => Promise<void>): Promise<void> {
  for (const other of entriesOf(join(folder, ".."))) {
    const usedAt = statSync(other, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - usedAt < KEPT_UNUSED_MS) continue;
    // It is moved away first, so that nobody mounts half of it.
    const away = `${other}.old`;
    await rename(other, away)
      .then(() => rm(away, { recursive: true }))
      .catch(() => {});
  }
  const partial = mkdtempSync(`${folder}.partial-`);
  try {
    await fill(partial);
    await rename(partial, folder);
  } catch (error) {
    await rm(partial, { recursive: true, force: true });
    // Another process may have been quicker.
    if (!existsSync(folder)) throw error;
  }
}

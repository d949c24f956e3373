/** What `packages add` itself runs in the sandbox: its own skills, and the libraries that those import. */

import { copyFileSync, existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { auditorDir } from "../authoring/audit.ts";
import { requireCache } from "../backends/wasm/cache-folder.ts";
import type { Runner } from "../contract/types.ts";
import { hashFile } from "../packages/scan.ts";
import { cacheDir, packagePath } from "../paths.ts";
import { startRunner } from "../run/create.ts";
import { offerOf } from "./links.ts";
import { PYPI } from "./settings.ts";
import type { Supply } from "./supply.ts";

/** The libraries that the resolver imports, with their SHA-256. */
const TOOLS = {
  "packaging-26.4-py3-none-any.whl": "81383611a09c1bc0b08b76e0fd5829d7c6824c65b27a6aee339da133f4233ea2",
  "resolvelib-1.2.1-py3-none-any.whl": "fb06b66c8da04172d9e72a21d7d06186d8919e32ae5ab5cdf5b9d920be805ac2",
};
/** A package folder has a copy of them in this subfolder, so that `add` works wherever the folder is taken. */
const COPIES = ".resolver";

const MiB = 1024 * 1024;
/** A build unpacks a whole source release, and may run Cython. */
const limits = {
  timeoutMs: 300_000,
  maxTimeoutMs: 300_000,
  memoryBytes: 1024 * MiB,
  inputBytes: 513 * MiB,
  fileBytes: 1024 * MiB,
  fileEntries: 100_000,
};

/** It has no grants. Its clock and randomness are fixed, so that a build always gives the same bytes. */
export function toolRunner(packages: string): Promise<Runner> {
  const skillDirs = [packagePath("src/installer/resolver"), packagePath("src/installer/builder"), auditorDir];
  return startRunner(
    { skillDirs, packages, limits, workers: 1, deterministic: true, onRefusal: "report" },
    { shortLived: true },
  );
}

const cachedDir = (): string =>
  join(
    cacheDir(),
    `resolver-${Object.values(TOOLS)
      .map((hash) => hash.slice(0, 6))
      .join("")}`,
  );

const isWhole = async (path: string, sha256: string): Promise<boolean> =>
  existsSync(path) && (await hashFile(path)) === sha256;

function place(path: string, dir: string, file: string): void {
  const staging = join(dir, `.${crypto.randomUUID()}`);
  copyFileSync(path, staging);
  renameSync(staging, join(dir, file));
}

/** A package folder in the user's cache that has the resolver's libraries. */
export async function resolverTools(supply: Supply, packagesDir: string): Promise<string> {
  requireCache("nothing was added");
  const dir = cachedDir();
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const tools = Object.entries(TOOLS).flatMap(([file, sha256]) =>
    offerOf(file, "").map((offer) => ({ ...offer, sha256 })),
  );
  const getting = tools.map(async ({ sha256, ...tool }) => {
    if (await isWhole(join(dir, tool.file), sha256)) return;
    const copy = join(packagesDir, COPIES, tool.file);
    if (await isWhole(copy, sha256)) return place(copy, dir, tool.file);
    const fetch = (offer: typeof tool) => supply.fetch(offer);
    const { path } = await supply.findExact(tool, sha256, fetch, PYPI).catch((error: Error) => {
      const pins = tools.map(({ name, version }) => `${name}==${version}`).join(" ");
      throw new Error(`The first add needs two wheels for its own use (pip download ${pins}). ${error.message}`);
    });
    place(path, dir, tool.file);
  });
  await Promise.all(getting);
  return dir;
}

/** The path of the `packaging` wheel, which tells what wheels a Python can install. */
export const packagingWheel = async (supply: Supply, packagesDir: string): Promise<string> =>
  join(await resolverTools(supply, packagesDir), Object.keys(TOOLS)[0] as string);

/** Copies those that the cache has into a package folder. */
export async function keepResolverTools(packagesDir: string): Promise<void> {
  const dir = join(packagesDir, COPIES);
  for (const [file, sha256] of Object.entries(TOOLS)) {
    const cached = join(cachedDir(), file);
    if (!existsSync(cached) || (await isWhole(join(dir, file), sha256))) continue;
    mkdirSync(dir, { recursive: true });
    place(cached, dir, file);
  }
}

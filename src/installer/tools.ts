import { copyFileSync, existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { hashFile } from "../packages/scan.ts";
import { cacheDir } from "../paths.ts";
import { offerOf } from "./links.ts";
import { PYPI } from "./settings.ts";
import type { Supply } from "./supply.ts";

/** The libraries that the resolver imports, with their SHA-256. */
const TOOLS = {
  "packaging-26.4-py3-none-any.whl": "81383611a09c1bc0b08b76e0fd5829d7c6824c65b27a6aee339da133f4233ea2",
  "resolvelib-1.2.1-py3-none-any.whl": "fb06b66c8da04172d9e72a21d7d06186d8919e32ae5ab5cdf5b9d920be805ac2",
};

/** A package folder in the user's cache that has them. */
export async function resolverTools(supply: Supply): Promise<string> {
  const dir = join(
    cacheDir(),
    `resolver-${Object.values(TOOLS)
      .map((hash) => hash.slice(0, 6))
      .join("")}`,
  );
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const tools = Object.entries(TOOLS).flatMap(([file, sha256]) =>
    offerOf(file, "").map((offer) => ({ ...offer, sha256 })),
  );
  const getting = tools.map(async (tool) => {
    const target = join(dir, tool.file);
    if (existsSync(target) && (await hashFile(target)) === tool.sha256) return;
    const { path } = await supply.fetchExact(tool, PYPI).catch((error: Error) => {
      const pins = tools.map(({ name, version }) => `${name}==${version}`).join(" ");
      throw new Error(`The first add needs two wheels for its own use (pip download ${pins}). ${error.message}`);
    });
    const staging = join(dir, `.${crypto.randomUUID()}`);
    copyFileSync(path, staging);
    renameSync(staging, target);
  });
  await Promise.all(getting);
  return dir;
}

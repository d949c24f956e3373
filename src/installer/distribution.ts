/** Pyodide's distribution, which has compiled wheels that PyPI lacks. Its lock comes with the pinned npm package. */

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { normalName } from "../contract/packages.ts";
import { isRemote } from "./client.ts";
import { localPath, type Offer, offerOf } from "./links.ts";

export interface Distribution {
  /** The URL or path of the folder that holds the wheels. */
  url: string;
  packages: Record<string, { file_name: string; sha256: string; depends: string[]; imports: string[] }>;
}

const readJson = (file: string): unknown =>
  JSON.parse(readFileSync(createRequire(import.meta.url).resolve(`pyodide/${file}`), "utf8"));

export function pyodideDistribution(url = process.env.SKILLCELL_PYODIDE_URL): Distribution {
  const { version } = readJson("package.json") as { version: string };
  const { packages } = readJson("pyodide-lock.json") as Distribution;
  if (!url) return { url: `https://cdn.jsdelivr.net/pyodide/v${version}/full/`, packages };
  return { url: isRemote(url) ? url : localPath(url), packages };
}

/** Its pure wheels are left to the index, which has every version. One that needs a library outside any wheel is too. */
export function compiledOffers({ url, packages }: Distribution, name: string): Offer[] {
  const entry = Object.hasOwn(packages, name) ? packages[name] : undefined;
  if (!entry || entry.file_name.endsWith("-any.whl")) return [];
  const { file_name: file, sha256, depends } = entry;
  if (depends.some((other) => !packages[normalName(other)]?.file_name.endsWith(".whl"))) return [];
  return offerOf(file, `${url.replace(/\/$/, "")}/${file}`, { hashes: { sha256 }, alsoNeeds: depends });
}

/** The one package of the distribution that has this import name. */
export function providerIn({ packages }: Distribution, module: string): string | undefined {
  const names = Object.keys(packages).filter((name) => packages[name]?.imports.includes(module));
  return names.length === 1 ? names[0] : undefined;
}

/** What the wheels are for, and which release of each package to take: both as the pinned Pyodide has them. */

import { readFileSync } from "node:fs";
import { packagePath } from "../../paths.ts";

interface Lock {
  info: { abi_version: string; python: string };
  packages: Record<string, { version: string }>;
}

export const pyodideFile = (name: string): string => packagePath(`node_modules/pyodide/${name}`);

const lock: Lock = JSON.parse(readFileSync(pyodideFile("pyodide-lock.json"), "utf8"));

export const PYTHON_VERSION = lock.info.python;
export const PLATFORM_TAG = `pyemscripten_${lock.info.abi_version}_wasm32`;

export function versionOf(name: string): string {
  const entry = lock.packages[name];
  if (!entry) throw new Error(`pyodide-lock.json names no version of ${name}`);
  return entry.version;
}

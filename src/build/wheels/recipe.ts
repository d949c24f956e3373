/** How to build one package, and the building of it. */

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { applyEdits, type Edits } from "./edits.ts";
import { buildLibrary, type Library } from "./library.ts";
import { pypiSource } from "./sources.ts";
import { cachePath, type Env, emptyFolder, JOBS, run } from "./steps.ts";
import { CROSS_ENV, SETUPTOOLS_ENV, targetPath } from "./target.ts";

export interface Recipe {
  /** As in `pyodide-lock.json`, which gives the version. */
  name: string;
  backend: "meson" | "setuptools";
  /** Compiled packages that it imports. They are built first. */
  needs?: Recipe[];
  /** Pure packages that it imports, and those that they import. */
  pure?: string[];
  /** C libraries, linked statically, each after those that it uses. */
  libraries?: Library[];
  /** The backend's config settings, as `name=value`. */
  settings?: string[];
  env?: Env;
  edits?: Edits;
  /** Runs before each attempt to build. `wheelOf` gives the path of a wheel in `needs`. */
  prepare?(source: string, wheelOf: (recipe: Recipe) => string): void;
}

const MESON_SETTINGS = [
  "build-dir=build",
  `setup-args=--cross-file=${targetPath("meson.cross")}`,
  "setup-args=--wrap-mode=nodownload",
  `compile-args=-j${JOBS}`,
];

/** Returns the path of the new wheel, in the cache folder. */
export function buildWheel(recipe: Recipe, wheelOf: (recipe: Recipe) => string): string {
  for (const library of recipe.libraries ?? []) buildLibrary(library);
  const source = pypiSource(recipe.name);
  applyEdits(source, recipe.edits ?? {});
  recipe.prepare?.(source, wheelOf);

  const meson = recipe.backend === "meson";
  const settings = [...(meson ? MESON_SETTINGS : []), ...(recipe.settings ?? [])].map((setting) => `-C${setting}`);
  const output = emptyFolder(cachePath("built", recipe.name));
  run(["python", "-m", "build", "--wheel", "--no-isolation", "--skip-dependency-check", "-o", output, ...settings], {
    cwd: source,
    env: { ...CROSS_ENV, ...(meson ? {} : SETUPTOOLS_ENV), ...recipe.env },
  });
  return join(output, readdirSync(output)[0] as string);
}

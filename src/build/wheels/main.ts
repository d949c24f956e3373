/** `npm run wheels -- DIR [name...]`: fills DIR with compiled packages for the sandbox. */

import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { addWheel, findWheel } from "./folder.ts";
import { buildWheel, type Recipe } from "./recipe.ts";
import { contourpy } from "./recipes/contourpy.ts";
import { kiwisolver } from "./recipes/kiwisolver.ts";
import { lxml } from "./recipes/lxml.ts";
import { matplotlib } from "./recipes/matplotlib.ts";
import { numpy } from "./recipes/numpy.ts";
import { pandas } from "./recipes/pandas.ts";
import { pillow } from "./recipes/pillow.ts";
import { scikitLearn } from "./recipes/scikit-learn.ts";
import { scipy } from "./recipes/scipy.ts";
import { statsmodels } from "./recipes/statsmodels.ts";
import { pureWheel } from "./sources.ts";
import { prepareTarget } from "./target.ts";
import { installToolchain } from "./toolchain.ts";

const RECIPES = [numpy, lxml, pandas, pillow, contourpy, kiwisolver, matplotlib, scipy, scikitLearn, statsmodels];
const NAMES = RECIPES.map(({ name }) => name).join(", ");

function recipeFor(name: string): Recipe {
  const recipe = RECIPES.find((recipe) => recipe.name === name.toLowerCase());
  if (!recipe) throw new Error(`There is no recipe for "${name}". The names are ${NAMES}.`);
  return recipe;
}

const withNeeds = (recipe: Recipe): Recipe[] => [...(recipe.needs ?? []).flatMap(withNeeds), recipe];

function fill(folder: string, recipes: Recipe[]): void {
  const provide = (name: string, make: () => string): void => {
    if (findWheel(folder, name)) {
      console.log(`${name}: already there`);
      return;
    }
    const start = Date.now();
    installToolchain();
    addWheel(folder, make());
    console.log(`${name}: added in ${Math.round((Date.now() - start) / 1000)} s`);
  };

  mkdirSync(folder, { recursive: true });
  for (const recipe of new Set(recipes.flatMap(withNeeds))) {
    for (const name of recipe.pure ?? []) provide(name, () => pureWheel(name));
    provide(recipe.name, () => {
      prepareTarget();
      return buildWheel(recipe, ({ name }) => findWheel(folder, name) as string);
    });
  }
}

try {
  const [folder, ...names] = process.argv.slice(2);
  if (!folder || folder.startsWith("-")) throw new Error(`Usage: npm run wheels -- DIR [name...]\nNames: ${NAMES}`);
  // npm runs a script in the package's root, and keeps in INIT_CWD where the user typed the command.
  fill(resolve(process.env.INIT_CWD ?? "", folder), names.length > 0 ? names.map(recipeFor) : RECIPES);
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}

import type { Recipe } from "../recipe.ts";

export const numpy: Recipe = {
  name: "numpy",
  backend: "meson",
  // Linear algebra comes from numpy's bundled lapack_lite, as in Pyodide's own build.
  settings: ["setup-args=-Dblas=none", "setup-args=-Dlapack=none"],
};

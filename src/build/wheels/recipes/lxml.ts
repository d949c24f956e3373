import type { Recipe } from "../recipe.ts";
import { libxml2, libxslt, zlib } from "./libraries.ts";

export const lxml: Recipe = {
  name: "lxml",
  backend: "setuptools",
  libraries: [zlib, libxml2, libxslt],
  // The release comes with Cython's output.
  env: { WITHOUT_CYTHON: "true" },
};

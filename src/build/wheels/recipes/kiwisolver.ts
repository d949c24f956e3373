import type { Recipe } from "../recipe.ts";

export const kiwisolver: Recipe = { name: "kiwisolver", backend: "setuptools" };

import type { Recipe } from "../recipe.ts";
import { numpy } from "./numpy.ts";

export const contourpy: Recipe = { name: "contourpy", backend: "meson", needs: [numpy] };

import { installNumpyHeaders, installScipyHeaders } from "../headers.ts";
import type { Recipe } from "../recipe.ts";
import { numpy } from "./numpy.ts";
import { scipy } from "./scipy.ts";

export const scikitLearn: Recipe = {
  name: "scikit-learn",
  backend: "meson",
  needs: [numpy, scipy],
  pure: ["joblib", "threadpoolctl"],
  // The compiler accepts OpenMP, but there is no library for it, and no second thread to use.
  edits: { "sklearn/meson.build": [["dependency('OpenMP', language: 'c', ", "dependency('', "]] },
  prepare(_source, wheelOf) {
    installNumpyHeaders(wheelOf(numpy));
    installScipyHeaders(wheelOf(scipy));
  },
};

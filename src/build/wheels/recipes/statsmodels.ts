import { installNumpyHeaders, installScipyHeaders } from "../headers.ts";
import type { Recipe } from "../recipe.ts";
import { numpy } from "./numpy.ts";
import { pandas } from "./pandas.ts";
import { scipy } from "./scipy.ts";

export const statsmodels: Recipe = {
  name: "statsmodels",
  backend: "setuptools",
  needs: [numpy, scipy, pandas],
  pure: ["packaging", "patsy"],
  // The stand-in for numpy has no `core`, and `get_include` gives the headers already.
  edits: { "setup.py": [[', pjoin(dirname(inspect.getfile(np.core)), "include")', ""]] },
  prepare(_source, wheelOf) {
    installNumpyHeaders(wheelOf(numpy));
    installScipyHeaders(wheelOf(scipy));
  },
};

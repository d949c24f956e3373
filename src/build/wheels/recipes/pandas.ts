import { installNumpyHeaders } from "../headers.ts";
import type { Recipe } from "../recipe.ts";
import { numpy } from "./numpy.ts";

export const pandas: Recipe = {
  name: "pandas",
  backend: "meson",
  needs: [numpy],
  pure: ["python-dateutil", "six", "tzdata"],
  prepare: (_source, wheelOf) => installNumpyHeaders(wheelOf(numpy)),
};

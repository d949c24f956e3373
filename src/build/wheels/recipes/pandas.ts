import { readFileSync } from "node:fs";
import { unzipSync } from "fflate";
import type { Recipe } from "../recipe.ts";
import { once, write } from "../steps.ts";
import { targetPath } from "../target.ts";
import { numpy } from "./numpy.ts";

export const pandas: Recipe = {
  name: "pandas",
  backend: "meson",
  needs: [numpy],
  pure: ["python-dateutil", "six", "tzdata"],
  // The build imports numpy to find its headers. They must be the 32-bit ones, from a numpy that cannot run here.
  prepare(_source, wheelOf) {
    once("numpy-headers", wheelOf(numpy), () => {
      const headers = unzipSync(readFileSync(wheelOf(numpy)), { filter: ({ name }) => /\.(h|pxd)$/.test(name) });
      for (const [name, content] of Object.entries(headers)) write(targetPath("python", name), content);
      write(targetPath("python/numpy/__init__.py"), 'def get_include():\n    return __path__[0] + "/_core/include"\n');
    });
  },
};

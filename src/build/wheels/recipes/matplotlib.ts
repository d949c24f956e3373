import type { Recipe } from "../recipe.ts";
import { contourpy } from "./contourpy.ts";
import { kiwisolver } from "./kiwisolver.ts";
import { freetype, qhull, zlib } from "./libraries.ts";
import { numpy } from "./numpy.ts";
import { pillow } from "./pillow.ts";

export const matplotlib: Recipe = {
  name: "matplotlib",
  backend: "meson",
  needs: [numpy, pillow, contourpy, kiwisolver],
  pure: ["cycler", "fonttools", "packaging", "pyparsing", "python-dateutil", "six"],
  libraries: [zlib, freetype, qhull],
  settings: [
    "setup-args=-Dsystem-freetype=true",
    "setup-args=-Dsystem-qhull=true",
    "setup-args=-Db_lto=false",
    // Its code puts an unsigned int in a list of ssize_t, which narrows only where both have 32 bits.
    "setup-args=-Dcpp_args=-Wno-c++11-narrowing",
  ],
};

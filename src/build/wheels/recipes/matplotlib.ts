import { join } from "node:path";
import type { Recipe } from "../recipe.ts";
import { cachePath, run } from "../steps.ts";
import { nativePython } from "../toolchain.ts";
import { contourpy } from "./contourpy.ts";
import { kiwisolver } from "./kiwisolver.ts";
import { freetype, qhull, zlib } from "./libraries.ts";
import { numpy } from "./numpy.ts";
import { pillow } from "./pillow.ts";

/** Lists the fonts that come with matplotlib, and none of this machine's. Their paths are relative to the package. */
const WRITE_FONT_LIST = `
import sys
from matplotlib import font_manager, get_data_path
fonts = font_manager.FontManager()
for entries in (fonts.afmlist, fonts.ttflist):
    entries[:] = sorted((font for font in entries if font.fname.startswith(get_data_path())), key=lambda font: font.fname)
font_manager.json_dump(fonts, sys.argv[1])
`;

/** It has the two habits of Pyodide's build that a script can meet: the default backend, and a ready list of fonts. */
export const matplotlib: Recipe = {
  name: "matplotlib",
  backend: "meson",
  needs: [numpy, pillow, contourpy, kiwisolver],
  pure: ["cycler", "fonttools", "packaging", "pyparsing", "python-dateutil", "six"],
  libraries: [zlib, freetype, qhull],
  settings: [
    "setup-args=-DrcParams-backend=webagg",
    "setup-args=-Dsystem-freetype=true",
    "setup-args=-Dsystem-qhull=true",
    "setup-args=-Db_lto=false",
    // Its code puts an unsigned int in a list of ssize_t, which narrows only where both have 32 bits.
    "setup-args=-Dcpp_args=-Wno-c++11-narrowing",
  ],
  edits: {
    "lib/matplotlib/font_manager.py": [
      ['mpl.get_cachedir(), f"fontlist-v{FontManager.__version__}.json"', 'os.path.dirname(__file__), "fontlist.json"'],
    ],
    "lib/matplotlib/meson.build": [["python_sources = [", "python_sources = ['fontlist.json',"]],
  },
  prepare(source) {
    const command = [
      ...nativePython("matplotlib"),
      "-c",
      WRITE_FONT_LIST,
      join(source, "lib/matplotlib/fontlist.json"),
    ];
    run(command, { env: { MPLCONFIGDIR: cachePath("native/matplotlib-settings") } });
  },
};

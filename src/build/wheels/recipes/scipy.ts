import { copyFileSync } from "node:fs";
import { basename, join } from "node:path";
import { installNumpyHeaders } from "../headers.ts";
import { buildLapack, LAPACK_LIBRARY } from "../lapack/build.ts";
import type { Recipe } from "../recipe.ts";
import { cachePath, write } from "../steps.ts";
import { nativeFolder, nativePython } from "../toolchain.ts";
import { numpy } from "./numpy.ts";

export const scipy: Recipe = {
  name: "scipy",
  backend: "meson",
  needs: [numpy],
  settings: [
    "setup-args=-Dblas=lapack",
    "setup-args=-Dlapack=lapack",
    // Each function that Pythran would compile also runs as Python or Cython.
    "setup-args=-Duse-pythran=false",
    // Its only Fortran is the deprecated scipy.odr, which needs Fortran's I/O.
    "setup-args=-D_without-fortran=true",
  ],
  edits: {
    // The wheel carries its LAPACK where Pyodide's does.
    "meson.build": [
      ["subdir('scipy')", `subdir('scipy')\npy3.install_sources('${basename(LAPACK_LIBRARY)}', subdir: 'scipy.libs')`],
    ],
    // It adapts f2py's modules to names with a prefix, but only for the libraries that it knows to have one.
    "scipy/_build_utils/meson.build": [["(uses_accelerate or blas_name == 'scipy-openblas') and ", ""]],
    // These calls pass the lengths of their strings, which the library's entry points do not take.
    "scipy/linalg/flapack_gen.pyf.src": [
      ["&info,1,1)", "&info)"],
      [/,F_INT,F_INT$/gm, ""],
    ],
    "scipy/optimize/_trlib/trlib_private.h": [[/(BLAS_FUNC\(dlagtm\).*), (int|1)\);/g, "$1);"]],
    // These are declared with a result that they do not have.
    "scipy/linalg/src/_common_array_utils.hh": [[/^\w+(?=\s+BLAS_FUNC\(.getr[fi]\))/gm, "void"]],
    // It packs the tests' data, and needs a numpy that runs.
    "scipy/special/utils/makenpz.py": [
      ["import numpy as np", `import sys\nsys.path.insert(0, ${JSON.stringify(nativeFolder("numpy"))})\n$&`],
    ],
    // HiGHS would be compiled twice, and much of its time goes on reading the same headers for each small file.
    "subprojects/highs/highs/meson.build": [["highslib_srcs + highs_conf_file,", "$& build_by_default: false,"]],
    "scipy/optimize/_highspy/meson.build": [
      ["[highs_conf_file, highslib_srcs],", "$& override_options: ['unity=on', 'unity_size=12'],"],
    ],
    // Two of its private names would then clash with those of other files.
    "subprojects/highs/extern/filereaderlp/reader.cpp": [[/(?<!:)\b(kHighsInf|tolower)\b/g, "reader_$1"]],
  },
  prepare(source, wheelOf) {
    installNumpyHeaders(wheelOf(numpy));
    const python = nativePython("numpy").map((word) => `'${word}'`);
    write(cachePath("toolchain/bin/f2py"), `#!/bin/sh\nexec ${python.join(" ")} -m numpy.f2py "$@"\n`, 0o755);
    buildLapack();
    copyFileSync(LAPACK_LIBRARY, join(source, basename(LAPACK_LIBRARY)));
  },
};

/** What a build takes from the packages that it needs. It must be their 32-bit files, from wheels that cannot run here. */

import { readFileSync, statSync } from "node:fs";
import { unzipSync } from "fflate";
import { versionOf } from "./platform.ts";
import { once, write } from "./steps.ts";
import { targetPath, writePkgConfig } from "./target.ts";

/** Puts the files that match where the build's Python imports from, under an `__init__.py` that loads nothing compiled. */
function standIn(name: string, wheel: string, files: RegExp, init = ""): void {
  once(`${name}-headers`, [wheel, statSync(wheel).size, files.source, init], () => {
    const contents = unzipSync(readFileSync(wheel), { filter: (file) => files.test(file.name) });
    for (const [path, content] of Object.entries(contents)) write(targetPath("python", path), content);
    write(targetPath("python", name, "__init__.py"), `__version__ = "${versionOf(name)}"\n${init}`);
  });
}

/** Its headers, its static libraries, and the C that f2py's output is linked with. */
export function installNumpyHeaders(wheel: string): void {
  const init = 'def get_include():\n    return __path__[0] + "/_core/include"\n';
  standIn("numpy", wheel, /\.(h|pxd|a)$|\/fortranobject\.c$/, init);
  writePkgConfig("numpy", versionOf("numpy"), targetPath("python/numpy/_core/include"));
}

/** The declarations of its BLAS and LAPACK, for Cython. */
export function installScipyHeaders(wheel: string): void {
  standIn("scipy", wheel, /\.pxd$|^scipy\/linalg\/__init__\.py$/);
}

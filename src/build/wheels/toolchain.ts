/** Emscripten, a Python of the sandbox's version, and the packages' build backends, all in the cache folder. */

import { existsSync } from "node:fs";
import { PYTHON_VERSION, versionOf } from "./platform.ts";
import { cachePath, emptyFolder, once, run } from "./steps.ts";

const PROGRAMS = ["emscripten=4.0.9", `python=${PYTHON_VERSION}`, "pip", "ninja", "cmake", "make", "pkg-config"];

const BACKENDS = [
  "build==1.6.1",
  "cppy==1.3.1",
  "cython==3.2.9",
  "meson==1.13.1",
  "meson-python==0.22.1",
  "pybind11==3.0.4",
  "setuptools==84.2.1",
  "setuptools-scm==10.3.4",
  "unearth==0.19.0",
  "versioneer==0.30",
];

export const PIP = ["python", "-m", "pip", "--quiet", "--disable-pip-version-check"];

export function installToolchain(): void {
  once("toolchain", [PROGRAMS, BACKENDS], () => {
    const prefix = cachePath("toolchain");
    const verb = existsSync(`${prefix}/conda-meta`) ? "install" : "create";
    run(["micromamba", verb, "-y", "-q", "-p", prefix, "-c", "conda-forge", ...PROGRAMS]);
    run([...PIP, "install", "--root-user-action=ignore", ...BACKENDS]);
  });
}

export const nativeFolder = (name: string): string => cachePath("native", name);

/**
 * A command that runs Python with this machine's build of a package, for the tools in it. The package is kept apart,
 * so that no build takes its 64-bit headers.
 */
export function nativePython(name: string): string[] {
  const folder = nativeFolder(name);
  const requirement = `${name}==${versionOf(name)}`;
  once(`native-${name}`, requirement, () => {
    run([...PIP, "install", "--root-user-action=ignore", "--target", emptyFolder(folder), requirement]);
  });
  return ["env", "-u", "_PYTHON_SYSCONFIGDATA_NAME", `PYTHONPATH=${folder}`, "python", "-P"];
}

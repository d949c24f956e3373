/** Makes the toolchain's Python and compilers build for the sandbox's CPython, and not for this machine. */

import { cpSync, readFileSync } from "node:fs";
import { strFromU8, unzipSync } from "fflate";
import { PLATFORM_TAG, PYTHON_VERSION, pyodideFile } from "./platform.ts";
import { cachePath, type Env, once, write } from "./steps.ts";

/** Where the headers, static libraries and compiler wrappers are installed. */
export const targetPath = (...parts: string[]): string => cachePath("target", ...parts);

/** The platform's ABI throws, and does `longjmp`, with WebAssembly's exception instructions. */
const ABI_FLAGS = "-fwasm-exceptions -sSUPPORT_LONGJMP=wasm";
export const OBJECT_FLAGS = `-O2 -g0 -fPIC -fvisibility=hidden ${ABI_FLAGS}`;

const SHORT_VERSION = PYTHON_VERSION.split(".", 2).join(".");
const HEADERS = targetPath(`include/python${SHORT_VERSION}`);
const SYSCONFIG = "_sysconfigdata__emscripten_wasm32-emscripten";

/**
 * A module exports its init function alone, and is linked at -O1 because -O2 calls a newer wasm-opt than
 * conda-forge pairs with this Emscripten. A link of a program is a build system's probe: without our flags
 * it can use the system libraries that come prebuilt, and as it never runs it needs no JavaScript.
 */
const compilerWrapper = (compiler: string): string => `#!/bin/sh
for argument; do
  shift
  [ "$previous" = -o ] && output=\${argument##*/}
  previous=$argument
  case $argument in
    -c | -E) makes=object ;;
    -shared) makes=module; continue ;;
    -pthread) continue ;;
  esac
  set -- "$@" "$argument"
done
case $makes in
  object) exec ${compiler} "$@" ${OBJECT_FLAGS} ;;
  module) exec ${compiler} "$@" -O1 -g0 ${ABI_FLAGS} -sSIDE_MODULE=2 "-Wl,--export-if-defined=PyInit_\${output%%.*}" ;;
  *) exec ${compiler} "$@" -O0 --oformat=bare -Wno-experimental ;;
esac
`;

const MESON_CROSS_FILE = `[binaries]
c = '${targetPath("bin/cc")}'
cpp = '${targetPath("bin/c++")}'
ar = 'emar'
strip = 'emstrip'
pkg-config = 'pkg-config'

[properties]
needs_exe_wrapper = true
skip_sanity_check = true
longdouble_format = 'IEEE_QUAD_LE'

[host_machine]
system = 'emscripten'
cpu_family = 'wasm32'
cpu = 'wasm'
endian = 'little'
`;

/** `sysconfig` records each macro of the `pyconfig.h` that it was built with, and 0 for an undefined one. */
function retarget(pyconfig: string, sysconfig: string): string {
  const values = new Map(Array.from(sysconfig.matchAll(/'(\w+)': (-?\d+)\b/g), ([, name, value]) => [name, value]));
  return pyconfig.replace(/^(?:#define (\w+) .*|\/\* #undef (\w+) \*\/)$/gm, (line, defined, absent) => {
    const name = defined ?? absent;
    const value = values.get(name);
    if (value === undefined) return line;
    return value === "0" ? `/* #undef ${name} */` : `#define ${name} ${value}`;
  });
}

export function writePkgConfig(name: string, version: string, headers: string, libs = ""): void {
  const fields = `Name: ${name}\nDescription: ${name}\nVersion: ${version}\nCflags: -I${headers}\nLibs: ${libs}\n`;
  write(targetPath(`lib/pkgconfig/${name}.pc`), fields);
}

export function prepareTarget(): void {
  const file = `${SYSCONFIG}.py`;
  const stdlib = unzipSync(readFileSync(pyodideFile("python_stdlib.zip")), { filter: ({ name }) => name === file });
  const sysconfig = strFromU8(stdlib[file] as Uint8Array);

  // Rewriting a header would make every kept build folder stale.
  once("headers", PYTHON_VERSION, () => {
    cpSync(cachePath(`toolchain/include/python${SHORT_VERSION}`), HEADERS, { recursive: true });
    write(`${HEADERS}/pyconfig.h`, retarget(readFileSync(`${HEADERS}/pyconfig.h`, "utf8"), sysconfig));
    writePkgConfig(`python-${SHORT_VERSION}`, SHORT_VERSION, HEADERS);
  });

  const paths = { INCLUDEPY: HEADERS, LIBDIR: targetPath("lib"), LIBPC: targetPath("lib/pkgconfig") };
  const files = {
    "bin/cc": compilerWrapper("emcc"),
    "bin/c++": compilerWrapper("em++"),
    "meson.cross": MESON_CROSS_FILE,
    [`python/${file}`]: `${sysconfig}\nbuild_time_vars.update(${JSON.stringify(paths)})\n`,
  };
  once("target", files, () => {
    for (const [path, text] of Object.entries(files)) write(targetPath(path), text, 0o755);
  });
}

/** Finds the libraries built here and pybind11, whose own config program would add this machine's Python headers. */
export const PKG_CONFIG_ENV: Env = {
  PKG_CONFIG_LIBDIR: targetPath("lib/pkgconfig"),
  PKG_CONFIG_PATH: cachePath(`toolchain/lib/python${SHORT_VERSION}/site-packages/pybind11/share/pkgconfig`),
};

/** The environment of a package's build backend. */
export const CROSS_ENV: Env = {
  ...PKG_CONFIG_ENV,
  _PYTHON_HOST_PLATFORM: PLATFORM_TAG,
  _PYTHON_SYSCONFIGDATA_NAME: SYSCONFIG,
  PYTHONPATH: targetPath("python"),
  CFLAGS: "",
  CXXFLAGS: "",
  CPPFLAGS: "",
  LDFLAGS: "",
};

/** What setuptools needs besides. Meson would take these for the compilers of this machine. */
export const SETUPTOOLS_ENV: Env = {
  CC: targetPath("bin/cc"),
  CXX: targetPath("bin/c++"),
  LDSHARED: `${targetPath("bin/cc")} -shared`,
  LDCXXSHARED: `${targetPath("bin/c++")} -shared`,
  AR: "emar",
  CPPFLAGS: `-DNDEBUG -I${HEADERS} -I${targetPath("include")}`,
  LDFLAGS: `-L${targetPath("lib")}`,
};

/**
 * The reference BLAS and LAPACK, as one shared library for scipy's modules.
 *
 * Flang has no WebAssembly target. So it writes LLVM's IR for RISC-V, which passes a complex number as two plain
 * values and holds nothing particular to the processor, and Clang compiles that IR for WebAssembly.
 */

import { readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { packagePath } from "../../../paths.ts";
import { debianSource } from "../sources.ts";
import { cachePath, emptyFolder, JOBS, once, run, write } from "../steps.ts";
import { targetPath, writePkgConfig } from "../target.ts";
import { entryPoints, PREFIX } from "./entry-points.ts";

export const LAPACK_LIBRARY = targetPath("lib/libscipy_lapack.so");

const RUNTIME = packagePath("src/build/wheels/lapack/runtime.c");

/** The routines of extra precision need XBLAS, and `xerbla` needs Fortran's I/O, so `runtime.c` has its own. */
const LEFT_OUT = /\/(.la_.*|.*svxx|.*rfsx|xerbla)\.f$/;
const FROM_INSTALL = ["dlamch.f", "slamch.f", "droundup_lwork.f", "sroundup_lwork.f", "ilaver.f"].map(
  (file) => `INSTALL/${file}`,
);

/** Flang takes longer to start than to compile a routine, so it gets many in one file. */
const BATCH_SIZE = 30;

const MAKEFILE = `
# From -O1 on, Flang writes array operations in line, where it would otherwise call its runtime library.
FLANG = ${cachePath("flang/bin/flang")} -fc1 -triple riscv64-unknown-linux-gnu -emit-llvm -O1 -w \\
  -ffp-contract=off -fstack-arrays
CLANG = ${cachePath("flang/bin/clang")} --no-default-config --target=wasm32-unknown-emscripten -O2 -msimd128 -fPIC
.SUFFIXES:
all: $(addsuffix .o, $(basename $(wildcard *.[fF] *.F90)))
${["f", "F", "F90"].map((suffix) => `%.ll: %.${suffix}\n\t$(FLANG) $< -o $@`).join("\n")}
.PRECIOUS: %.ll
# C's functions of complex numbers have another signature here, so calls to them go through runtime.c.
%.o: %.ll
\tsed -E '/^target /d; s/@(c(abs|exp|sqrt)f?)\\(/@flang_\\1(/' $< | $(CLANG) -Wno-override-module -c -x ir - -o $@
`;

/** In a folder of its own, since it needs a newer LLVM than Emscripten's. */
function installFlang(): void {
  const flang = "flang=22.1.0";
  once("flang", flang, () => {
    rmSync(cachePath("flang"), { recursive: true, force: true });
    run(["micromamba", "create", "-y", "-q", "-p", cachePath("flang"), "-c", "conda-forge", flang]);
  });
}

/** Joins the routines into a few files, of each of the three forms that Fortran comes in. */
function writeBatches(source: string, folder: string): void {
  const inFolder = (name: string): string[] => readdirSync(join(source, name)).map((file) => join(name, file));
  const all = [...["BLAS/SRC", "SRC", "SRC/DEPRECATED"].flatMap(inFolder), ...FROM_INSTALL];
  const paths = [...new Map(all.map((path) => [basename(path), path])).values()];
  const matching = (form: RegExp): string[] => paths.filter((path) => form.test(path) && !LEFT_OUT.test(path));
  const batch = (name: string, members: string[]): void =>
    write(join(folder, name), members.map((path) => readFileSync(join(source, path), "utf8")).join("\n"));

  const fixed = matching(/\.f$/);
  for (let at = 0; at < fixed.length; at += BATCH_SIZE) batch(`fixed-${at}.f`, fixed.slice(at, at + BATCH_SIZE));
  batch("preprocessed.F", matching(/\.F$/));
  // A module must come before the routines that use it.
  const modules = ["SRC/la_constants.f90", "SRC/la_xisnan.F90"];
  batch("free.F90", [...new Set([...modules, ...matching(/\.f90$/)])]);
}

export function buildLapack(): void {
  const cwd = cachePath("builds/lapack");
  const source = debianSource("lapack");
  once("lapack-batches", [source, MAKEFILE], () => {
    writeBatches(source, emptyFolder(cwd));
    write(join(cwd, "Makefile"), MAKEFILE);
  });
  once("library-lapack", [source, MAKEFILE, readFileSync(RUNTIME, "utf8")], () => {
    installFlang();
    run(["make", "--silent", "--keep-going", `-j${JOBS}`], { cwd });
    const made = (suffix: string): string[] => readdirSync(cwd).filter((file) => file.endsWith(suffix));
    write(join(cwd, "entry-points.c"), entryPoints(made(".ll").map((file) => readFileSync(join(cwd, file), "utf8"))));
    const inputs = ["entry-points.c", RUNTIME, ...made(".o")];
    run([targetPath("bin/cc"), "-shared", "-fPIC", "-Wl,-Bsymbolic", ...inputs, "-o", LAPACK_LIBRARY], { cwd });
    const version = source.replace(/.*-/, "");
    writePkgConfig("lapack", version, `${targetPath("include")} -DBLAS_SYMBOL_PREFIX=${PREFIX}`, LAPACK_LIBRARY);
  });
}

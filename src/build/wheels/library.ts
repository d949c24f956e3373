/** C libraries: built from Debian's sources, and installed as static archives for the wheels to link. */

import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { debianSource } from "./sources.ts";
import { cachePath, emptyFolder, JOBS, once, run } from "./steps.ts";
import { OBJECT_FLAGS, PKG_CONFIG_ENV, targetPath, writePkgConfig } from "./target.ts";

/** `name` is that of Debian's source package. */
export type Library = CMakeLibrary | PlainLibrary;

interface CMakeLibrary {
  name: string;
  /** Variables, as `NAME=value`. */
  cmake: string[];
}

/** For one whose CMake project insists on a shared library too: every C file in a folder, in one archive. */
interface PlainLibrary {
  name: string;
  folder: string;
  flags: string[];
  /** As in `-lNAME`. */
  link: string;
  /** How pkg-config knows it. */
  pkgConfig: { name: string; version: string };
  /** Where the folder's headers are installed. */
  headers: string;
}

const CMAKE_VARIABLES = [
  "BUILD_SHARED_LIBS=OFF",
  "CMAKE_BUILD_TYPE=Release",
  // CMake's probes do not get these flags, so they link with the system libraries that come prebuilt.
  `CMAKE_C_FLAGS_RELEASE=-DNDEBUG ${OBJECT_FLAGS}`,
  // Not every project can leave its programs out, and to link one would first rebuild those system libraries.
  "CMAKE_C_LINK_EXECUTABLE=touch <TARGET>",
  `CMAKE_FIND_ROOT_PATH=${targetPath()}`,
  `CMAKE_INSTALL_PREFIX=${targetPath()}`,
  "CMAKE_INSTALL_LIBDIR:PATH=lib",
  "CMAKE_POLICY_VERSION_MINIMUM=3.5",
];

function buildWithCMake({ name, cmake }: CMakeLibrary): void {
  const build = cachePath("builds", name);
  const variables = [...CMAKE_VARIABLES, ...cmake].map((variable) => `-D${variable}`);
  run(["emcmake", "cmake", "-GNinja", "-S", debianSource(name), "-B", build, ...variables], { env: PKG_CONFIG_ENV });
  run(["cmake", "--build", build, "--parallel", JOBS, "--target", "install"]);
}

function buildPlain({ name, folder, flags, link, pkgConfig, headers }: PlainLibrary): void {
  const source = join(debianSource(name), folder);
  const files = (suffix: string): string[] => readdirSync(source).filter((file) => file.endsWith(suffix));
  const cwd = emptyFolder(cachePath("builds", name));
  run([targetPath("bin/cc"), "-c", ...flags, ...files(".c").map((file) => join(source, file))], { cwd });
  run(["emar", "rcs", targetPath(`lib/lib${link}.a`), ...readdirSync(cwd)], { cwd });
  for (const file of files(".h")) cpSync(join(source, file), targetPath(headers, file));
  writePkgConfig(pkgConfig.name, pkgConfig.version, targetPath("include"), `-L${targetPath("lib")} -l${link}`);
}

export function buildLibrary(library: Library): void {
  once(`library-${library.name}`, library, () => ("cmake" in library ? buildWithCMake(library) : buildPlain(library)));
}

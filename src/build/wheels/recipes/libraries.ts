/** The C libraries under lxml, Pillow and matplotlib, without their programs, tests, threads or processor-specific code. */

import type { Library } from "../library.ts";

const off = (prefix: string, names: string[]): string[] => names.map((name) => `${prefix}${name}=OFF`);

export const zlib: Library = {
  name: "zlib",
  folder: ".",
  flags: ["-DHAVE_UNISTD_H", "-Wno-deprecated-non-prototype"],
  link: "z",
  pkgConfig: { name: "zlib", version: "1.2.13" },
  headers: "include",
};

export const libxml2: Library = {
  name: "libxml2",
  cmake: [
    ...off("LIBXML2_WITH_", ["FTP", "HTTP", "ICU", "LZMA", "MODULES", "PROGRAMS", "PYTHON", "TESTS", "THREADS"]),
    // With the header, threads.c uses pthreads even where threads are off.
    "HAVE_PTHREAD_H=OFF",
  ],
};

export const libxslt: Library = {
  name: "libxslt",
  cmake: off("LIBXSLT_WITH_", ["CRYPTO", "MODULES", "PYTHON", "TESTS", "THREADS"]),
};

export const libjpeg: Library = {
  name: "libjpeg-turbo",
  cmake: ["ENABLE_SHARED=OFF", ...off("WITH_", ["SIMD", "TURBOJPEG"])],
};

export const libwebp: Library = {
  name: "libwebp",
  cmake: [
    "WEBP_ENABLE_SIMD=OFF",
    "WEBP_USE_THREAD=OFF",
    ...off("WEBP_BUILD_", [
      "ANIM_UTILS",
      "CWEBP",
      "DWEBP",
      "EXTRAS",
      "GIF2WEBP",
      "IMG2WEBP",
      "VWEBP",
      "WEBPINFO",
      "WEBPMUX",
    ]),
  ],
};

export const libtiff: Library = {
  name: "tiff",
  cmake: [...off("tiff-", ["contrib", "docs", "tests", "tools"]), ...off("", ["cxx", "webp"])],
};

export const freetype: Library = {
  name: "freetype",
  cmake: ["BROTLI", "BZIP2", "HARFBUZZ", "PNG"].map((name) => `FT_DISABLE_${name}=ON`),
};

export const qhull: Library = {
  name: "qhull",
  folder: "src/libqhull_r",
  flags: [],
  link: "qhull_r",
  pkgConfig: { name: "qhull_r", version: "8.0.2" },
  headers: "include/libqhull_r",
};

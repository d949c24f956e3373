import type { Recipe } from "../recipe.ts";
import { JOBS } from "../steps.ts";
import { freetype, libjpeg, libtiff, libwebp, zlib } from "./libraries.ts";

export const pillow: Recipe = {
  name: "pillow",
  backend: "setuptools",
  libraries: [zlib, libjpeg, libtiff, libwebp, freetype],
  settings: [
    "platform-guessing=disable",
    // "enable" makes a library that is not found an error.
    ...["freetype", "jpeg", "tiff", "webp", "zlib"].map((feature) => `${feature}=enable`),
    ...["avif", "imagequant", "jpeg2000", "lcms", "raqm", "xcb"].map((feature) => `${feature}=disable`),
  ],
  env: { MAX_CONCURRENCY: JOBS },
};

import { isAbsolute } from "node:path";
import { expect, test, vi } from "vitest";
import { cacheDir } from "../src/paths.ts";

test("an empty HOME does not put the cache, which is trusted, in the current folder", () => {
  for (const name of ["HOME", "XDG_CACHE_HOME"]) vi.stubEnv(name, "");
  expect(isAbsolute(cacheDir())).toBe(true);
});

import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    // The packages that a developer has added must not change a result.
    env: { SKILLCELL_PACKAGES: "/nonexistent" },
  },
});

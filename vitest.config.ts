import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/fresh-build.ts",
    setupFiles: ["test/no-warm-up.ts", ...(process.platform === "win32" ? ["test/links.ts"] : [])],
    // The default leaves a core idle, which on a small machine is half of it.
    maxWorkers: "100%",
    // Each file has a process of its own, and most end before V8's optimising of the interpreter would pay.
    execArgv: ["--wasm-tiering-budget=100000000"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Only a failure waits this long, and a busy machine needs far more than the default second.
    expect: { poll: { timeout: 30_000, interval: 20 } },
    // The packages that a developer has added must not change a result.
    env: { SKILLCELL_PACKAGES: "/nonexistent" },
  },
});

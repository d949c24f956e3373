#!/usr/bin/env node

if (["run", "exec", "mcp"].includes(process.argv[2] as string)) {
  (await import("../backends/wasm/piscina-worker.ts")).PiscinaWorker.startEarly();
}
await import("./program.ts");

export {};

import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { StoredImage } from "../../image/stored.ts";
import { compileAnew } from "../../sandbox/engine/builds.ts";

/**
 * V8 optimises hot WebAssembly in the background, which competes with a first run, and Node waits for it before it
 * exits. For a process that does one run, that nearly doubles the time. This turns it off, by a flag of the whole
 * process, for all code that is compiled from now on. The result turns it on again, for a new copy of the module.
 */
export function holdOptimiser({ folder }: StoredImage): () => WebAssembly.Module {
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  setFlagsFromString("--wasm-tier-up-filter=0");
  return () => {
    setFlagsFromString("--wasm-tier-up-filter=-1");
    return compileAnew(readFileSync(join(folder, "plain.wasm")));
  };
}

/**
 * V8 validates every function of a module at once, though a run calls few of them. This has it validate each at its first
 * call. It is only for the image, whose checksum is known, and the flag is back before any other module is compiled.
 */
export async function compileLazily(wasm: Uint8Array<ArrayBuffer>): Promise<WebAssembly.Module> {
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  setFlagsFromString("--wasm-lazy-validation");
  try {
    return new WebAssembly.Module(wasm);
  } finally {
    setFlagsFromString("--no-wasm-lazy-validation");
  }
}

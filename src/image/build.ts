import { createHash } from "node:crypto";
import { defaultLimits } from "../contract/limits.ts";
import { Builds } from "../sandbox/engine/builds.ts";
import { Compiler } from "../sandbox/engine/compiler.ts";
import { Machines } from "../sandbox/engine/machines.ts";
import { STDLIB_PATH, Stdlib } from "../sandbox/kernel/fs/stdlib.ts";
import { type Manifest, readFrom } from "../sandbox/machine/image.ts";
import { type Booted, boot } from "./boot.ts";
import type { ImageInputs } from "./inputs.ts";
import { link } from "./link.ts";
import { Pack, packStdlib } from "./stdlib.ts";
import type { ImageFile } from "./store.ts";
import { addBarrier } from "./wasm/barrier.ts";

export type BuiltImage = Record<ImageFile, Uint8Array | string>;

/** Builds the runtime image. The same inputs give the same bytes. */
export function buildImage(inputs: ImageInputs, onProgress: (fraction: number) => void): BuiltImage {
  const linked = link(inputs.wasm);
  const module = new WebAssembly.Module(linked.plain);
  const [index, sources] = packStdlib(inputs, linked.symbols);
  const stdlib = new Stdlib(index, { readSource: ([offset, length]) => sources.subarray(offset, offset + length) });
  const compilerOn = ({ bytes, ...snapshot }: Booted): Compiler => {
    const machines = new Machines(snapshot, readFrom(bytes), defaultLimits.memoryBytes);
    return new Compiler(machines, new Builds(module), stdlib, defaultLimits);
  };
  onProgress(0.2);

  // A bare interpreter compiles for the real one, whose heap then holds none of the compiler's litter.
  const first = compilerOn(boot(linked, module, stdlib, () => undefined, false));
  const { bytes, ...snapshot } = boot(linked, module, stdlib, (file, path) => first.codeOf(file, path), true);

  const compiler = compilerOn({ ...snapshot, bytes });
  const modules = Object.entries(index).filter(([path]) => path.endsWith(".py"));
  const bytecode = new Pack();
  modules.forEach(([path, file], done) => {
    const code = compiler.compile(stdlib.read(path), `${STDLIB_PATH}/${path}`);
    if (code) file.code = bytecode.add(code);
    onProgress(0.4 + (0.6 * (done + 1)) / modules.length);
  });

  const hash = createHash("sha256");
  for (const part of [linked.plain, bytes, sources]) hash.update(part);
  const fingerprint = hash.digest("hex").slice(0, 32);
  return {
    "plain.wasm": linked.plain,
    "tracked.wasm": addBarrier(linked.plain, linked.layout.cards),
    "memory.bin": bytes,
    "sources.bin": sources,
    "bytecode.bin": bytecode.finish(),
    "manifest.json": JSON.stringify({ fingerprint, snapshot, stdlib: index } satisfies Manifest),
  };
}

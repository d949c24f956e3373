import type { Limits } from "../../contract/limits.ts";
import type { Source } from "../../files/source.ts";
import { createImports } from "../boundary.ts";
import { STDLIB_PATH } from "../kernel/fs/stdlib.ts";
import { Kernel, type KernelOptions } from "../kernel/kernel.ts";
import type { Snapshot } from "../machine/image.ts";
import { Machine } from "../machine/machine.ts";

export const newMachine = (snapshot: Snapshot, limits: Limits): Machine<Kernel> =>
  new Machine(snapshot, limits.memoryBytes, createImports);

/** A kernel that holds nothing of any request, for work whose result is kept: booting, compiling and loading. */
export function neutralKernel(
  machine: Machine,
  stdlib: Source,
  options: { limits: Limits } & Partial<KernelOptions>,
): Kernel {
  return new Kernel(machine, {
    mounts: { [STDLIB_PATH]: stdlib },
    stdin: undefined,
    now: "2025-01-01T00:00:00Z",
    entropy: "",
    write() {},
    ask: () => ({ kind: "restart" }),
    compile: () => undefined,
    supervise() {},
    ...options,
  });
}

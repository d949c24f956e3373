import { memorySource } from "../../files/source.ts";
import { Kernel, type KernelOptions } from "../kernel/kernel.ts";
import type { Machine } from "../machine/machine.ts";

const noFiles = memorySource(new Map());

/** A kernel that holds nothing of any request, for work whose result is kept: booting, compiling and loading. */
export function neutralKernel(
  machine: Machine,
  options: Pick<KernelOptions, "limits" | "stdlib"> & Partial<KernelOptions>,
): Kernel {
  return new Kernel(machine, {
    skillName: "none",
    skill: noFiles,
    stdin: new Uint8Array(),
    now: "2025-01-01T00:00:00Z",
    entropy: "",
    recorder: { write() {}, deny() {} },
    compile: () => undefined,
    supervise() {},
    ...options,
  });
}

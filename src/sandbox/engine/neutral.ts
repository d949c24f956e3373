import { Errno } from "../../contract/errno.ts";
import type { Ending } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import type { Source } from "../../files/source.ts";
import { createImports } from "../boundary.ts";
import { STDLIB_PATH } from "../kernel/fs/stdlib.ts";
import { Kernel, type KernelOptions } from "../kernel/kernel.ts";
import type { Snapshot } from "../machine/image.ts";
import { Machine } from "../machine/machine.ts";
import { isOverflow } from "./overflow.ts";

/** The job's time ran out, or it was aborted, while something was made for it. */
export class Interrupted extends Error {
  readonly ending: Ending;

  constructor(ending: Ending) {
    super(ending.kind);
    this.ending = ending;
  }

  static check({ stopped }: Kernel): void {
    if (stopped?.kind === "timeout" || stopped?.kind === "aborted") throw new Interrupted(stopped);
  }
}

/** The guest's own fault comes again when a run does the same work for itself. The host's must not be remembered. */
export const isGuestsFault = (error: unknown): boolean =>
  !(error instanceof Error) || error instanceof WebAssembly.RuntimeError || error instanceof Errno || isOverflow(error);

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

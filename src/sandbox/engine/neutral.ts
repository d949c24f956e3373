import { E, Errno, fail } from "../../contract/errno.ts";
import type { Ending } from "../../contract/job.ts";
import { startingAt } from "../kernel/clock.ts";
import { InputTree } from "../kernel/fs/inputs.ts";
import { type Given, type Host, type Kernel, Run } from "../kernel/kernel.ts";
import type { Machine } from "../machine/machine.ts";
import { isOverflow } from "./overflow.ts";

/** A job has ended in the middle of the host's work for it: its time ran out, or an input could not be read. */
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

const nothing = (): undefined => undefined;
const unsupported = (): never => fail(E.NOSYS);
const START = startingAt("2025-01-01T00:00:00Z");

/** A kernel that holds nothing of any request, for work whose result runs share: booting, compiling and importing. */
export function neutralKernel(
  machine: Machine,
  host: Pick<Host, "limits"> & Partial<Host>,
  given: Pick<Given, "mounts"> & Partial<Given>,
): Kernel {
  const idle = {
    admit: nothing,
    supervise: nothing,
    write: nothing,
    compile: nothing,
    fragment: nothing,
    move: nothing,
  };
  const absent = { ask: unsupported, read: unsupported, library: unsupported, spawn: unsupported };
  const empty = { files: InputTree.NONE, tmpFiles: InputTree.NONE, stdin: undefined, entropy: "" };
  return new Run({ ...idle, ...absent, ...host }, { ...empty, ...given }).start(machine, START);
}

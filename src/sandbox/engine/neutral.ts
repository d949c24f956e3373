import { E, fail } from "../../contract/errno.ts";
import { startingAt } from "../kernel/clock.ts";
import { InputTree } from "../kernel/fs/inputs.ts";
import { type Given, type Host, type Kernel, Run } from "../kernel/kernel.ts";
import type { Machine } from "../machine/machine.ts";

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

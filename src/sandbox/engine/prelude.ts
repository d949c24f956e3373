import { WheelSource } from "../../files/wheels.ts";
import { EMPTY } from "../kernel/fs/nodes.ts";
import { STDLIB_PATH, type Stdlib } from "../kernel/fs/stdlib.ts";
import { type Kernel, type KernelOptions, UNWIND } from "../kernel/kernel.ts";
import type { Build, Machine } from "../machine/machine.ts";
import { message } from "../machine/message.ts";
import { Interrupted, isGuestsFault, neutralKernel } from "./neutral.ts";
import { Reads } from "./reads.ts";

/** Tens of milliseconds, counted in the guest's calls to `supervise`. More would be too much to do in vain. */
const MAX_WORK = 200;
/** The interpreter or its C library reads these by itself. */
const READ_UNSEEN = /^(TZ|LANG|LC_|PYTHON|SKILLCELL_|TMPDIR)/;
/** As in `watching.py`. */
const EVERY_VARIABLE = "=";
const MAX_ANSWER_BYTES = 4096;

/** What a prelude shares with the run that follows it. None of it comes from the request. */
export type Surroundings = Required<Pick<KernelOptions, "limits" | "mounts" | "supervise" | "fragment">> & {
  compile(...args: [...Parameters<KernelOptions["compile"]>, KernelOptions["mounts"]]): Uint8Array | undefined;
};

/**
 * The statements that a script begins with, as far as they are the same in every run: its imports, siblings included,
 * its classes and its tables. They run with no request in sight, and are given up at the first sign that they want one.
 * `guest/_skillcell/prelude.py` chooses where they end, and watches what the kernel cannot see.
 */
export class Prelude {
  /** What it has read, in any attempt. While that holds, making it again would give the same. */
  readonly reads = new Reads();
  /** The offset in the script's bytecode that it must end before. At 0 there is no prelude. */
  #limit = 2 ** 24;
  #failures = 0;
  /** The variables that it read or set. */
  #variables: string[] = [];

  /** Whether a run with these variables can begin after it. That can turn out to be false once it has run. */
  suits(env: Readonly<Record<string, string>>): boolean {
    const isSeen = (name: string): boolean => this.#variables.some((one) => one === name || one === EVERY_VARIABLE);
    return !Object.keys(env).some((name) => READ_UNSEEN.test(name) || isSeen(name.toWellFormed()));
  }

  /** Runs it on a machine that has loaded the script. After `false`, load that again and repeat the call. */
  run(machine: Machine<Kernel>, build: Build, stdlib: Stdlib, around: Surroundings): boolean {
    if (this.#limit === 0) return true;
    const giveUp = (): never => kernel.stop({ kind: "restart" });
    const mounts = this.reads.noting(around.mounts, giveUp);
    let work = 0;
    const kernel = neutralKernel(machine, stdlib, {
      limits: around.limits,
      mounts: { [STDLIB_PATH]: stdlib, ...mounts },
      write: giveUp,
      spawn: giveUp,
      library: giveUp,
      beforeGrowth: giveUp,
      beforeReading: giveUp,
      route: { preload: giveUp, decline: giveUp, goBare: giveUp },
      // A wheel's module belongs on a layer.
      compile: (file, path) => (file.source instanceof WheelSource ? giveUp() : around.compile(file, path, mounts)),
      fragment: around.fragment,
      supervise() {
        around.supervise(kernel);
        if (++work === MAX_WORK) giveUp();
      },
    });
    kernel.tree.work.onLook = kernel.tmp.onLook = giveUp;
    machine.enter(build, kernel);
    let reached = 0;
    try {
      const head = machine.send(message(["prelude", `${this.#limit}`]));
      const answer = head && machine.guest.PyObject_CallNoArgs(head);
      if (kernel.stopped) throw UNWIND;
      const isClean = !kernel.changed && kernel.tree.stillMissing().length + Object.keys(kernel.diagnosis).length === 0;
      const verdict = answer === 0 ? EMPTY : machine.bytesOf(answer);
      if (verdict[0] === 1 && verdict.length <= MAX_ANSWER_BYTES && isClean) {
        this.#variables = new TextDecoder().decode(verdict).split("\0").slice(1);
        return true;
      }
    } catch (error) {
      Interrupted.check(kernel);
      if (!isGuestsFault(error)) throw error;
      if (error === UNWIND && this.#failures === 0) reached = whereStopped(kernel);
    }
    this.#failures++;
    this.#limit = reached;
    return false;
  }
}

function whereStopped(kernel: Kernel): number {
  const { machine } = kernel;
  kernel.stopped = undefined;
  try {
    return Number(new TextDecoder().decode(machine.bytesOf(machine.interject(message(["reached"]))))) | 0;
  } catch {
    Interrupted.check(kernel);
    return 0;
  }
}

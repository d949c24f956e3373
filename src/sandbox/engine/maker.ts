import type { Mounts } from "../kernel/fs/layout.ts";
import { type Host, type Kernel, UNWIND } from "../kernel/kernel.ts";
import type { Checkpoint } from "../machine/checkpoint.ts";
import type { Build } from "../machine/image.ts";
import type { Machine } from "../machine/machine.ts";
import type { Dependencies } from "./dependencies.ts";
import { Interrupted, isGuestsFault } from "./faults.ts";
import type { Machines } from "./machines.ts";
import { neutralKernel } from "./neutral.ts";
import type { Reads } from "./reads.ts";
import { Recorder } from "./recorder.ts";

/** About half a second, in calls of `supervise`. A script's imports that take longer are too much to do in vain. */
const MAX_SCRIPT_WORK = 4000;
const MAX_ANSWER_BYTES = 64 * 1024;

/** What imports that run ahead share with the runs that follow them. None of it comes from a request. */
export type Services = Pick<Host, "limits" | "supervise" | "fragment" | "library"> & {
  compile(...args: [...Parameters<Host["compile"]>, mounts: Mounts]): Uint8Array | undefined;
};

export interface Recipe {
  parent: Checkpoint;
  build: Build;
  mounts: Mounts;
  forPackages: boolean;
  /** The message that has the guest ready at most `limit` imports. `guest/_skillcell/ahead.py` is the other end. */
  message(limit: number): Uint8Array;
}

/** How far a recipe's imports could go. */
export interface Made {
  /** How many of them can be shared between runs. It is -1 if the guest could not even begin. */
  count: number;
  /** The limit with which that worked. Only the same message gives the same memory again. */
  limit?: number;
  dependencies: Dependencies;
  /** Set if the guest would rather start from the checkpoint that has these modules. */
  move?: string[];
}

/**
 * The one maker of shared checkpoints. It runs a recipe's imports with no request in sight, one at a time. If one
 * cannot be shared, it starts again and stops before that one. It gives the machine on which that worked, to capture.
 */
export function runAhead(
  recipe: Recipe,
  limit: number,
  machines: Machines,
  services: Services,
): Made & { reads: Reads; machine?: Machine<Kernel> } {
  const recorder = new Recorder(recipe.forPackages);
  const { dependencies, reads } = recorder;
  for (let count = limit; count >= 0; ) {
    const machine = machines.take(recipe.parent);
    const kernel = watchedKernel(machine, recipe, recorder, services);
    let done = -1;
    try {
      machine.enter(recipe.build, kernel);
      // Each call does one import and answers with no bytes. The last one names the variables that were used.
      const step = machine.send(recipe.message(count));
      for (done = step === 0 ? -1 : 0; step !== 0 && done <= count; done++) {
        const object = machine.guest.PyObject_CallNoArgs(step);
        // A library can catch the end of its run. What it then answers says nothing of the imports.
        if (kernel.stopped || kernel.fault || object === 0) throw kernel.fault ?? UNWIND;
        recorder.checkNothingLeft();
        const answer = machine.bytesOf(object);
        if (answer.length === 0) continue;
        if (answer.length > MAX_ANSWER_BYTES) recorder.stop();
        dependencies.variables = new TextDecoder().decode(answer).split("\0").slice(1);
        return { count: done, limit: count, dependencies, reads, machine };
      }
    } catch (error) {
      if (!isGuestsFault(error)) throw error;
    }
    machines.release(machine);
    Interrupted.check(kernel);
    if (kernel.stopped?.kind === "move") return { count: -1, dependencies, reads, move: kernel.stopped.modules };
    count = Math.min(done, count - 1);
  }
  return { count: -1, dependencies, reads };
}

function watchedKernel(machine: Machine, recipe: Recipe, recorder: Recorder, services: Services): Kernel {
  const { admit, stop } = recorder;
  const given = recorder.given(recipe.mounts);
  let work = 0;
  const host: Parameters<typeof neutralKernel>[1] = {
    ...services,
    ...{ admit, write: stop, ask: stop, spawn: stop },
    compile: (file, path) => services.compile(file, path, given.mounts),
    move: (k, modules) => k.stop({ kind: "move", modules }),
    supervise(k) {
      services.supervise(k);
      if (!recipe.forPackages && ++work > MAX_SCRIPT_WORK) stop();
    },
  };
  const kernel = neutralKernel(machine, host, given);
  recorder.watch(kernel);
  return kernel;
}

import { E, fail } from "../../contract/errno.ts";
import { flushMapping } from "../kernel/calls/io.ts";
import { Clock } from "../kernel/clock.ts";
import { Descriptors } from "../kernel/fs/descriptors.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { Snapshot } from "../machine/image.ts";
import type { Machine } from "../machine/machine.ts";
import { attempt } from "./attempt.ts";
import { newMachine } from "./neutral.ts";

const MAX_DEPTH = 4;

/**
 * Runs the Python that a script starts. A child is a fresh interpreter that borrows the run's kernel while its parent
 * waits, so it has the same files, limits, deadline, grants and refusals. Only what a process has of its own is swapped.
 */
export class Children {
  readonly #snapshot: Snapshot;
  /** One for each level. */
  readonly #machines: Machine<Kernel>[] = [];
  /** Whether a machine that grew has been left to the garbage collector. */
  littered = false;

  constructor(snapshot: Snapshot) {
    this.#snapshot = snapshot;
  }

  /** `start` is the child's first message, and `streams` are the parent's descriptors for it. Gives how it ended. */
  run(k: Kernel, module: WebAssembly.Module, start: Uint8Array, streams: number[]): string {
    const { machine: parent, memory, clock, descriptors, diagnosis, starved, zoned, ancestors, tree } = k;
    const { cwd, umask } = tree;
    if (ancestors.length === MAX_DEPTH || k.salvageUntil) fail(E.AGAIN);
    if (k.memoryBytes - memory.size < this.#snapshot.size) k.exceed("memoryBytes");
    const given = streams.map((fd) => descriptors.get(fd));
    const machine = this.#machines[ancestors.length] ?? newMachine(this.#snapshot, k.limits);
    const own = { clock: new Clock(machine, k.options.now), descriptors: new Descriptors(tree), diagnosis: {} };
    for (const [fd, description] of given.entries()) own.descriptors.assign(fd, description, 0);
    Object.assign(k, own, { machine, memory: machine.memory, zoned: false, ancestors: [...ancestors, memory] });
    machine.reset();
    machine.enter({ module, tracked: false }, k);
    own.clock.sleep(clock.elapsed());

    const stop = attempt(k, start);
    const { missingModules = [] } = k.diagnosis;
    for (const pointer of tree.mappings.pointersIn(machine.memory)) flushMapping(k, pointer, true);
    own.descriptors.closeAll();
    Object.assign(k, { machine: parent, memory, clock, descriptors, starved, zoned, ancestors });
    Object.assign(k, { diagnosis, stopped: undefined, salvageUntil: 0 });
    k.miss(missingModules);
    Object.assign(tree, { cwd, umask });
    this.littered ||= machine.grown;
    if (machine.grown) delete this.#machines[ancestors.length];
    else this.#machines[ancestors.length] = machine;

    // Where the host's stack runs out differs from run to run, so no parent goes on after that.
    const ownFault = stop.kind === "crashed" && ["trap", "abort", "deadlock", "ffi"].includes(stop.cause);
    if (stop.kind !== "exit" && !ownFault) k.stop(stop);
    clock.sleep(own.clock.elapsed() - clock.elapsed());
    return stop.kind === "exit" ? `exit ${stop.code}` : stop.kind;
  }
}

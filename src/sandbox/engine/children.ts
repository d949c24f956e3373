import { E, fail } from "../../contract/errno.ts";
import { flushMapping } from "../kernel/calls/io.ts";
import { Clock } from "../kernel/clock.ts";
import { Kernel } from "../kernel/kernel.ts";
import { Process } from "../kernel/process.ts";
import type { Build } from "../machine/image.ts";
import { attempt } from "./attempt.ts";
import type { Machines } from "./machines.ts";

const MAX_DEPTH = 4;

/**
 * Runs the Python that a script starts: a fresh interpreter, as another process of the same run, while its parent waits.
 * `start` is the child's first message, and `streams` are the parent's descriptors for it. Gives how it ended.
 */
export function runChild(
  parent: Kernel,
  start: Uint8Array,
  streams: number[],
  machines: Machines,
  build: Build,
): string {
  const { run, volume } = parent;
  const { clock, cwd, umask, descriptors } = parent.process;
  if (parent.depth === MAX_DEPTH || parent.salvageUntil) fail(E.AGAIN);
  if (parent.memoryBytes - parent.memory.size < machines.image.size) run.exceed("memoryBytes");
  const given = streams.map((fd) => descriptors.get(fd));
  const machine = machines.take(machines.image);
  const process = new Process(volume, new Clock(machine, { ...clock.read(), cpu: 0n }), cwd);
  process.umask = umask;
  for (const [fd, description] of given.entries()) process.descriptors.assign(fd, description, 0);
  const child = new Kernel(run, machine, process, parent);
  run.current = child;
  machine.enter(build, child);

  const stop = attempt(child, start);
  for (const { pointer } of volume.mappings.in(machine.memory)) flushMapping(child, pointer, true);
  process.descriptors.closeAll();
  const ended = process.clock.read().monotonic;
  run.current = parent;
  machines.release(machine);

  // Where the host's stack runs out differs from run to run, so no parent goes on after that.
  const ownFault = stop.kind === "crashed" && ["trap", "abort", "deadlock", "ffi"].includes(stop.cause);
  if (stop.kind !== "exit" && !ownFault) parent.stop(stop);
  clock.sleep(ended - clock.read().monotonic);
  return stop.kind === "exit" ? `exit ${stop.code}` : stop.kind;
}

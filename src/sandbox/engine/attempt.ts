import type { Ending } from "../../contract/backend.ts";
import { Errno } from "../../contract/errno.ts";
import { type Kernel, type Stop, UNWIND } from "../kernel/kernel.ts";
import { message } from "../machine/message.ts";

const FINISH = message(["finish"]);
const FLUSH = message(["flush"]);

/** Runs a script from its `start` message to its end, on a machine that has loaded it. */
export function attempt(kernel: Kernel, start: Uint8Array): Stop {
  const { machine } = kernel;
  const { guest } = machine;
  try {
    const main = machine.send(start);
    const error = main !== 0 && guest.PyObject_CallNoArgs(main) !== 0 ? 0 : guest.PyErr_GetRaisedException();
    const status = error === 0 ? machine.send(FINISH) : guest.PyObject_CallOneArg(machine.snapshot.dispatch, error);
    kernel.stopped ??= { kind: "exit", code: status === 0 ? 1 : (machine.bytesOf(status)[0] ?? 1) };
  } catch (error) {
    if (error !== UNWIND) kernel.stopped ??= { kind: "crashed", detail: describeCrash(error) };
  }
  return explain(kernel, kernel.stopped as Stop);
}

/** Ends a run from a tick, after letting Python write out what `print` has buffered. */
export function interrupt(kernel: Kernel, cause: Ending): never {
  if (!kernel.interruption) {
    kernel.interruption = cause;
    kernel.machine.send(FLUSH);
  }
  return kernel.stop(cause);
}

export function describeCrash(error: unknown): string {
  if (error instanceof RangeError && /stack/i.test(error.message)) {
    return "The script overflowed the host's call stack. Make it recurse less deeply.";
  }
  if (error instanceof Errno) return "The interpreter corrupted its own memory.";
  return `The interpreter crashed: ${error instanceof Error ? error.message : String(error)}.`;
}

/** Finds the real cause of a failure: the interruption, the memory limit, or something that the sandbox lacks. */
function explain(kernel: Kernel, stop: Stop): Stop {
  if (kernel.interruption) return kernel.interruption;
  if (stop.kind !== "crashed" && (stop.kind !== "exit" || stop.code === 0)) return stop;
  if (kernel.starved) return { kind: "limit", limit: "memoryBytes" };
  return kernel.lacks ? { ...stop, lacks: kernel.lacks } : stop;
}

import { type Kernel, type Stop, UNWIND } from "../kernel/kernel.ts";
import { message } from "../machine/message.ts";
import { crashOf } from "./faults.ts";

const FINISH = message(["finish"]);
/** Less than the time for which a pool waits before it kills a worker. */
const SALVAGE_MS = 150;

/** Runs a script from its `start` message to its end, on a machine that has loaded it. */
export function attempt(kernel: Kernel, start: Uint8Array, livesOn = false): Stop {
  const { machine } = kernel;
  const { guest } = machine;
  let stop: Stop;
  try {
    const main = machine.send(start);
    const error = main !== 0 && guest.PyObject_CallNoArgs(main) !== 0 ? 0 : guest.PyErr_GetRaisedException();
    const status = error === 0 ? machine.send(FINISH) : guest.PyObject_CallOneArg(machine.snapshot.dispatch, error);
    if (kernel.fault) throw kernel.fault;
    stop = kernel.stopped ?? { kind: "exit", code: status === 0 ? 1 : (machine.bytesOf(status)[0] ?? 1) };
    // A notebook's interpreter would keep these for ever, and an exception can hold a large object.
    if (livesOn && !kernel.stopped) for (const object of [main, error]) guest.Py_DecRef(object);
  } catch (error) {
    stop = error === UNWIND ? (kernel.stopped as Stop) : (kernel.stopped ?? crashOf(error));
    // A salvage ends by the host's clock, so it is only for a run that has failed for good.
    const goesOn = stop.kind === "crashed" && kernel.parent;
    if (!goesOn && !["exit", "cold", "waiting", "move"].includes(stop.kind)) salvage(kernel);
  }
  const failed = stop.kind === "crashed" || (stop.kind === "exit" && stop.code !== 0);
  return failed && kernel.starved ? { kind: "limit", limit: "memoryBytes" } : stop;
}

/** Lets a script that was cut off write out what it has buffered. Nothing that it does now changes how it ended. */
function salvage(kernel: Kernel): void {
  kernel.stopped = kernel.fault = undefined;
  kernel.salvageUntil = performance.now() + SALVAGE_MS;
  try {
    kernel.machine.interject(message(["salvage"]));
  } catch {
    // The interpreter may be in any state.
  }
}

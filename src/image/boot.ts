import { defaultLimits } from "../contract/limits.ts";
import { Machines } from "../sandbox/engine/machines.ts";
import { neutralKernel } from "../sandbox/engine/neutral.ts";
import { POLLS_PER_TICK } from "../sandbox/kernel/clock.ts";
import { STDLIB_PATH, type Stdlib } from "../sandbox/kernel/fs/stdlib.ts";
import type { Host } from "../sandbox/kernel/kernel.ts";
import { ownBytes, packRanges } from "../sandbox/machine/checkpoint.ts";
import { type Manifest, readFrom } from "../sandbox/machine/image.ts";
import { PAGE_BYTES } from "../sandbox/machine/memory.ts";
import type { Linked } from "./link.ts";

/** Free heap above the image's own. A run that needs more grows memory, and its machine is then replaced. */
const SLACK_BYTES = 6 * 1024 * 1024;

const environ = [
  "HOME=/work",
  "LANG=C.UTF-8",
  "LOGNAME=sandbox",
  "PATH=/bin",
  "TMPDIR=/tmp",
  "USER=sandbox",
  "PYTHONHOME=/",
  "PYTHONHASHSEED=0",
  "PYTHONUTF8=1",
  "PYTHONDONTWRITEBYTECODE=1",
];

export type Booted = Manifest["snapshot"] & { bytes: Uint8Array };

/** Starts CPython, runs `_skillcell.boot`, and takes the snapshot. */
export function boot(
  { memory, layout }: Linked,
  module: WebAssembly.Module,
  stdlib: Stdlib,
  compile: Host["compile"],
  preload: boolean,
): Booted {
  const size = (Math.ceil(memory.length / PAGE_BYTES) + 1) * PAGE_BYTES;
  const unbooted = { layout, size, bounds: [0, memory.length], globals: [], dispatch: 0 };
  const machines = new Machines(unbooted, readFrom(memory), defaultLimits.memoryBytes);
  const machine = machines.take(machines.image);
  let output = "";
  const write = (_fd: number, bytes: Uint8Array): void => {
    output += new TextDecoder().decode(bytes);
  };
  const kernel = neutralKernel(
    machine,
    { limits: defaultLimits, write, compile },
    { mounts: { [STDLIB_PATH]: stdlib } },
  );
  machine.enter({ module, tracked: false }, kernel);
  const { guest } = machine;
  const text = (value: string): number => {
    const bytes = new TextEncoder().encode(`${value}\0`);
    const pointer = guest.memalign(8, bytes.length);
    machine.memory.write(pointer, bytes);
    return pointer;
  };

  let dispatch = 0;
  try {
    guest.__wasm_call_ctors();
    for (const variable of environ) guest.putenv(text(variable));
    guest.Py_InitializeEx(0);
    const stackBytes = layout.stackHigh - layout.stackLow;
    guest.PyUnstable_ThreadState_SetStackProtection(guest.PyThreadState_Get(), layout.stackLow, stackBytes);
    const start = [
      `__import__("_skillcell.preloaded").preloaded.start_recording()`,
      `__import__("_skillcell.boot").boot.boot(${Number(preload)})`,
    ];
    if (guest.PyRun_SimpleString(text(start.join("\n"))) === 0) {
      dispatch = guest.PyObject_GetAttrString(guest.PyImport_ImportModule(text("_skillcell.boot")), text("dispatch"));
    }
  } catch (cause) {
    throw new Error(`The interpreter did not boot: ${JSON.stringify(kernel.stopped)}\n${output}`, { cause });
  }
  if (dispatch === 0 || output !== "") throw new Error(`The interpreter did not boot cleanly:\n${output}`);

  // Nothing is on the stack now, and the card table and the heap past the break are meant to be zero.
  const end = machine.compactHeap(0, 0);
  const bounds = [0, layout.cards, layout.arities, layout.arities + machine.table.length, layout.stackHigh, end];
  const bytes = new Uint8Array(ownBytes({ ranges: packRanges(bounds) }));
  machine.memory.gather(bounds, bytes);
  machine.fuel.value = POLLS_PER_TICK;
  const globals = machine.globals.map((global) => global.value);
  return { layout, size: Math.ceil((end + SLACK_BYTES) / PAGE_BYTES) * PAGE_BYTES, bounds, bytes, globals, dispatch };
}

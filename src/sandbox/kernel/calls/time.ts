/** System calls that read the clock, wait, or convert times. The host's own time zone is never used. */

import { E, fail } from "../../../contract/errno.ts";
import { message } from "../../machine/message.ts";
import { POLLS_PER_TICK } from "../clock.ts";
import type { Kernel } from "../kernel.ts";
import { readTimespec, TIMESPEC, TM } from "./layouts.ts";

const TIMER_ABSTIME = 1;
const [PARK_TIMEOUT, PARK_INTERRUPTED] = [-2, -3];
const TURNS_PER_WATCH = 4096;

export function tick(k: Kernel): number {
  k.process.clock.ticks++;
  k.machine.fuel.value = POLLS_PER_TICK;
  k.run.host.supervise(k);
  k.process.clock.ringAlarm();
  return POLLS_PER_TICK;
}

/** A loop in C gives the host a chance to stop the run. The guest cannot tell that it did. */
export function watch(k: Kernel): number {
  k.run.host.supervise(k);
  return TURNS_PER_WATCH;
}

export function readClock(k: Kernel, id: number): bigint {
  const { wall, monotonic, cpu } = k.process.clock.read();
  return [wall, monotonic, cpu, cpu][id] ?? fail(E.INVAL);
}

export function sleep(k: Kernel, id: number, flags: number, time: number): void {
  const wanted = readTimespec(k.memory.struct(time, TIMESPEC.bytes), 0);
  if (!k.process.clock.sleep(flags & TIMER_ABSTIME ? wanted - readClock(k, id) : wanted)) fail(E.INTR);
}

/** Waits for a lock that is taken. No other thread can release it. */
export function park(k: Kernel, timeout: bigint): number {
  const duration = timeout >= 0n ? timeout : k.process.clock.alarm;
  if (duration !== undefined) return k.process.clock.sleep(duration) ? PARK_TIMEOUT : PARK_INTERRUPTED;
  k.run.refuse("threads", "");
  return k.stop({ kind: "crashed", cause: "deadlock" });
}

export function nameUtc(k: Kernel, offset: number, daylight: number, ...names: [number, number]): void {
  k.memory.setInt(offset, 0);
  k.memory.setInt(daylight, 0);
  for (const name of names) k.memory.write(name, new TextEncoder().encode("UTC\0"));
}

/**
 * Has the guest's `zone.py` convert between a time and a `struct tm`, which it fills in. `reading` is the function of
 * the C library. The answer is untrusted, and goes nowhere but back to the guest.
 */
export function convert(k: Kernel, reading: string, seconds: bigint, pointer: number): bigint {
  const { machine, memory, process } = k;
  const { dispatch, layout } = machine.snapshot;
  const question = message(["calendar", reading, `${seconds}`], memory.read(pointer, TM.bytes));
  // The interpreter reads its zone as it boots, before there is any Python to ask.
  const answer =
    dispatch === 0 ? new Uint8Array(TM.bytes + 8) : process.clock.uninterrupted(() => machine.interject(question));
  if (!answer || answer.length < TM.bytes + 8) return -1n;
  const view = new DataView(answer.buffer);
  memory.write(pointer, answer.subarray(0, TM.bytes));
  const name = answer.subarray(TM.bytes + 8);
  if (name.length > 0) memory.write(memory.int(layout.tzname + (view.getInt32(TM.summer, true) ? 4 : 0)), name);
  return view.getBigInt64(TM.bytes, true);
}

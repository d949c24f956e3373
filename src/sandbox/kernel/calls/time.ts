/** System calls that read the clock, wait, or convert times. The host's own time zone is never used. */

import { E, fail } from "../../../contract/errno.ts";
import { message } from "../../machine/message.ts";
import { POLLS_PER_TICK } from "../clock.ts";
import type { Kernel } from "../kernel.ts";
import { readTimespec } from "./metadata.ts";

const TIMER_ABSTIME = 1;
const [PARK_TIMEOUT, PARK_INTERRUPTED] = [-2, -3];
const DAY_MS = 86_400_000;

export function tick(k: Kernel): number {
  k.clock.ticks++;
  k.machine.fuel.value = POLLS_PER_TICK;
  k.options.supervise(k);
  k.clock.ringAlarm();
  return POLLS_PER_TICK;
}

export function readClock(k: Kernel, id: number): bigint {
  if (id >>> 0 > 3) fail(E.INVAL);
  return id === 0 ? k.clock.wallTime() : id === 1 ? k.clock.monotonicTime() : k.clock.cpuTime();
}

export function sleep(k: Kernel, id: number, flags: number, time: number): void {
  const wanted = readTimespec(k.memory.struct(time, 16), 0);
  if (!k.clock.sleep(flags & TIMER_ABSTIME ? wanted - readClock(k, id) : wanted)) fail(E.INTR);
}

/** Waits for a lock that is taken. No other thread can release it. */
export function park(k: Kernel, timeout: bigint): number {
  const duration = timeout >= 0n ? timeout : k.clock.alarm;
  if (duration !== undefined) return k.clock.sleep(duration) ? PARK_TIMEOUT : PARK_INTERRUPTED;
  k.deny("threads");
  const detail = "The script waits for a lock, queue or event that only another thread could release.";
  return k.stop({ kind: "crashed", detail });
}

export function nameUtc(k: Kernel, offset: number, daylight: number, ...names: [number, number]): void {
  k.memory.setInt(offset, 0);
  k.memory.setInt(daylight, 0);
  for (const name of names) k.memory.write(name, new TextEncoder().encode("UTC\0"));
}

/** Fills a `struct tm` with a time in UTC, or in the zone that `TZ` names. */
export function splitTime(k: Kernel, seconds: number, pointer: number, local: boolean): void {
  const zone = local && k.zoned ? askZone(k, "utc", seconds) : { offset: 0, summer: 0 };
  const date = new Date((seconds + zone.offset) * 1000);
  const year = date.getUTCFullYear();
  const dayOfYear = Math.floor((date.getTime() - new Date(0).setUTCFullYear(year)) / DAY_MS);
  const fields = [
    [date.getUTCSeconds(), date.getUTCMinutes(), date.getUTCHours(), date.getUTCDate(), date.getUTCMonth()],
    [Number.isNaN(year) ? 2 ** 30 : year - 1900, date.getUTCDay(), dayOfYear, zone.summer, zone.offset],
  ];
  k.memory.write(pointer, new Uint8Array(Int32Array.from(fields.flat()).buffer));
}

/** `mktime` and `timegm`: the time that a `struct tm` means. The structure is normalised. */
export function joinTime(k: Kernel, pointer: number, local: boolean): bigint {
  const field = (index: number): number => k.memory.int(pointer + index * 4);
  const midnight = new Date(0).setUTCFullYear(field(5) + 1900, field(4), field(3));
  let seconds = midnight / 1000 + field(2) * 3600 + field(1) * 60 + field(0);
  if (Number.isNaN(seconds)) return -1n;
  if (local && k.zoned) seconds -= askZone(k, field(8) === 0 ? "later" : "earlier", seconds).offset;
  splitTime(k, seconds, pointer, local);
  return BigInt(seconds);
}

/** The guest's own `zoneinfo` knows the zones. Its answer is untrusted, and goes nowhere but back to it. */
function askZone(k: Kernel, reading: "utc" | "earlier" | "later", seconds: number): { offset: number; summer: number } {
  const { machine, memory } = k;
  const lock = machine.guest.PyGILState_Ensure();
  const answer = machine.bytesOf(machine.send(message(["zone", reading, String(seconds)]))).slice(0, 24);
  machine.guest.PyGILState_Release(lock);
  const [offset = 0, summer = 0] = new Int32Array(answer.buffer, 0, 2);
  memory.write(memory.int(machine.snapshot.layout.tzname + (summer ? 4 : 0)), answer.subarray(8));
  return { offset, summer };
}

/** System calls that read the clock, wait, or convert times. The host's own time zone is never used. */

import { E, fail } from "../../../contract/errno.ts";
import { message } from "../../machine/message.ts";
import { POLLS_PER_TICK } from "../clock.ts";
import type { Kernel } from "../kernel.ts";
import { fill, readTimespec, TIMESPEC, TM } from "./layouts.ts";

const TIMER_ABSTIME = 1;
const [PARK_TIMEOUT, PARK_INTERRUPTED] = [-2, -3];
const DAY_MS = 86_400_000;
/** The calendar repeats every 400 years, which lets `Date` serve for any year. */
const ERA_SECONDS = 146_097 * 86_400;
const TURNS_PER_WATCH = 4096;

export function tick(k: Kernel): number {
  k.clock.ticks++;
  k.machine.fuel.value = POLLS_PER_TICK;
  k.options.supervise(k);
  k.clock.ringAlarm();
  return POLLS_PER_TICK;
}

/** A loop in C gives the host a chance to stop the run. The guest cannot tell that it did. */
export function watch(k: Kernel): number {
  k.options.supervise(k);
  return TURNS_PER_WATCH;
}

export function readClock(k: Kernel, id: number): bigint {
  if (id >>> 0 > 3) fail(E.INVAL);
  return id === 0 ? k.clock.wallTime() : id === 1 ? k.clock.monotonicTime() : k.clock.cpuTime();
}

export function sleep(k: Kernel, id: number, flags: number, time: number): void {
  const wanted = readTimespec(k.memory.struct(time, TIMESPEC.bytes), 0);
  if (!k.clock.sleep(flags & TIMER_ABSTIME ? wanted - readClock(k, id) : wanted)) fail(E.INTR);
}

/** Waits for a lock that is taken. No other thread can release it. */
export function park(k: Kernel, timeout: bigint): number {
  const duration = timeout >= 0n ? timeout : k.clock.alarm;
  if (duration !== undefined) return k.clock.sleep(duration) ? PARK_TIMEOUT : PARK_INTERRUPTED;
  k.refuse("threads", "");
  return k.stop({ kind: "crashed", cause: "deadlock" });
}

export function nameUtc(k: Kernel, offset: number, daylight: number, ...names: [number, number]): void {
  k.memory.setInt(offset, 0);
  k.memory.setInt(daylight, 0);
  for (const name of names) k.memory.write(name, new TextEncoder().encode("UTC\0"));
}

/** Fills a `struct tm` with a time in UTC, or in the zone that `TZ` names. */
export function splitTime(k: Kernel, seconds: number, pointer: number, local: boolean): void {
  const zone = local && k.zoned ? askZone(k, "utc", seconds) : { offset: 0, summer: 0 };
  const eras = Math.trunc(seconds / ERA_SECONDS);
  const date = new Date(((seconds % ERA_SECONDS) + zone.offset) * 1000);
  const year = date.getUTCFullYear() + 400 * eras - 1900;
  fill(k.memory.newStruct(pointer, TM.bytes), TM, {
    ...zone,
    second: date.getUTCSeconds(),
    minute: date.getUTCMinutes(),
    hour: date.getUTCHours(),
    day: date.getUTCDate(),
    month: date.getUTCMonth(),
    year: year === (year | 0) ? year : 2 ** 30,
    weekday: date.getUTCDay(),
    dayOfYear: Math.floor((date.getTime() - Date.UTC(date.getUTCFullYear())) / DAY_MS),
  });
}

/** `mktime` and `timegm`: the time that a `struct tm` means. The structure is normalised. */
export function joinTime(k: Kernel, pointer: number, local: boolean): bigint {
  const field = (name: keyof typeof TM): number => k.memory.int(pointer + TM[name]);
  const midnight = Date.UTC(1900 + (field("year") % 400), field("month"), field("day")) / 1000;
  const time = field("hour") * 3600 + field("minute") * 60 + field("second");
  let seconds = Math.trunc(field("year") / 400) * ERA_SECONDS + midnight + time;
  if (Number.isNaN(seconds)) return -1n;
  if (local) seconds -= k.zoned ? askZone(k, `${field("summer")}`, seconds).offset : field("summer") > 0 ? 3600 : 0;
  splitTime(k, seconds, pointer, local);
  return BigInt(seconds);
}

/** The guest's own `zoneinfo` knows the zones. Its answer is untrusted, and goes nowhere but back to it. */
function askZone(k: Kernel, reading: string, seconds: number): { offset: number; summer: number } {
  const { machine, memory } = k;
  const answer = machine.bytesOf(machine.interject(message(["zone", reading, String(seconds)]))).slice(0, 24);
  const [offset = 0, summer = 0] = new Int32Array(answer.buffer, 0, 2);
  memory.write(memory.int(machine.snapshot.layout.tzname + (summer ? 4 : 0)), answer.subarray(8));
  return { offset, summer };
}

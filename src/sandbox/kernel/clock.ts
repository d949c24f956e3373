import type { Machine } from "../machine/machine.ts";

/** The interpreter polls for signals at each call and each turn of a loop, and calls the host at every so many polls. */
export const POLLS_PER_TICK = 2000;
const NS_PER_POLL = 50;
const NS_PER_READING = 1000;
/** The monotonic clock starts as on a machine that has been up for a while. */
const UPTIME_NS = 1_000_000_000_000n;

/** What each of a process's clocks shows, in nanoseconds. */
export interface Times {
  wall: bigint;
  monotonic: bigint;
  cpu: bigint;
}

export const startingAt = (now: string): Times => ({
  wall: BigInt(Date.parse(now)) * 1_000_000n,
  monotonic: UPTIME_NS,
  cpu: 0n,
});

/** The clocks of a process that was paused and goes on `now`. Time never goes back. */
export function resumingAt(now: string, paused: Record<keyof Times, string>): Times {
  const [wall, waited] = [BigInt(paused.wall), startingAt(now).wall - BigInt(paused.wall)];
  const pause = waited > 0n ? waited : 0n;
  return { wall: wall + pause, monotonic: BigInt(paused.monotonic) + pause, cpu: BigInt(paused.cpu) };
}

/** A process's virtual time, in nanoseconds. It depends on the start and on what the guest does, never on the host. */
export class Clock {
  readonly #machine: Machine;
  readonly #start: Times;
  #readings = 0;
  #slept = 0n;
  ticks = 0;
  /** The monotonic time at which SIGALRM is due. */
  alarm: bigint | undefined;

  constructor(machine: Machine, start: Times) {
    this.#machine = machine;
    this.#start = start;
  }

  /** Every reading takes time, so a loop that waits for the clock ends. */
  read(): Times {
    const polls = (this.ticks + 1) * POLLS_PER_TICK - this.#machine.fuel.value;
    const worked = BigInt(polls * NS_PER_POLL + ++this.#readings * NS_PER_READING);
    const { wall, monotonic, cpu } = this.#start;
    return { wall: wall + worked + this.#slept, monotonic: monotonic + worked + this.#slept, cpu: cpu + worked };
  }

  /** Lets time pass, at once. Returns false if the alarm cut it short. */
  sleep(duration: bigint): boolean {
    const untilAlarm = this.alarm === undefined ? duration : this.alarm - this.read().monotonic;
    const passed = untilAlarm < duration ? untilAlarm : duration;
    if (passed > 0n) this.#slept += passed;
    return !this.ringAlarm();
  }

  /** Holds the alarm back during a call into the guest that stands for C code, where no handler could have run. */
  uninterrupted<T>(call: () => T): T {
    const { alarm } = this;
    this.alarm = undefined;
    const result = call();
    this.alarm ??= alarm;
    // The C code may make another such call before it returns, so an alarm that is due rings at the next poll.
    const { fuel } = this.#machine;
    if (this.alarm !== undefined && this.read().monotonic >= this.alarm) fuel.value = Math.min(fuel.value, 1);
    return result;
  }

  /** Sends SIGALRM if it is due. */
  ringAlarm(): boolean {
    if (this.alarm === undefined || this.read().monotonic < this.alarm) return false;
    this.alarm = undefined;
    this.#machine.guest.PyErr_SetInterruptEx(14);
    return true;
  }
}

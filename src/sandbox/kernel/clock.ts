import type { Machine } from "../machine/machine.ts";

/** The interpreter polls for signals at each call and each turn of a loop, and calls the host at every so many polls. */
export const POLLS_PER_TICK = 2000;
const NS_PER_POLL = 50;
const NS_PER_READING = 1000;
/** The monotonic clock starts as on a machine that has been up for a while. */
const UPTIME_NS = 1_000_000_000_000n;

/** A run's virtual time, in nanoseconds. It depends on the start and on what the guest does, never on the host. */
export class Clock {
  readonly #machine: Machine;
  readonly #start: string;
  readonly #beforeReading: (() => void) | undefined;
  #startNs: bigint | undefined;
  #readings = 0;
  #slept = 0n;
  ticks = 0;
  /** The `elapsed` time at which SIGALRM is due. */
  alarm: bigint | undefined;

  constructor(machine: Machine, start: string, beforeReading?: () => void) {
    this.#machine = machine;
    this.#beforeReading = beforeReading;
    this.#start = start;
  }

  get readings(): number {
    return this.#readings;
  }

  /** Time spent working. Every reading takes time, so a loop that waits for the clock ends. */
  cpuTime(): bigint {
    this.#beforeReading?.();
    const polls = (this.ticks + 1) * POLLS_PER_TICK - this.#machine.fuel.value;
    return BigInt(polls * NS_PER_POLL + ++this.#readings * NS_PER_READING);
  }

  elapsed(): bigint {
    return this.cpuTime() + this.#slept;
  }

  monotonicTime(): bigint {
    return UPTIME_NS + this.elapsed();
  }

  wallTime(): bigint {
    this.#startNs ??= BigInt(Date.parse(this.#start)) * 1_000_000n;
    return this.#startNs + this.elapsed();
  }

  /** Lets time pass, at once. Returns false if the alarm cut it short. */
  sleep(duration: bigint): boolean {
    this.#beforeReading?.();
    const untilAlarm = this.alarm === undefined ? duration : this.alarm - this.elapsed();
    const passed = untilAlarm < duration ? untilAlarm : duration;
    if (passed > 0n) this.#slept += passed;
    return !this.ringAlarm();
  }

  /** Sends SIGALRM if it is due. */
  ringAlarm(): boolean {
    if (this.alarm === undefined || this.elapsed() < this.alarm) return false;
    this.alarm = undefined;
    this.#machine.guest.PyErr_SetInterruptEx(14);
    return true;
  }
}

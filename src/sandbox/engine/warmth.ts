/** V8 has optimised the interpreter's loop within about this long of the first code that ran in it. */
export const COLD_MS = 700;
const SLICE_MS = 200;
/** With fewer ticks a millisecond, the time has gone to C functions, which V8 replaces at their next call. */
const MIN_RATE = 0.4;

/**
 * V8 starts WebAssembly in baseline code, at half speed, and never replaces a function that is running. A long script
 * that starts while the interpreter's loop is still cold would stay slow to its end. So it starts again, every
 * `SLICE_MS`, until it gets clearly further in that time. That wastes at most `COLD_MS`.
 */
export class ColdStart {
  #until: number;
  #started = performance.now();
  #firstRate = 0;

  /** A run with a short time limit has no time to waste. */
  constructor(deadline: number) {
    this.#until = deadline - this.#started > 4 * COLD_MS ? this.#started + COLD_MS : 0;
  }

  shouldRestart(now: number, ticks: number): boolean {
    if (now > this.#until || now < this.#started + SLICE_MS) return false;
    const rate = ticks / (now - this.#started);
    if (rate < MIN_RATE) this.#until = 0;
    this.#firstRate ||= rate;
    this.#started = now;
    if (rate > 1.8 * this.#firstRate) this.#until = 0;
    return this.#until > 0;
  }
}

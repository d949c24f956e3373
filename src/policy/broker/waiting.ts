/** The ways in which a broker waits, and tells how long that took. */

import { onAbort } from "../../contract/abort.ts";

/** Resolves after `ms`, if that is given, or when `signal` fires, or when the function that `onStart` is given is called. */
export function pause(ms: number | undefined, signal: AbortSignal, onStart?: (end: () => void) => void): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      forget();
      resolve();
    };
    const timer = ms === undefined ? undefined : setTimeout(end, ms);
    const forget = onAbort(signal, end);
    onStart?.(end);
  });
}

/** The guest is told only of whole milliseconds. The rest is added to the next wait. */
export class Stopwatch {
  #untoldMs = 0;

  msSince(began: number): number {
    this.#untoldMs += performance.now() - began;
    const whole = Math.floor(this.#untoldMs);
    this.#untoldMs -= whole;
    return whole;
  }
}

/** Lets so many errands be under way at once, and the others start in the order in which they came. */
export class Slots {
  #free: number;
  /** It is read by index, since taking the first of a long array takes long. */
  readonly #line: ((() => void) | undefined)[] = [];
  #first = 0;

  constructor(count: number) {
    this.#free = count;
  }

  /** The result is a promise only if the errand must wait. */
  take(): Promise<void> | undefined {
    return this.#free-- > 0 ? undefined : new Promise((resolve) => this.#line.push(resolve));
  }

  release(): void {
    if (this.#free++ >= 0) return;
    this.#line[this.#first]?.();
    this.#line[this.#first++] = undefined;
  }
}

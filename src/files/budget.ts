import type { Limits } from "../contract/limits.ts";
import { invalid } from "../contract/refusal.ts";

/** An entry costs this much even when it is empty. */
export const ENTRY_BYTES = 64;

export const tooMuchInput = (limits: Limits): string =>
  `Arguments, stdin and files together pass the limit of ${limits.inputBytes} bytes (limits.inputBytes).`;

/** Counts a run's input against `limits.inputBytes`, before it is read or copied. */
export class InputBudget {
  readonly #limits: Limits;
  #spent = 0;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  spend(bytes: number): void {
    this.#spent += bytes;
    if (this.#spent > this.#limits.inputBytes) invalid(tooMuchInput(this.#limits));
  }
}

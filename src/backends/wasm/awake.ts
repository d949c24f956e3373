/**
 * Waking the two threads takes nearly as long as a small run. So where a message is expected at once and a core
 * is free, the event loop is kept turning until then. Nothing is blocked.
 */
export class Awake {
  #until = 0;
  #turning = false;

  for(ms: number): void {
    this.#until = performance.now() + ms;
    if (!this.#turning) this.#turn();
  }

  end(): void {
    this.#until = 0;
  }

  readonly #turn = (): void => {
    this.#turning = performance.now() < this.#until;
    if (this.#turning) setImmediate(this.#turn);
  };
}

/**
 * Something that states share, and that is freed as soon as nothing holds it. The garbage collector would do that too
 * late for a memory limit, and never for what is on disk.
 */
export class Counted {
  #holders = 0;
  #held: Counted[] = [];

  constructor(held: Iterable<Counted | undefined> = []) {
    for (const other of held) if (other) this.hold(other);
  }

  /** Keeps `other` for as long as this is kept. */
  hold<T extends Counted>(other: T): T {
    this.#held.push(other.retain());
    return other;
  }

  retain(): this {
    this.#holders++;
    return this;
  }

  release(): void {
    // A history can be too long for recursion.
    const pending: Counted[] = [this];
    for (let one = pending.pop(); one; one = pending.pop()) {
      if (--one.#holders > 0) continue;
      for (const other of one.#held) pending.push(other);
      one.#held = [];
      one.free();
    }
  }

  protected free(): void {}
}

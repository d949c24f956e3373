/** For one worker's checkpoints and idle machines together. */
const BUDGET_BYTES = 512 * 1024 * 1024;

/**
 * The one cache of a worker's interpreters. Past its budget, the least recently used entries are dropped, but never
 * one that the last job used: that job's checkpoints and its machine are kept together, whatever their size.
 */
export class Cache<Key, Value> {
  /** The most recently used is last. */
  readonly #entries = new Map<Key, { value: Value; bytes: number; job: number }>();
  #bytes = 0;
  #job = 0;

  get bytes(): number {
    return this.#bytes;
  }

  get(key: Key): Value | undefined {
    const entry = this.#entries.get(key);
    if (entry && entry.job !== this.#job) this.set(key, entry.value, entry.bytes);
    return entry?.value;
  }

  has(key: Key): boolean {
    return this.#entries.has(key);
  }

  set(key: Key, value: Value, bytes: number): void {
    this.delete(key);
    this.#entries.set(key, { value, bytes, job: this.#job });
    this.#bytes += bytes;
  }

  delete(key: Key): void {
    this.#bytes -= this.#entries.get(key)?.bytes ?? 0;
    this.#entries.delete(key);
  }

  deleteIf(isUnwanted: (key: Key, value: Value) => boolean): void {
    for (const [key, { value }] of this.#entries) if (isUnwanted(key, value)) this.delete(key);
  }

  /** Called when a job has ended. */
  trim(): void {
    for (const [key, { job }] of this.#entries) {
      if (this.#bytes <= BUDGET_BYTES || job === this.#job) break;
      this.delete(key);
    }
    this.#job++;
  }
}

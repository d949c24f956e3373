const CHUNK_BYTES = 256 * 1024;
export const EMPTY: Uint8Array = new Uint8Array();

/** Gives exactly `length` bytes from an offset, which the caller does not change. */
export type ReadAt = (offset: number, length: number) => Uint8Array;

/**
 * The bytes of a file, copy-on-write. They start as those of a source, which is read a chunk at a time and only where
 * the run touches it. A chunk is copied before it is first written, so the source never changes.
 */
export class Content {
  length: number;
  /** Whether it may differ from its source. */
  modified = false;
  readonly #source: ReadAt;
  /** How much of the source is still part of the file, which may have been cut short since. */
  #sourceLength: number;
  /** Whatever lies past the end of a chunk's array is zero. */
  readonly #chunks: (Uint8Array | undefined)[] = [];
  readonly #copied = new Set<number>();

  constructor(length: number, source: ReadAt) {
    this.length = this.#sourceLength = length;
    this.#source = source;
  }

  static of(bytes = EMPTY): Content {
    return new Content(bytes.length, (offset, length) => bytes.subarray(offset, offset + length));
  }

  /** Fills as much of `into` as the file has from `offset`, and returns how much that is. */
  read(into: Uint8Array, offset: number): number {
    const end = Math.max(Math.min(offset + into.length, this.length), offset);
    for (let position = offset; position < end; ) {
      const [index, start] = [Math.floor(position / CHUNK_BYTES), position % CHUNK_BYTES];
      const count = Math.min(CHUNK_BYTES - start, end - position);
      const part = this.#chunk(index, end).subarray(start, start + count);
      into.set(part, position - offset);
      position += count;
      if (part.length < count) into.fill(0, position - offset - count + part.length, position - offset);
    }
    return end - offset;
  }

  /** A copy of a range, or of the whole. */
  slice(from = 0, to = this.length): Uint8Array<ArrayBuffer> {
    const bytes = new Uint8Array(Math.max(Math.min(to, this.length) - from, 0));
    this.read(bytes, from);
    return bytes;
  }

  /** The file must be long enough already. */
  write(bytes: Uint8Array, offset: number): void {
    this.modified = true;
    for (let done = 0; done < bytes.length; ) {
      const [index, start] = [Math.floor((offset + done) / CHUNK_BYTES), (offset + done) % CHUNK_BYTES];
      const part = bytes.subarray(done, done + CHUNK_BYTES - start);
      let chunk = this.#chunk(index, 0);
      if (!this.#copied.has(index) || chunk.length < start + part.length) {
        const before = chunk;
        // Doubling keeps a long series of small appends linear.
        chunk = new Uint8Array(Math.min(Math.max(2 * before.length, start + part.length), CHUNK_BYTES));
        chunk.set(before);
        this.#chunks[index] = chunk;
        this.#copied.add(index);
      }
      chunk.set(part, start);
      done += part.length;
    }
  }

  /** New bytes are zero. */
  resize(length: number): void {
    this.modified ||= length !== this.length;
    if (length < this.length) {
      const last = Math.floor(length / CHUNK_BYTES);
      this.#chunks.length = Math.min(this.#chunks.length, last + 1);
      this.#chunks[last] = this.#chunks[last]?.slice(0, length % CHUNK_BYTES);
      for (const index of this.#copied) if (index >= last) this.#copied.delete(index);
      this.#sourceLength = Math.min(this.#sourceLength, length);
    }
    this.length = length;
  }

  /** If it must be read, so are the missing chunks that follow it up to the offset `end`, all in one call. */
  #chunk(index: number, end: number): Uint8Array {
    const start = index * CHUNK_BYTES;
    if (this.#chunks[index] || start >= this.#sourceLength) return this.#chunks[index] ?? EMPTY;
    let after = index + 1;
    while (after * CHUNK_BYTES < end && !this.#chunks[after]) after++;
    const bytes = this.#source(start, Math.min(after * CHUNK_BYTES, this.#sourceLength) - start);
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
      this.#chunks[index + at / CHUNK_BYTES] = bytes.subarray(at, at + CHUNK_BYTES);
    }
    return bytes.subarray(0, CHUNK_BYTES);
  }
}

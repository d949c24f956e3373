/** Bounds the memory that all callers' messages take, from their first byte until they are answered. */

import { HttpError } from "./body.ts";

/** A message that weighs no more is always taken, so a caller can cancel its calls however full the room is. */
const FREE_BYTES = 16 * 1024;
/** Parsed, even an empty object takes about this much. */
const VALUE_BYTES = 64;
const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = Buffer.from('"\\,[{');

/** Gives a function that takes a JSON text's chunks in turn, and says about how much memory each will take once parsed. */
function createScales(): (chunk: Uint8Array) => number {
  let [inString, escaped] = [false, false];
  return (chunk) => {
    let values = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      if (escaped) escaped = false;
      else if (byte === QUOTE) inString = !inString;
      else if (inString) escaped = byte === BACKSLASH;
      else if (byte === COMMA || byte === BRACKET || byte === BRACE) values++;
    }
    return chunk.length + VALUE_BYTES * values;
  };
}

/** One message's part of the room. */
export interface Claim {
  /** Passes the message's chunks on. Throws an `HttpError` at the first that there is no room for. */
  admit(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array>;
  readonly isEmpty: boolean;
  release(): void;
}

export class MessageRoom {
  readonly #totalBytes: number;
  readonly #heldBy = new Map<string | undefined, number>();
  #heldBytes = 0;

  constructor(totalBytes: number) {
    this.#totalBytes = totalBytes;
  }

  /** One of many callers may hold no more than it leaves free, so some room is always left for the next. */
  claim(caller: string | undefined): Claim {
    let held = 0;
    const hold = (bytes: number): void => {
      const own = (this.#heldBy.get(caller) ?? 0) + bytes - held;
      if (own > 0) this.#heldBy.set(caller, own);
      else this.#heldBy.delete(caller);
      this.#heldBytes += bytes - held;
      held = bytes;
    };
    const check = (): void => {
      const leftForOthers = caller === undefined ? 0 : (this.#heldBy.get(caller) ?? 0);
      if (2 * held > this.#totalBytes)
        throw new HttpError(413, "The message has too many values. Send fewer in one call.");
      if (this.#heldBytes + leftForOthers <= this.#totalBytes) return;
      throw new HttpError(429, "Too many large messages are under way. Send this one again when others are answered.");
    };
    return {
      async *admit(chunks) {
        const weigh = createScales();
        let weight = 0;
        for await (const chunk of chunks) {
          weight += weigh(chunk);
          if (weight > FREE_BYTES) {
            hold(weight);
            check();
          }
          yield chunk;
        }
      },
      get isEmpty() {
        return held === 0;
      },
      release: () => hold(0),
    };
  }
}

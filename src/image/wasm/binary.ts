/** The primitives of WebAssembly's binary format: LEB128 numbers, vectors, names and sections. */

import { concat } from "../../files/bytes.ts";

export { concat };

export class Reader {
  readonly bytes: Uint8Array;
  position = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  get done(): boolean {
    return this.position >= this.bytes.length;
  }

  byte(): number {
    const byte = this.bytes[this.position++];
    if (byte === undefined) throw new Error("The WebAssembly module ends too early.");
    return byte;
  }

  /** Exact up to 2^53, which is enough to step over any 64-bit number. */
  unsigned(): number {
    let value = this.byte();
    if (value < 128) return value;
    value -= 128;
    for (let scale = 128; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  signed(): number {
    const start = this.position;
    const value = this.unsigned();
    const range = 128 ** (this.position - start);
    return value >= range / 2 ? value - range : value;
  }

  sized(): Uint8Array {
    const length = this.unsigned();
    this.position += length;
    if (this.position > this.bytes.length) throw new Error("The WebAssembly module ends too early.");
    return this.bytes.subarray(this.position - length, this.position);
  }

  name(): string {
    return new TextDecoder().decode(this.sized());
  }

  vector<T>(item: () => T): T[] {
    const items: T[] = [];
    for (let left = this.unsigned(); left > 0; left--) items.push(item());
    return items;
  }
}

export type Bytes = Uint8Array | readonly number[];

export function unsigned(value: number): number[] {
  return value < 128 ? [value] : [(value & 127) | 128, ...unsigned(value >>> 7)];
}

export function signed(value: number): number[] {
  return value >= -64 && value < 64 ? [value & 127] : [(value & 127) | 128, ...signed(value >> 7)];
}

export const sized = (bytes: Bytes): Uint8Array => concat([unsigned(bytes.length), bytes]);
export const vector = (items: readonly Bytes[]): Uint8Array => concat([unsigned(items.length), ...items]);
export const name = (text: string): Uint8Array => sized(new TextEncoder().encode(text));

export const Section = {
  custom: 0,
  type: 1,
  import: 2,
  function: 3,
  table: 4,
  memory: 5,
  global: 6,
  export: 7,
  start: 8,
  element: 9,
  code: 10,
  data: 11,
  tag: 13,
} as const;

export const Kind = { function: 0, table: 1, memory: 2, global: 3, tag: 4 } as const;
export const Type = {
  i32: 0x7f,
  i64: 0x7e,
  f32: 0x7d,
  f64: 0x7c,
  v128: 0x7b,
  funcref: 0x70,
  externref: 0x6f,
  function: 0x60,
  none: 0x40,
} as const;

/** Lets through the types that are one byte long, and that the interpreter itself uses or that are numbers. */
export function valueType(type: number): number {
  if ((type >= Type.v128 && type <= Type.i32) || type === Type.externref) return type;
  throw new Error(`It uses the type 0x${type.toString(16)}, which the linker does not know.`);
}

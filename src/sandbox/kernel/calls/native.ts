/** Libraries, and calls through `ctypes`. The guest's `packages/native.py` does the work. */

import { message } from "../../machine/message.ts";
import type { Kernel } from "../kernel.ts";

/** Offsets in libffi's `ffi_cif` and `ffi_type`. */
const CIF = { count: 4, types: 8, result: 12, fixedCount: 24 };
const TYPE_ID = 6;
/** By libffi's number for each type. Structures and `long double` are left out. */
const SCALARS = [
  ...[undefined, "Int32", "Float32", "Float64", undefined, "Uint8", "Int8", "Uint16", "Int16", "Int32", "Int32"],
  ...["BigInt64", "BigInt64", undefined, "Int32"],
] as (Scalar | undefined)[];
type Scalar = "Int8" | "Uint8" | "Int16" | "Uint16" | "Int32" | "BigInt64" | "Float32" | "Float64";
const MAX_ARGUMENTS = 1000;

/**
 * A function of the C library that the guest's Python stands in for. Its arguments and its result are words, which mean
 * nothing to the host. If the guest raises an exception, the result is `failure`.
 */
export function inGuest(name: string, failure: number): (k: Kernel, ...words: number[]) => number {
  return ({ machine }, ...words) => {
    const answer = machine.interject(message([name, ...words.map((word) => `${word >>> 0}`)]));
    return answer ? Number(new TextDecoder().decode(answer)) : failure;
  };
}

/** A closure's first word says where libffi's caller keeps the function pointer, and is 0 once it is freed. */
export function allocateClosure(k: Kernel, size: number, pointer: number): number {
  const closure = k.machine.guest.memalign(8, size);
  if (closure !== 0) k.memory.setInt(closure, pointer);
  return closure;
}

/** Calls a function of the call table with numbers, as the guest's own code could. */
export function callFunction(k: Kernel, cif: number, slot: number, result: number, values: number): void {
  const { memory } = k;
  const refuse = (): never => {
    k.run.refuse("native_code", "");
    return k.stop({ kind: "crashed", cause: "ffi" });
  };
  const idOf = (type: number): number => memory.struct(memory.int(type) + TYPE_ID, 2).getUint16(0, true);
  const sizeOf = (scalar: Scalar): number => Number.parseInt(scalar.replace(/\D+/, ""), 10) / 8;
  const count = memory.int(cif + CIF.count);
  if (count >>> 0 > MAX_ARGUMENTS || count !== memory.int(cif + CIF.fixedCount)) refuse();
  const args = Array.from({ length: count }, (_, index) => {
    const scalar = SCALARS[idOf(memory.int(cif + CIF.types) + 4 * index)] ?? refuse();
    return memory.struct(memory.int(values + 4 * index), sizeOf(scalar))[`get${scalar}`](0, true);
  });
  const id = idOf(cif + CIF.result);
  const scalar = id === 0 ? undefined : (SCALARS[id] ?? refuse());
  const { table } = k.machine;
  const callee = (slot >>> 0 < table.length && table.get(slot >>> 0)) || refuse();
  try {
    const value = callee(...args) as never;
    if (scalar) memory.newStruct(result, sizeOf(scalar))[`set${scalar}`](0, value, true);
  } catch (error) {
    // The engine will not pass a 64-bit integer as any other number, nor the reverse.
    throw error instanceof TypeError && !k.fault ? refuse() : error;
  }
}

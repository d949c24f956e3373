/** Libraries, and calls through `ctypes`. The guest's `packages/linker.py` does the work. */

import { Errno } from "../../../contract/errno.ts";
import { PACKAGES_PATH } from "../../../contract/packages.ts";
import { message } from "../../machine/message.ts";
import type { Kernel } from "../kernel.ts";

/** Offsets in libc's `struct dso`, and in libffi's `ffi_cif` and `ffi_type`. */
const DSO = { flags: 4, name: 36 };
const CIF = { count: 4, types: 8, result: 12, fixedCount: 24 };
const TYPE_ID = 6;
/** By libffi's number for each type. Structures and `long double` are left out. */
const SCALARS = [
  ...[undefined, "Int32", "Float32", "Float64", undefined, "Uint8", "Int8", "Uint16", "Int16", "Int32", "Int32"],
  ...["BigInt64", "BigInt64", undefined, "Int32"],
] as (Scalar | undefined)[];
type Scalar = "Int8" | "Uint8" | "Int16" | "Uint16" | "Int32" | "BigInt64" | "Float32" | "Float64";
const MAX_ARGUMENTS = 1000;

function ask({ machine }: Kernel, ...fields: string[]): string {
  const answer = machine.interject(message(fields));
  return answer ? new TextDecoder().decode(answer) : "the linker failed";
}

/**
 * `find` gives an address, or why there is none. The C library would take an error number for an address, so each
 * failure becomes 0 and a message for `dlerror`.
 */
function addressOrError(k: Kernel, find: () => number | string): number {
  let found: number | string = "the name is too long, or is not UTF-8";
  try {
    found = find();
  } catch (error) {
    if (!(error instanceof Errno)) throw error;
  }
  if (typeof found === "number") return found;
  const format = new TextEncoder().encode(`${found.replaceAll("%", "%%")}\0`);
  const pointer = k.machine.guest.memalign(8, format.length);
  if (pointer === 0) return 0;
  k.memory.write(pointer, format);
  k.machine.guest.__dl_seterr(pointer, 0);
  return 0;
}

export function openLibrary(k: Kernel, handle: number): number {
  const open = (): string =>
    ask(k, "dlopen", k.memory.string(handle + DSO.name), `${k.memory.int(handle + DSO.flags)}`);
  return addressOrError(k, () => open() || handle);
}

export function findSymbol(k: Kernel, handle: number, pointer: number): number {
  return addressOrError(k, () => {
    const name = k.memory.string(pointer);
    return Number(ask(k, "dlsym", k.memory.string(handle + DSO.name), name)) || `undefined symbol: ${name}`;
  });
}

/** A closure's first word says where libffi's caller keeps the function pointer, and is 0 once it is freed. */
export function allocateClosure(k: Kernel, size: number, pointer: number): number {
  const closure = k.machine.guest.memalign(8, size);
  if (closure !== 0) k.memory.setInt(closure, pointer);
  return closure;
}

/** No code is made: the guest picks a function from a pool. That is for packages, so other runs are refused. */
export function prepareClosure(k: Kernel, closure: number, cif: number, handler: number, data: number): number {
  if (k.run.given.mounts[PACKAGES_PATH]) {
    return Number(ask(k, "closure", ...[closure, cif, handler, data].map((word) => `${word >>> 0}`)) !== "");
  }
  k.run.refuse("native_code", "");
  return 1;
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

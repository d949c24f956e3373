/**
 * Functions that stand in the call table for `ctypes` callbacks. libffi would write new code for each, which the guest
 * cannot. So the interpreter has a fixed pool of them, which the guest's `packages/callbacks.py` hands out.
 */

import { Kind, Type, unsigned } from "./wasm/binary.ts";
import { bodyOf, get, i32, Op } from "./wasm/instructions.ts";
import type { Body, Program, Signature } from "./wasm/parse.ts";

/** In the order of their opcodes for loading and storing. A signature such as `dii` starts with its result, or `v`. */
const NUMBERS: number[] = [Type.i32, Type.i64, Type.f32, Type.f64];
const LETTERS = "ijfd";
const MAX_PARAMETERS = 10;
/** A frame on the C stack holds the result, then each argument, then a pointer to each argument. */
const FRAME = { values: 8, pointers: 8 + 8 * MAX_PARAMETERS, bytes: 128 };
/** Each function has a record, which the guest fills with libffi's `cif`, `fun` and `user_data`, and a word of its own. */
const RECORD = { cif: 0, handler: 4, data: 8, bytes: 16 };
export const CALLBACK_RECORDS_BYTES = 32 * 1024;

function spell({ params, results }: Signature): string {
  const letters = [...results, ...params].map((type) => LETTERS[NUMBERS.indexOf(type)] ?? "?");
  return results.length > 1 ? "?" : (results.length === 0 ? "v" : "") + letters.join("");
}

/** Most callbacks take and give only pointers and integers. */
function copiesOf(signature: string): number {
  if (signature.includes("?") || signature.length > MAX_PARAMETERS + 1) return 0;
  return /^[vi]i*$/.test(signature) ? 25 : signature.length <= 4 ? 5 : 2;
}

/**
 * Adds functions of each of the interpreter's types, and exports each as `__callback_<signature>_<its record>`. The
 * records start at the address `records`.
 */
export function defineCallbacks({ types, functions, globals, exports, kinds }: Program, records: number): void {
  const signatures = types.map(spell);
  const stack = unsigned(globals.findIndex(({ mutable }) => mutable));
  const inFrame = (offset: number): number[] => [Op.globalGet, ...stack, ...i32(offset), Op.add];
  const moveStack = (bytes: number): number[] => [...inFrame(bytes), Op.globalSet, ...stack];

  const bodyFor = ({ params, results }: Signature, record: number): Body => {
    const field = (offset: number): number[] => [...i32(record + offset), Op.load, 0, 0];
    return bodyOf(
      moveStack(-FRAME.bytes),
      params.map((type, place) => [
        [inFrame(FRAME.values + 8 * place), get(place), Op.firstStore + NUMBERS.indexOf(type), 0, 0],
        [inFrame(FRAME.pointers + 4 * place), inFrame(FRAME.values + 8 * place), Op.firstStore, 0, 0],
      ]),
      // A result that is narrower than a word, or that an exception keeps from being written, finds zeros.
      [0, 4].map((offset) => [inFrame(offset), i32(0), Op.firstStore, 0, 0]),
      [field(RECORD.cif), inFrame(0), inFrame(FRAME.pointers), field(RECORD.data)],
      [field(RECORD.handler), Op.callIndirect, unsigned(signatures.indexOf("viiii")), 0],
      results.map((type) => [inFrame(0), Op.load + NUMBERS.indexOf(type), 0, 0]),
      moveStack(FRAME.bytes),
    );
  };

  let record = records;
  signatures.forEach((signature, type) => {
    for (let copy = 0; copy < copiesOf(signature); copy++, record += RECORD.bytes) {
      const name = `__callback_${signature}_${record}`;
      exports.set(name, functions.push({ type, body: bodyFor(types[type] as Signature, record) }) - 1);
      kinds.set(name, Kind.function);
    }
  });
  if (record > records + CALLBACK_RECORDS_BYTES) throw new Error("The records of the callbacks do not fit.");
}

import { type Bytes, concat, Reader, signed, unsigned } from "./binary.ts";

/** Opcodes that the linker reads or writes. Those behind the 0xfc prefix are given as 0xfcNN. */
export const Op = {
  unreachable: 0x00,
  block: 0x02,
  loop: 0x03,
  if: 0x04,
  try: 0x06,
  end: 0x0b,
  return: 0x0f,
  call: 0x10,
  callIndirect: 0x11,
  delegate: 0x18,
  drop: 0x1a,
  localGet: 0x20,
  localSet: 0x21,
  localTee: 0x22,
  globalGet: 0x23,
  globalSet: 0x24,
  tableSet: 0x26,
  load: 0x28,
  load8: 0x2d,
  firstStore: 0x36,
  store8: 0x3a,
  lastStore: 0x3e,
  const: 0x41,
  eq: 0x46,
  lessThan: 0x48,
  add: 0x6a,
  sub: 0x6b,
  and: 0x71,
  shiftRight: 0x76,
  memoryCopy: 0xfc0a,
  memoryFill: 0xfc0b,
  tableGrow: 0xfc0f,
} as const;

export const i32 = (value: number): number[] => [Op.const, ...signed(value)];
export const get = (local: number): number[] => [Op.localGet, ...unsigned(local)];

const oneNumber = new Set([
  0x02, 0x03, 0x04, 0x06, 0x07, 0x08, 0x09, 0x0c, 0x0d, 0x10, 0x18, 0x20, 0x21, 0x22, 0x23, 0x24, 0x25, 0x26, 0x3f,
  0x42, 0xd0, 0xfc0b, 0xfc0f, 0xfc10,
]);
const twoNumbers = new Set<number>([Op.callIndirect, 0x1c, Op.memoryCopy]);
const noNumber = new Set([0x00, 0x01, 0x05, 0x0b, 0x0f, 0x19, 0x1a, 0x1b, 0xd1]);

/** Steps over an instruction's immediates and returns the last. An opcode that nobody has reviewed is an error. */
function readOperand(op: number, reader: Reader): number {
  if (oneNumber.has(op)) return reader.unsigned();
  if (op === Op.const) return reader.signed();
  if (noNumber.has(op) || (op >= 0x45 && op <= 0xc4) || (op >= 0xfc00 && op <= 0xfc07)) return 0;
  if ((op >= 0x28 && op <= Op.lastStore) || twoNumbers.has(op)) reader.unsigned();
  else if (op === 0x0e) reader.vector(() => reader.unsigned());
  else if (op === 0x43 || op === 0x44) {
    reader.position += op === 0x43 ? 4 : 8;
    return 0;
  } else throw new Error(`The interpreter uses the opcode 0x${op.toString(16)}, which the linker does not know.`);
  return reader.unsigned();
}

/** Gives an instruction's replacement, or `undefined` to keep it. */
export type Rewrite = (op: number, operand: number, code: Uint8Array, start: number, end: number) => Bytes | undefined;

export function rewrite(code: Uint8Array, replace: Rewrite): Uint8Array {
  const reader = new Reader(code);
  const parts: Bytes[] = [];
  let kept = 0;
  while (!reader.done) {
    const start = reader.position;
    const first = reader.byte();
    const op = first === 0xfc ? 0xfc00 + reader.unsigned() : first;
    const replacement = replace(op, readOperand(op, reader), code, start, reader.position);
    if (replacement === undefined) continue;
    parts.push(code.subarray(kept, start), replacement);
    kept = reader.position;
  }
  return kept === 0 ? code : concat([...parts, code.subarray(kept)]);
}

export function callees(code: Uint8Array): Set<number> {
  const found = new Set<number>();
  rewrite(code, (op, operand) => void (op === Op.call && found.add(operand)));
  return found;
}

/** Where each loop that holds a call starts. */
export function callingLoops(code: Uint8Array): Set<number> {
  const found = new Set<number>();
  const open: number[] = [];
  rewrite(code, (op, _operand, _code, start) => {
    if ((op >= Op.block && op <= Op.if) || op === Op.try) open.push(start);
    else if (op === Op.end || op === Op.delegate) open.pop();
    else if (op === Op.call || op === Op.callIndirect) for (const at of open) if (code[at] === Op.loop) found.add(at);
    return undefined;
  });
  return found;
}

import { type Bytes, Reader, signed, Type, unsigned, valueType } from "./binary.ts";
import type { Body } from "./parse.ts";

/** Opcodes that the linker reads or writes. Those behind a prefix are given as 0xfcNN and 0xfdNN. */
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
  catchAll: 0x19,
  drop: 0x1a,
  typedSelect: 0x1c,
  localGet: 0x20,
  localSet: 0x21,
  localTee: 0x22,
  globalGet: 0x23,
  globalSet: 0x24,
  tableGet: 0x25,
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
  shiftRight: 0x76,
  refNull: 0xd0,
  memoryCopy: 0xfc0a,
  memoryFill: 0xfc0b,
  tableGrow: 0xfc0f,
  tableSize: 0xfc10,
  vectorStore: 0xfd0b,
  firstLaneStore: 0xfd58,
  lastLaneStore: 0xfd5b,
} as const;

export const i32 = (value: number): number[] => [Op.const, ...signed(value)];
export const get = (local: number): number[] => [Op.localGet, ...unsigned(local)];
export const call = (index: number): number[] => [Op.call, ...unsigned(index)];
export const returnIf = (...code: unknown[]): unknown[] => [Op.if, Type.none, code, Op.return, Op.end];

/** The body of a function that has no locals. The instructions may be grouped in any way. */
export const bodyOf = (...code: unknown[]): Body => ({ locals: [], code: Uint8Array.from([code, Op.end].flat(9)) });

/** Each row is a value, and the opcodes and ranges of opcodes that have it. */
type OpcodeTable<T> = [T, ...(number | [number, number])[]][];

/** What follows an opcode. */
type Immediates = "none" | "number" | "signed" | "two" | "block" | "address" | "lane" | "targets" | "types" | number;

/**
 * Every opcode that has been reviewed, as single codes and as ranges. A number stands for that many bytes. Left out are
 * threads, tail calls, references to functions, relaxed SIMD (which differs between processors), and whatever else
 * grows memory or changes a table or a segment.
 */
const reviewed: OpcodeTable<Immediates> = [
  ["none", 0x00, 0x01, 0x05, 0x0b, 0x0f, [0x19, 0x1b], [0x45, 0xc4], 0xd1, [0xfc00, 0xfc07]],
  ["none", [0xfd0e, 0xfd14], [0xfd23, 0xfd53], [0xfd5e, 0xfdff]],
  ["number", [0x07, 0x09], 0x0c, 0x0d, 0x10, 0x18, [0x20, 0x26], 0x3f, 0x42, 0xd0, 0xfc0b, 0xfc0f, 0xfc10],
  ["signed", Op.const],
  ["two", Op.callIndirect, Op.memoryCopy],
  ["block", Op.block, Op.loop, Op.if, Op.try],
  ["address", [Op.load, Op.lastStore], [0xfd00, Op.vectorStore], 0xfd5c, 0xfd5d],
  ["lane", [0xfd54, Op.lastLaneStore]],
  ["targets", 0x0e],
  ["types", Op.typedSelect],
  [1, [0xfd15, 0xfd22]],
  [4, 0x43],
  [8, 0x44],
  [16, 0xfd0c, 0xfd0d],
];

/** The opcodes behind the two prefixes follow the others, at 0x200 and 0x300. */
const placeOf = (op: number): number => (op < 256 ? op : op - 0xfa00);

/** Gives the lookup of a table's value for an opcode. */
export function byOpcode<T>(table: OpcodeTable<T>): (op: number) => T | undefined {
  const values = new Array<T | undefined>(1024).fill(undefined);
  for (const [value, ...ranges] of table) {
    for (const range of ranges) {
      const [first, last] = typeof range === "number" ? [range, range] : range;
      values.fill(value, placeOf(first), placeOf(last) + 1);
    }
  }
  return (op) => values[placeOf(op)];
}

const immediatesOf = byOpcode(reviewed);

function unknown(what: string, code: number): never {
  throw new Error(`It uses the ${what} 0x${code.toString(16)}, which the linker does not know.`);
}

/**
 * Steps over an instruction's immediates and returns the one that matters: the last number, or an address's offset.
 * Whatever an engine could read as longer than it is read here is an error, for code could hide behind it.
 */
function readOperand(op: number, reader: Reader): number {
  const kind = immediatesOf(op) ?? unknown("opcode", op);
  switch (kind) {
    case "none":
      return 0;
    case "number":
      return reader.unsigned();
    case "signed":
      return reader.signed();
    case "two":
      reader.unsigned();
      return reader.unsigned();
    case "block": {
      const type = reader.signed();
      if (type < 0 && (type & 127) !== Type.none) valueType(type & 127);
      return 0;
    }
    case "address":
    case "lane": {
      const alignment = reader.unsigned();
      // A larger one has a flag, which says that the number of a memory follows.
      if (alignment > 4) unknown("alignment", alignment);
      const offset = reader.unsigned();
      if (kind === "lane") reader.byte();
      return offset;
    }
    case "targets":
      for (let left = reader.unsigned(); left > 0; left--) reader.unsigned();
      return reader.unsigned();
    case "types":
      reader.sized().forEach(valueType);
      return 0;
    default:
      reader.position += kind;
      return 0;
  }
}

/** Gives an instruction's replacement, or `undefined` to keep it. */
export type Rewrite = (op: number, operand: number, code: Uint8Array, start: number, end: number) => Bytes | undefined;

export function rewrite(code: Uint8Array, replace: Rewrite): Uint8Array {
  const reader = new Reader(code);
  let output = code.subarray(0, 0);
  let length = 0;
  let kept = 0;
  // Byte by byte, since the pieces are many and short.
  const append = (bytes: Bytes, from: number, to: number): void => {
    if (length + to - from > output.length) {
      const larger = new Uint8Array(2 * (length + to - from) + code.length);
      larger.set(output);
      output = larger;
    }
    for (let at = from; at < to; at++) output[length++] = bytes[at] as number;
  };
  while (!reader.done) {
    const start = reader.position;
    let op = reader.byte();
    if (op === 0xfc || op === 0xfd) {
      const second = reader.unsigned();
      op = second < 256 ? (op << 8) + second : unknown("opcode", op * 0x1000 + second);
    }
    const replacement = replace(op, readOperand(op, reader), code, start, reader.position);
    if (replacement === undefined) continue;
    append(code, kept, start);
    append(replacement, 0, replacement.length);
    kept = reader.position;
  }
  if (kept === 0) return code;
  append(code, kept, code.length);
  return output.subarray(0, length);
}

/** Passes on a module's rewritten functions, until they are far larger than real code gets: under twice its size. */
export function growthLimit(wasm: Uint8Array): (code: Uint8Array) => Uint8Array {
  let room = 3 * wasm.length + 1024 * 1024;
  return (code) => {
    room -= code.length;
    if (room < 0) throw new Error("It grows too much when it is linked.");
    return code;
  };
}

export function callees(code: Uint8Array): Set<number> {
  const found = new Set<number>();
  rewrite(code, (op, operand) => void (op === Op.call && found.add(operand)));
  return found;
}

/** Where each loop starts that makes a call or holds another loop. The others are too tight to be slowed. */
export function callingLoops(code: Uint8Array): Set<number> {
  const found = new Set<number>();
  /** For each block that is open, the innermost loop that it is in. */
  const blocks: (number | undefined)[] = [];
  rewrite(code, (op, _operand, _code, start) => {
    if (op > Op.delegate) return undefined;
    const loop = blocks.at(-1);
    if (loop !== undefined && (op === Op.loop || op === Op.call || op === Op.callIndirect)) found.add(loop);
    if (op === Op.end || op === Op.delegate) blocks.pop();
    else if (op === Op.loop) blocks.push(start);
    else if (op === Op.block || op === Op.if || op === Op.try) blocks.push(loop);
    return undefined;
  });
  return found;
}

/**
 * Relinks a wheel's library so that it has no state and no imports of its own.
 *
 * Its variables, and the address of each symbol that it imports, become cells in linear memory. It calls
 * an imported function through the call table. So restoring memory restores the library, and finding symbols is left to
 * the guest (`guest/_skillcell/packages/linker.py`): whatever it puts in a cell, it could have called already.
 */

import { MAX_SLOTS } from "../../sandbox/machine/machine.ts";
import { type Bytes, concat, Kind, name, Section, sized, Type, unsigned, vector } from "./binary.ts";
import { bodyOf, call, callingLoops, get, growthLimit, i32, Op, rewrite } from "./instructions.ts";
import type { Func, Signature } from "./parse.ts";
import { readSideModule, type SideGlobal, type SideModule } from "./side-module.ts";
import { weigher } from "./weight.ts";
import { importOf, writeBodies, writeModule } from "./write.ts";

/** The imported globals, then the library's own two. Neither of those holds anything that its code can read later. */
const [BASE, SLOT, STACK, CELLS, SCRATCH, COUNTDOWN] = [0, 1, 2, 3, 4, 5];
/** None of these is of use to C code, and the last two would change the call table. */
const FORBIDDEN = new Set<number>([Op.refNull, Op.tableGet, Op.tableSize, Op.tableSet, Op.tableGrow]);

const MAX_BYTES = 128 * 1024 * 1024;
/** The heaviest function that we have met in a wheel is python-flint's, at 16 million. Few reach one million. */
const MAX_WEIGHT = 50_000_000;

/** What the guest needs to link a library. */
interface Description {
  /** The first value of each cell: a number, or the name of a symbol. */
  cells: (number | string)[];
  /** The symbols among them that are variables, without which it cannot be loaded. */
  data: string[];
  /** The slot of each function that it exports, and the address of each variable, both from the library's base. */
  functions: [name: string, slot: number][];
  variables: [name: string, address: number][];
  /** The slot of the function that must run first. */
  start?: number | undefined;
}

/** Writes a library in the form that `Machine` takes. Making an instance of it fills its slots, and does no more. */
export function relinkLibrary(wasm: Uint8Array): Uint8Array<ArrayBuffer> {
  if (wasm.length > MAX_BYTES) throw new Error(`It is larger than ${MAX_BYTES >> 20} MiB.`);
  const side = readSideModule(wasm);
  if (side.table.length > MAX_SLOTS) throw new Error("It has more functions than the call table can hold.");
  const [weigh, limited] = [weigher(side), growthLimit(wasm)];
  const { functions, globals, sections, tags } = side;
  // The host's `watch` comes before the library's functions, and `check` after them.
  const types = [...side.types, { params: [], results: [Type.i32] }];
  const watchType = types.length - 1;
  // The host ends a run by throwing, which a library could catch. `check` makes that a trap, which it cannot.
  const check = bodyOf(Op.try, Type.i32, call(0), Op.catchAll, Op.unreachable, Op.end);
  const { cells, translate } = translator(side, functions.length + 1);

  const parametersOf = (index: number): number[] => (types[(functions[index] as Func).type] as Signature).params;
  // An import becomes a function that calls it, so that every function keeps its place.
  const bodies = functions.map(({ type, body }, index) => {
    const parameters = (): number[] => parametersOf(index).flatMap((_, local) => get(local));
    const { locals, code } = body ?? bodyOf(parameters(), call(index));
    const relinked = limited(translate(code));
    if (body && weigh(type, body) > MAX_WEIGHT) throw new Error("It has a function that is too complex to compile.");
    return { locals, code: relinked };
  });

  // A function has one address, which C code may compare.
  const table = [...side.table];
  const slots = new Map(table.map((index, slot) => [index, slot]));
  const slotOf = (index: number): number => {
    if (!slots.has(index)) slots.set(index, table.push(index) - 1);
    return slots.get(index) as number;
  };
  const data = globals.flatMap((global) => (global.kind === "symbol" && global.isData ? [global.name] : []));
  const description: Description = { cells, data, functions: [], variables: [] };
  for (const { name, kind, index } of side.exports) {
    const global = kind === Kind.global ? globals[index] : undefined;
    if (kind === Kind.function) description.functions.push([name, slotOf(index)]);
    else if (global?.kind === "constant") description.variables.push([name, global.value]);
  }
  if (side.start !== undefined) description.start = slotOf(side.start);

  const variable = [Type.i32, 1, ...i32(0), Op.end];
  const imports = [
    importOf("memory", [Kind.memory, 0, 0]),
    importOf("table", [Kind.table, Type.funcref, 0, 0]),
    ...["base", "slot", "global0", "cells"].map((id) =>
      importOf(id, [Kind.global, Type.i32, Number(id === "global0")]),
    ),
    importOf("watch", [Kind.function], unsigned(watchType)),
    ...tags.map((tag) => importOf(tag.name, [Kind.tag, 0], unsigned(tag.type))),
  ];
  const arities = Uint8Array.from(table, (index) => Math.min(parametersOf(index).length, 255));
  const forGuest = [new TextEncoder().encode(JSON.stringify(description)), side.dylink, side.data, arities];
  const elements = vector(table.map((index) => unsigned(index + 1)));
  return writeModule([
    [
      Section.type,
      vector(types.map(({ params, results }) => concat([[Type.function], sized(params), sized(results)]))),
    ],
    [Section.import, vector(imports)],
    [Section.function, vector([...functions.map(({ type }) => type), watchType].map(unsigned))],
    [Section.tag, sections.get(Section.tag) ?? [0]],
    [Section.global, vector([variable, variable])],
    [Section.element, vector([concat([[0, Op.globalGet, SLOT, Op.end], elements])])],
    [Section.code, writeBodies([...bodies, check])],
    [Section.custom, concat([name("slots"), new Uint8Array(Uint32Array.of(table.length).buffer)])],
    [Section.custom, concat([name("description"), ...forGuest.map(sized)])],
  ]);
}

/** Gives what rewrites one function's code, and the cells that the code then uses. */
function translator(
  { functions, globals }: SideModule,
  check: number,
): { cells: Description["cells"]; translate(code: Uint8Array): Uint8Array } {
  const cells: Description["cells"] = [];
  const newCell = (value: number | string): number[] => [2, ...unsigned(4 * (cells.push(value) - 1))];
  const calls = functions.map(({ name, type }, index) =>
    name === undefined
      ? call(index + 1)
      : [Op.globalGet, CELLS, Op.load, ...newCell(name), Op.callIndirect, ...unsigned(type), 0],
  );
  const access = (global: SideGlobal): [read: Bytes, write?: Bytes | undefined] => {
    if (global.kind === "constant") return [i32(global.value)];
    if (global.kind === "shared") {
      const index = { __memory_base: BASE, __table_base: SLOT, __stack_pointer: STACK }[global.name];
      return [[Op.globalGet, index], index === STACK ? [Op.globalSet, index] : undefined];
    }
    const cell = newCell(global.kind === "symbol" ? global.name : global.value);
    return [
      [Op.globalGet, CELLS, Op.load, ...cell],
      [Op.globalSet, SCRATCH, Op.globalGet, CELLS, Op.globalGet, SCRATCH, Op.firstStore, ...cell],
    ];
  };
  const accesses = globals.map(access);
  const countdown = [
    [Op.globalGet, COUNTDOWN, i32(1), Op.sub, Op.globalSet, COUNTDOWN, Op.globalGet, COUNTDOWN, i32(0), Op.lessThan],
    [Op.if, Type.none, Op.call, unsigned(check), Op.globalSet, COUNTDOWN, Op.end],
  ].flat(2);

  const translate = (code: Uint8Array): Uint8Array => {
    const watched = callingLoops(code);
    return rewrite(code, (op, operand, _, start, end) => {
      if (op === Op.call) return calls[operand];
      if (op === Op.globalGet) return accesses[operand]?.[0];
      if (op === Op.globalSet) return accesses[operand]?.[1] ?? [Op.unreachable];
      if (op === Op.loop && watched.has(start)) return [...code.subarray(start, end), ...countdown];
      if (op >= Op.tableGet && FORBIDDEN.has(op)) throw new Error("It reads or changes the call table.");
      return undefined;
    });
  };
  return { cells, translate };
}

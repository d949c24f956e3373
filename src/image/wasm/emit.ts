import { type Bytes, concat, Kind, name, Section, Type, unsigned, vector } from "./binary.ts";
import { callees, i32, Op, rewrite } from "./instructions.ts";
import type { Body, Func, Global, Program } from "./parse.ts";
import { SHARED_TAGS } from "./side-module.ts";
import { importOf, writeBodies, writeModule } from "./write.ts";

/** Those that `roots` reach by calls. */
function reach({ functions }: Program, roots: number[]): Set<number> {
  const found = new Set(roots);
  for (const index of found)
    for (const callee of callees(functions[index]?.body?.code ?? new Uint8Array())) found.add(callee);
  return found;
}

/**
 * Writes the part of a program that `exported` or the call table reach. It imports its memory and holds no data.
 * Constants are inlined, and every mutable global is exported, as `global0`, `global1` and so on.
 */
export function emit(program: Program, exported: readonly string[]): Uint8Array<ArrayBuffer> {
  const functionAt = (index: number): Func => program.functions[index] as Func;
  const indexOf = (symbol: string): number => program.exports.get(symbol) as number;
  const live = reach(program, [...exported.map(indexOf), ...program.table]);
  const order = [...live].sort((a, b) => Number(!functionAt(b).body) - Number(!functionAt(a).body) || a - b);
  const positions = new Map(order.map((old, position) => [old, position]));
  const reference = (old: number): number[] => unsigned(positions.get(old) as number);
  const kept = order.map(functionAt);
  const mutable = program.globals.filter((global) => global.mutable);
  const unchanged = (id: number): [number, Bytes] => [id, program.sections.get(id) as Uint8Array];

  const renumber = ({ locals, code }: Body): Body => ({
    locals,
    code: rewrite(code, (op, operand) => {
      if (op === Op.call) return [op, ...reference(operand)];
      if (op !== Op.globalGet && op !== Op.globalSet) return undefined;
      const global = program.globals[operand] as Global;
      return global.mutable ? [op, mutable.indexOf(global)] : i32(global.value);
    }),
  });
  const imports = kept.flatMap((func) =>
    func.body ? [] : [importOf(func.name, [Kind.function], unsigned(func.type))],
  );
  const bodies = kept.flatMap(({ body }) => (body ? [renumber(body)] : []));
  const exports = [
    ...exported.map((symbol) => concat([name(symbol), [Kind.function], reference(indexOf(symbol))])),
    ...mutable.map((_, i) => concat([name(`global${i}`), [Kind.global, i]])),
    ...SHARED_TAGS.map((tag) => concat([name(tag), [Kind.tag, indexOf(tag)]])),
    concat([name("table"), [Kind.table, 0]]),
  ];
  const empty = [Type.externref, 0, 0];
  return writeModule([
    unchanged(Section.type),
    [Section.import, vector([...imports, importOf("memory", [Kind.memory, 0, 0])])],
    [Section.function, vector(kept.flatMap((func) => (func.body ? [unsigned(func.type)] : [])))],
    [Section.table, vector([[Type.funcref, 0, ...unsigned(program.table.length + 1)], empty, empty])],
    unchanged(Section.tag),
    [Section.global, vector(mutable.map(({ value }) => [Type.i32, 1, ...i32(value), Op.end]))],
    [Section.export, vector(exports)],
    [Section.element, vector([concat([[0, ...i32(1), Op.end], vector(program.table.map(reference))])])],
    [Section.code, writeBodies(bodies)],
  ]);
}

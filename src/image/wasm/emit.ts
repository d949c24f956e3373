import { type Bytes, concat, Kind, name, Reader, Section, Type, unsigned, vector } from "./binary.ts";
import { callees, i32, Op, rewrite } from "./instructions.ts";
import { type Description, writeLibrary } from "./library.ts";
import type { Body, Func, Global, Program, Signature } from "./parse.ts";
import { SHARED_TAGS } from "./side-module.ts";
import { importedGlobal, importOf, writeBodies, writeModule } from "./write.ts";

/** Those that `roots` reach by calls. */
function reach({ functions }: Program, roots: number[]): Set<number> {
  const found = new Set(roots);
  for (const index of found)
    for (const callee of callees(functions[index]?.body?.code ?? new Uint8Array())) found.add(callee);
  return found;
}

/** Rewrites a body's calls, and its globals: constants are inlined, and the others are numbered from `firstGlobal`. */
function relocate({ globals }: Program, body: Body, firstGlobal: number, call: (callee: number) => Bytes): Body {
  const code = rewrite(body.code, (op, operand) => {
    if (op === Op.call) return call(operand);
    // A library has only the call table. The others hold JavaScript objects, of which there are none.
    if (firstGlobal > 0 && (op === Op.tableGet || op === Op.tableSize)) return [Op.unreachable];
    if (op !== Op.globalGet && op !== Op.globalSet) return undefined;
    const global = globals[operand] as Global;
    return global.mutable
      ? [op, firstGlobal + globals.filter((one) => one.mutable).indexOf(global)]
      : i32(global.value);
  });
  return { locals: body.locals, code };
}

/**
 * Writes a program as two modules, so that a run without packages does not pay for what only they need.
 *
 * `interpreter` has the code that `exported` or the call table reach. `runtime` is a library with the rest of
 * `functions`, and it tells the guest where all of those and of `variables` are. The call table grows by the
 * interpreter's functions that libraries call.
 */
export function emit(
  program: Program,
  exported: readonly string[],
  symbols: Record<"functions" | "variables", [name: string, value: number][]>,
): Record<"interpreter" | "runtime", Uint8Array<ArrayBuffer>> {
  const { functions, table, types, sections } = program;
  const functionAt = (index: number): Func => functions[index] as Func;
  const live = reach(program, [...exported.map((symbol) => program.exports.get(symbol) as number), ...table]);
  const wanted = reach(
    program,
    symbols.functions.map(([, index]) => index),
  );
  const rest = [...wanted].filter((index) => !live.has(index) && functionAt(index).body);
  const positions = new Map(rest.map((index, position) => [index, position]));
  const slots = new Map(table.map((index, slot) => [index, slot + 1]));
  const slotOf = (index: number): number => {
    if (!slots.has(index)) slots.set(index, table.push(index));
    live.add(index);
    return slots.get(index) as number;
  };
  const call = (callee: number): Bytes =>
    positions.has(callee)
      ? [Op.call, ...unsigned(positions.get(callee) as number)]
      : [...i32(slotOf(callee)), Op.callIndirect, ...unsigned(functionAt(callee).type), 0];

  const description: Description = { cells: [], data: [], functions: [], variables: [...symbols.variables] };
  const published: [index: number, arity: number][] = [];
  for (const [symbol, index] of symbols.functions) {
    const arity = (types[functionAt(index).type] as Signature).params.length;
    if (!positions.has(index)) description.variables.push([symbol, slotOf(index)]);
    else description.functions.push([symbol, published.push([positions.get(index) as number, arity]) - 1]);
  }
  const tags = new Reader(sections.get(Section.tag) as Uint8Array);
  const tagNames = SHARED_TAGS.toSorted((a, b) => Number(program.exports.get(a)) - Number(program.exports.get(b)));
  const mutable = program.globals.filter((global) => global.mutable);
  const runtime = writeLibrary({
    types: sections.get(Section.type) as Uint8Array,
    imports: [
      ...mutable.map((_, i) => importedGlobal(`global${i}`, true)),
      ...tags.vector(() => importOf(tagNames.shift() as string, [Kind.tag, tags.byte()], unsigned(tags.unsigned()))),
    ],
    functions: rest.map(functionAt).map(({ type, body }) => ({ type, body: relocate(program, body as Body, 2, call) })),
    own: [],
    table: published,
    description,
    dylink: [],
    data: [],
  });
  return { runtime, interpreter: emitInterpreter(program, exported, live) };
}

/** It imports its memory and holds no data. Every mutable global is exported, as `global0`, `global1` and so on. */
function emitInterpreter(program: Program, exported: readonly string[], live: Set<number>): Uint8Array<ArrayBuffer> {
  const functionAt = (index: number): Func => program.functions[index] as Func;
  const indexOf = (symbol: string): number => program.exports.get(symbol) as number;
  const order = [...live].sort((a, b) => Number(!functionAt(b).body) - Number(!functionAt(a).body) || a - b);
  const positions = new Map(order.map((old, position) => [old, position]));
  const reference = (old: number): number[] => unsigned(positions.get(old) as number);
  const kept = order.map(functionAt);
  const mutable = program.globals.filter((global) => global.mutable);
  const unchanged = (id: number): [number, Bytes] => [id, program.sections.get(id) as Uint8Array];

  const imports = kept.flatMap((func) =>
    func.body ? [] : [importOf(func.name, [Kind.function], unsigned(func.type))],
  );
  const call = (callee: number): Bytes => [Op.call, ...reference(callee)];
  const bodies = kept.flatMap(({ body }) => (body ? [relocate(program, body, 0, call)] : []));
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

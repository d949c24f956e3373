import { hostFunctionNames } from "../sandbox/boundary.ts";
import type { Layout } from "../sandbox/machine/image.ts";
import { guestExports, MAX_SLOTS } from "../sandbox/machine/machine.ts";
import { CARD_TABLE_BYTES } from "../sandbox/machine/memory.ts";
import { CALLBACK_RECORDS_BYTES, defineCallbacks } from "./callbacks.ts";
import { translateErrors } from "./errno.ts";
import { isTrapped } from "./trapped.ts";
import { Kind, Type, unsigned } from "./wasm/binary.ts";
import { emit } from "./wasm/emit.ts";
import { bodyOf, callees, callingLoops, get, i32, Op, returnIf, rewrite } from "./wasm/instructions.ts";
import { type Func, type Global, type Program, parse, type Signature } from "./wasm/parse.ts";

const STACK_BYTES = 2 * 1024 * 1024;
/** C code, such as a regular expression's, does much more work between two polls than Python code does. */
const POLLS_IN_C = 16;
const TICK = "_Py_CheckEmscriptenSignals_Helper";
const TRAMPOLINE = "_PyEM_TrampolineCall_JS";

export interface Linked {
  plain: Uint8Array<ArrayBuffer>;
  /** What a library may link to: the slot of each function, and the address of each variable. */
  symbols: Record<string, number>;
  /** Memory as it is before any code has run. */
  memory: Uint8Array;
  layout: Layout;
}

/**
 * Relinks Pyodide's interpreter against our host. What comes out imports the functions of `boundary.ts` and nothing
 * else, cannot change its tables, counts the work that it does, and has a compact memory layout:
 *
 *     data | card table | arity of each table slot | callbacks' records | stack | heap
 */
export function link(wasm: Uint8Array): Linked {
  const program = parse(wasm);
  const address = (symbol: string): number => (program.globals[program.exports.get(symbol) as number] as Global).value;
  const oldHeap = address("__heap_base");
  const cards = align(address("__stack_low"));
  const arities = cards + CARD_TABLE_BYTES;
  const records = align(arities + MAX_SLOTS);
  const stackLow = align(records + CALLBACK_RECORDS_BYTES);
  const heap = stackLow + STACK_BYTES;

  const memory = new Uint8Array(heap);
  for (const segment of program.data) memory.set(segment.bytes, segment.address);
  const words = new Uint32Array(memory.buffer);
  words[address("Py_EMSCRIPTEN_SIGNAL_HANDLING") / 4] = 1;
  for (let at = words.indexOf(oldHeap); at >= 0; at = words.indexOf(oldHeap)) words[at] = heap;

  const moved = new Map([
    [oldHeap, heap],
    [address("__stack_low"), stackLow],
  ]);
  const layout = { cards, arities, stackLow, stackHigh: heap, tzname: address("tzname") };
  for (const global of program.globals) global.value = moved.get(global.value) ?? global.value;
  replaceTrampoline(program, arities);
  defineSignalCall(program);
  translateErrors(program);
  countWork(program);
  bindImports(program);
  for (const { body } of program.functions) {
    if (!body) continue;
    body.code = rewrite(body.code, (op, operand) => {
      if (op === Op.tableSet) return [Op.unreachable];
      if (op === Op.tableGrow) return [Op.drop, Op.drop, ...i32(-1)];
      return op === Op.const && moved.has(operand) ? i32(moved.get(operand) as number) : undefined;
    });
  }
  defineCallbacks(program, records);

  const symbols = { ...publishSymbols(program), __arities: arities };
  memory.set(
    program.table.map((index) => signatureOf(program, index).params.length),
    arities + 1,
  );
  return { plain: emit(program, guestExports), symbols, memory, layout };
}

/** Gives a slot of the call table to each exported function, and to those of the boundary that C code calls itself. */
function publishSymbols(program: Program): Linked["symbols"] {
  const { exports, kinds, functions, globals, table } = program;
  const symbols: Linked["symbols"] = {};
  const slots = new Map(table.map((index, slot) => [index, slot + 1]));
  const publish = (name: string, index: number): void => {
    if (Object.values(signatureOf(program, index)).flat().includes(Type.externref)) return;
    if (!slots.has(index)) slots.set(index, table.push(index));
    symbols[name] = slots.get(index) as number;
  };
  for (const [index, { name }] of functions.entries()) if (name) publish(name, index);
  for (const [name, index] of exports) {
    if (kinds.get(name) === Kind.function) publish(name, index);
    if (kinds.get(name) === Kind.global && !globals[index]?.mutable) symbols[name] = (globals[index] as Global).value;
  }
  return symbols;
}

const align = (address: number): number => Math.ceil(address / 4096) * 4096;

function signatureOf(program: Program, index: number): Signature {
  return program.types[(program.functions[index] as Func).type] as Signature;
}

const importIndex = (program: Program, name: string): number => program.functions.findIndex((f) => f.name === name);

function callersOf(program: Program, callee: number): number[] {
  return program.functions.flatMap(({ body }, index) => (body && callees(body.code).has(callee) ? [index] : []));
}

/** Sends each of the host's functions to the host, whether it was imported or defined, and makes other imports trap. */
function bindImports({ functions, exports }: Program): void {
  const hosted = new Set(hostFunctionNames());
  functions.forEach(({ name, type }, index) => {
    if (name === undefined || hosted.delete(name)) return;
    if (!isTrapped(name)) throw new Error(`The import ${name} is in neither boundary.ts nor trapped.ts.`);
    functions[index] = { type, body: bodyOf(Op.unreachable) };
  });
  for (const name of hosted) {
    const index = exports.get(name);
    if (index === undefined) throw new Error(`boundary.ts has ${name}, which the interpreter does not use.`);
    functions[index] = { name, type: (functions[index] as Func).type };
  }
}

/**
 * CPython calls C functions with more arguments than they declare, which WebAssembly forbids. Pyodide goes through
 * JavaScript for that. A lookup of the slot's arity does it too.
 */
function replaceTrampoline(program: Program, arities: number): void {
  const cases = [2, 3, 1, 0].map((arity) => {
    const type = program.types.findIndex(
      ({ params, results }) =>
        params.length === arity && results.length === 1 && [...params, ...results].every((t) => t === Type.i32),
    );
    const callSlot = [[1, 2, 3].slice(0, arity).map(get), get(0), Op.callIndirect, unsigned(type), 0];
    return [get(0), Op.load8, 0, unsigned(arities), i32(arity), Op.eq, returnIf(callSlot)];
  });
  for (const index of callersOf(program, importIndex(program, TRAMPOLINE))) {
    const { type } = program.functions[index] as Func;
    program.functions[index] = { type, body: bodyOf(cases, Op.unreachable) };
  }
}

/** libc calls a signal handler through JavaScript too. */
function defineSignalCall(program: Program): void {
  const index = importIndex(program, "__call_sighandler");
  const handler = program.types.findIndex(({ params, results }) => `${params}>${results}` === `${Type.i32}>`);
  const body = bodyOf(get(1), get(0), Op.callIndirect, unsigned(handler), 0);
  program.functions[index] = { type: (program.functions[index] as Func).type, body };
}

/**
 * Wherever CPython polls for signals, it now counts down a new, last global, and calls the host when that reaches
 * zero. The host's answer is the next count. Loops in C that never poll count down another, which the clock ignores.
 */
function countWork({ functions, globals, types }: Program): void {
  const tick = functions.findIndex(({ name }) => name === TICK);
  const isPoll = ({ type, body }: Func): boolean =>
    !types[type]?.results.length && !!body && callees(body.code).has(tick);
  const poll = functions.findIndex(isPoll);
  const watch = functions.push({ name: "watch", type: (functions[tick] as Func).type }) - 1;
  const [turns, fuel] = [0, 1].map(() => globals.push({ mutable: true, value: 1 }) - 1) as [number, number];
  const countdown = (global: number, step: number, host: number): number[] => {
    const [read, write] = [Op.globalGet, Op.globalSet].map((op) => [op, ...unsigned(global)]) as [number[], number[]];
    const atZero = [Op.if, Type.none, Op.call, unsigned(host), write, Op.end];
    return [read, i32(step), Op.sub, write, read, i32(1), Op.lessThan, atZero].flat(2);
  };
  for (const { body } of functions) {
    if (!body) continue;
    const loops = callees(body.code).has(poll) ? undefined : callingLoops(body.code);
    body.code = rewrite(body.code, (op, callee, code, start, end) => {
      if (loops?.has(start)) return [...code.subarray(start, end), ...countdown(turns, 1, watch)];
      if (op !== Op.call) return undefined;
      if (callee === tick) return [...countdown(fuel, POLLS_IN_C, tick), ...i32(0)];
      return callee === poll ? countdown(fuel, 1, tick) : undefined;
    });
  }
}

/** Hand-made libraries, as hostile as a wheel may be. Scripts call them through `ctypes`. */

import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { addBarrier } from "../../src/image/wasm/barrier.ts";
import { relinkLibrary } from "../../src/image/wasm/library.ts";
import { MAX_SLOTS, Machine } from "../../src/sandbox/machine/machine.ts";
import { GuestMemory } from "../../src/sandbox/machine/memory.ts";
import { localSandbox } from "../sandbox/support.ts";
import { sideModule, wheelsOf } from "./side-modules.ts";

const LOAD = (name: string) => `import ctypes\nlib = ctypes.CDLL("/packages/${name}.so")\n`;
const exit = { kind: "exit", code: 0 };

const counter = sideModule(`
  (import "GOT.mem" "PyExc_KeyError" (global $symbol (mut i32)))
  (global $count (mut i32) (i32.const 40))
  (data (global.get $base) "\\07")
  (func $start (global.set $count (i32.add (global.get $count) (i32.const 1))))
  (start $start)
  (func (export "bump") (result i32)
    (global.set $count (i32.add (global.get $count) (i32.const 1)))
    (i32.store8 (global.get $base) (i32.add (i32.load8_u (global.get $base)) (i32.const 1)))
    (i32.add (i32.mul (global.get $count) (i32.const 100)) (i32.load8_u (global.get $base))))
  (func (export "symbol") (result i32) (global.get $symbol) (global.set $symbol (i32.const 0)))
  (func (export "stack") (result i32) (global.get $stack) (global.set $stack (i32.sub (global.get $stack) (i32.const 64))))
  (func (export "scribble") (param $at i32)
    (v128.store offset=505 (local.get $at) (v128.const i32x4 1 2 3 4))
    (v128.store32_lane offset=2046 3 (local.get $at) (v128.const i32x4 1 2 3 4))
    (i64.store offset=50 (i32.add (local.get $at) (i32.const 4095)) (i64.const -1))
    (memory.fill (i32.add (local.get $at) (i32.const 9000)) (i32.const 9) (i32.const 3000)))`);

const wild = sideModule(`
  (import "env" "getpid" (func $getpid (result i32)))
  (import "env" "emscripten_run_script" (func $script (param i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (import "env" "getchar" (func $getchar (result i32)))
  (func (export "swallow") (try (do (drop (call $getchar))) (catch_all)))
  (func (export "spin") (loop (drop (call $getpid)) (br 0)))
  (func (export "nest") (loop (loop) (br 0)))
  (func (export "defy") (loop (try (do (loop (drop (call $getpid)) (br 0))) (catch_all)) (br 0)))
  (func (export "outlive") (loop (try (do (call $exit (i32.const 3))) (catch_all)) (br 0)))
  (func $dive (export "dive") (call $dive) (call $dive))
  (func (export "javascript") (call $script (i32.const 0)))`);

const wheels = wheelsOf({
  "counter.so": counter,
  "wild.so": wild,
  "kept.py": `${LOAD("counter")}lib.bump()`,
  "app/main.so": sideModule(
    `(import "env" "twice" (func $twice (param i32) (result i32)))
     (import "env" "raise_it" (func $raise))
     (import "env" "__cpp_exception" (tag $error (param i32)))
     (import "GOT.func" "twice" (global $address (mut i32)))
     (func (export "offset") (result i32) (i32.const 2))
     (func (export "answer") (result i32) (call $twice (i32.const 20)))
     (func (export "address") (result i32) (global.get $address))
     (func (export "caught") (result i32) (try (result i32) (do (call $raise) (i32.const 0)) (catch $error)))`,
    { needed: ["libmath.so"], searchPath: ["$ORIGIN/../vendor"] },
  ),
  "vendor/libmath.so": sideModule(`
    (import "env" "offset" (func $offset (result i32)))
    (import "env" "__cpp_exception" (tag $error (param i32)))
    (func (export "twice") (param i32) (result i32) (i32.add (i32.shl (local.get 0) (i32.const 1)) (call $offset)))
    (func (export "raise_it") (throw $error (i32.const 77)))`),
  "lonely.so": sideModule("", { needed: ["libgone.so"] }),
  "undefined.so": sideModule('(import "GOT.mem" "no_such_variable" (global (mut i32)))'),
  "huge.so": sideModule("", { size: 2 ** 31 }),
  "text.so": "\x7fELF",
  "table.so": sideModule("(func (table.set 0 (i32.const 1) (table.get 0 (i32.const 2))))"),
});

describe.each([true, false])("with tracking %s", (tracked) => {
  const { sandbox, run } = localSandbox({ tracked, wheels });

  test.each([
    ["in a checkpoint", "import kept\nlib = kept.lib\n", 4309],
    ["loaded by the run", LOAD("counter"), 4208],
  ])("what a library %s keeps in globals, symbols, data and the stack pointer is gone", (_how, start, first) => {
    const source = `${start}print(lib.bump(), lib.bump(), lib.symbol() > 0, lib.symbol(), lib.stack())`;
    const results = [1, 2, 3, 4].map(() => {
      const result = run(source);
      sandbox.tidy();
      return result;
    });
    expect(results[0].stdout).toMatch(new RegExp(`^${first} ${first + 101} True 0 \\d+\n$`));
    for (const result of results) expect(result).toEqual(results[0]);
  });

  test("every byte that a library writes is restored, with vectors too", () => {
    const enter = vi.spyOn(Machine.prototype, "enter");
    const source = (at: number) => `import kept, os\nkept.lib.scribble(id(object()) + 2_000_000 + ${at})\nos._exit(0)`;
    for (const at of [0, 1, 200, 300, 449, 500, 511]) {
      expect(run(source(at)).ending).toEqual(exit);
      const [machine, [build]] = [enter.mock.contexts.at(-1), enter.mock.lastCall];
      expect(machine.at.libraries).toHaveLength(1);
      if (!tracked) expect(build.tracked).toBe(false);
      const { size } = machine.at;
      const pristine = Buffer.from(new GuestMemory(machine.at, machine.snapshot.layout.cards, size).read(0, size));
      expect(pristine.equals(machine.memory.read(0, size))).toBe(true);
    }
    expect(
      enter.mock.calls.some(([build], call) => build.tracked && enter.mock.contexts[call].libraries.length > 0),
    ).toBe(tracked);
    enter.mockRestore();
  });
});

describe("a library", () => {
  const { run } = localSandbox({ wheels });

  test("finds another by its search path, and they share symbols, addresses and exceptions", () => {
    const same =
      'lib.address() == ctypes.cast(ctypes.CDLL("/packages/vendor/libmath.so").twice, ctypes.c_void_p).value';
    expect(run(`${LOAD("app/main")}print(lib.answer(), lib.caught(), ${same})`).stdout).toBe("42 77 True\n");
  });

  test.each(["spin", "nest", "defy"])("that loops for ever in %s is stopped on its own thread", (name) => {
    run(LOAD("wild"));
    expect(run(`${LOAD("wild")}lib.${name}()`, undefined, { timeoutMs: 1000 }).ending).toEqual({ kind: "timeout" });
  });

  test("cannot go on after the host has failed in one of its calls", () => {
    const ask = () => expect.unreachable("no stdin");
    const source = `${LOAD("wild")}import os\nlib.swallow()\nos.write(1, b"went on")`;
    expect(run(source, ask, { stdin: undefined })).toMatchObject({ ending: { kind: "crashed" }, stdout: "" });
  });

  test("cannot catch the end of its run", () => {
    expect(run(`${LOAD("wild")}lib.outlive()`).ending).toEqual({ kind: "exit", code: 3 });
  });

  test("that overflows the stack, or calls what is not there, ends only its own run", () => {
    expect(run(`${LOAD("wild")}lib.dive()`).ending).toEqual({ kind: "crashed", cause: "stack" });
    expect(run(`${LOAD("wild")}lib.javascript()`).ending).toMatchObject({ kind: "crashed", cause: "trap" });
    expect(run("print(1)").stdout).toBe("1\n");
  });

  test.each([
    ["lonely", "it needs libgone.so, which no wheel has"],
    ["undefined", "undefined symbol: no_such_variable"],
    ["huge", "it asks for too much memory"],
    ["text", "It is damaged, or is no WebAssembly module."],
    ["table", "It reads or changes the call table."],
  ])("%s.so is an error that names the file and the cause", (name, cause) => {
    const last = run(`import ${name}`).stderr.trim().split("\n").at(-1);
    expect(last).toContain(`ImportError: /packages/${name}.so: `);
    expect(last).toContain(cause);
  });

  test("outside the wheels is never loaded, even if the script asks the host itself", () => {
    const source = `import ctypes, shutil
from _skillcell import host
shutil.copy("/packages/counter.so", "/tmp/copy.so")
for attempt in (lambda: ctypes.CDLL("/tmp/copy.so"), lambda: host.request("place", "/tmp/copy.so", "0", "0")):
    try: attempt()
    except OSError as error: print(error)`;
    expect(run(source).stdout).toMatch(/only the libraries of its wheels\n.*not permitted\n$/);
  });
});

test.each([
  ["a table of its own", "(table 1 funcref)", "has a table of its own"],
  ["a second table", '(import "env" "more" (table 1 funcref))', 'imports "env.more"'],
  ["an unknown global", '(import "env" "global4" (global (mut i32)))', 'imports "env.global4"'],
  ["an unknown tag", '(import "env" "JSTag" (tag (param externref)))', 'imports "env.JSTag"'],
  ["a tag of another type", '(import "env" "__c_longjmp" (tag (param i64)))', "__c_longjmp of another type"],
  ["a wide global", "(global (mut i64) (i64.const 0))", "no 32-bit integer"],
  ["a passive segment", '(data "x")', "not at __memory_base"],
  ["data at a fixed address", '(data (i32.const 0) "x")', "not at __memory_base"],
  ["a slot of the interpreter's", "(func $f) (elem (i32.const 1) $f)", "not at __table_base"],
  ["table.size", "(func (param externref) (drop (table.size 0)))", "the call table"],
  ["table.copy", "(func (table.copy (i32.const 1) (i32.const 2) (i32.const 1)))", "opcode 0xfc0e"],
  ["data.drop", '(data $d (global.get $base) "x") (func (data.drop $d))', "opcode 0xfc09"],
  ["memory.grow", "(func (drop (memory.grow (i32.const 1))))", "opcode 0x40"],
  ["an atomic store", "(func (i32.atomic.store (i32.const 0) (i32.const 0)))", "opcode 0xfe"],
  ["a tail call", "(func $f (return_call $f))", "opcode 0x12"],
  ["a function as a value", "(func (local funcref))", "type 0x70"],
])("a library with %s is refused", (_what, body, cause) => {
  expect(() => relinkLibrary(sideModule(body))).toThrow(cause);
});

const blocks = "i32.const 1 if end ".repeat(700);
const wide = "i32 ".repeat(1000);
test.each([
  ["locals", `(func (local ${wide.repeat(40)}) ${blocks})`, "too complex"],
  [
    "values on the stack",
    `(func $many (result ${wide}) unreachable) (func ${"call $many ".repeat(40)} ${blocks} unreachable)`,
    "too complex",
  ],
  [
    "imports",
    `(type $t (func (param ${wide}))) ${'(import "env" "f" (func (type $t)))'.repeat(500)}`,
    "grows too much",
  ],
  ["slots", `(func $f) (elem (global.get $slot) ${"$f ".repeat(MAX_SLOTS + 1)})`, "call table can hold"],
])("a library whose %s would cost the host far more than its size is refused", (_what, body, cause) => {
  expect(() => relinkLibrary(sideModule(body))).toThrow(cause);
});

test("a library that the barrier would make many times larger goes without it", () => {
  const relinked = relinkLibrary(sideModule(`(func unreachable ${"memory.fill ".repeat(40_000)})`));
  expect(() => addBarrier(relinked, 4096)).toThrow("grows too much");
});

test("a damaged library is refused, or comes out valid and with no more imports than any other", () => {
  const allowed = "memory table base slot global0 cells watch __cpp_exception __c_longjmp".split(" ");
  const edits = fc.array(fc.tuple(fc.noBias(fc.nat(9999)), fc.noBias(fc.nat(255))), { minLength: 1, maxLength: 3 });
  let accepted = 0;
  const property = fc.property(fc.constantFrom(counter, wild), edits, (original, changes) => {
    const wasm = original.slice();
    for (const [at, byte] of changes) wasm[8 + (at % (wasm.length - 8))] = byte;
    let relinked: Uint8Array;
    try {
      relinked = relinkLibrary(wasm);
    } catch (error) {
      expect(error.message).toMatch(/^(It|The WebAssembly module) /);
      return;
    }
    accepted++;
    for (const module of [relinked, addBarrier(relinked, 4096)].map((bytes) => new WebAssembly.Module(bytes))) {
      expect(WebAssembly.Module.imports(module).filter(({ name }) => !allowed.includes(name))).toEqual([]);
      expect(WebAssembly.Module.exports(module)).toEqual([]);
    }
  });
  fc.assert(property, { seed: 3, numRuns: Number(process.env.FUZZ_RUNS ?? 10_000) });
  expect(accepted).toBeGreaterThan(100);
});

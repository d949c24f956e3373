/** `ctypes` callbacks, and the functions of the C library that are written as such. */

import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { scratchFolder, useRunner, writeTree } from "../support.ts";
import { sideModule } from "./side-modules.ts";
import { wheel } from "./support.ts";

const library = sideModule(`
  (import "env" "strptime" (func $strptime (param i32 i32 i32) (result i32)))
  (type $word (func (param i32) (result i32)))
  (func (export "call") (param $f i32) (result i32) (call_indirect (type $word) (i32.const 20) (local.get $f)))
  (func (export "parse") (param i32 i32 i32) (result i32) (call $strptime (local.get 0) (local.get 1) (local.get 2)))`);
const hooked = `from ctypes import *
lib = CDLL("/packages/caller.so")
Word = CFUNCTYPE(c_int, c_int)
double = Word(lambda number: number * 2)
class Pair(Structure): _fields_ = [("a", c_int), ("b", c_int)]
by_value = CFUNCTYPE(c_int, Pair)(print)
unusual = CFUNCTYPE(c_float, *[c_double, c_float] * 9)(print)`;
const packages = writeTree(scratchFolder(), wheel("hooked", { files: { "caller.so": library, "hooked.py": hooked } }));
const { run } = useRunner({ packages });
const withHooked = (code: string) => run({ code: `from hooked import *\n${code}` });

describe("a callback", () => {
  test("that a package made at its import is called from C, in every run", async () => {
    for (let count = 0; count < 3; count++) {
      const result = await withHooked("print(lib.call(double), lib.call(Word(lambda n: lib.call(double) - 3 * n)))");
      expect(result).toMatchObject({ ok: true, stdout: "40 -20\n", stderr: "", refused: [] });
    }
  });

  test("passes pointers, doubles and long integers", async () => {
    const { stdout } = await withHooked(`numbers = (c_int * 5)(5, -1, 7, 33, 2)
compare = CFUNCTYPE(c_int, POINTER(c_int), POINTER(c_int))(lambda a, b: a[0] - b[0])
CDLL(None).qsort(numbers, 5, 4, compare)
print(list(numbers), CFUNCTYPE(c_double, c_double, c_int)(pow)(1.5, 2), CFUNCTYPE(c_int64, c_int, c_int64, c_int)(min)(1, -2**40, 3))`);
    expect(stdout).toBe("[-1, 2, 5, 7, 33] 2.25 -1099511627776\n");
  });

  test("that raises is reported, and gives zero", async () => {
    const { stdout, stderr } = await withHooked("print(lib.call(Word(lambda n: n / 0)))");
    expect([stdout, stderr]).toEqual(["0\n", expect.stringContaining("ZeroDivisionError")]);
  });

  test("that is freed makes room for another", async () => {
    const { stdout } = await withHooked(
      "print(sum(lib.call(Word(lambda n: n + i)) for i in range(200)), lib.call(double))",
    );
    expect(stdout).toBe("23900 40\n");
  });

  test.for([
    ["with a structure by value", "lib.call(by_value)"],
    ["of a type that the interpreter lacks", "unusual(*range(18))"],
    [
      "that is one too many",
      "held = [Word(abs) for _ in range(99)]\nassert lib.call(held[0]) == 20\nlib.call(held[-1])",
    ],
  ])("%s is refused when it is called", async ([, code]) => {
    const result = await withHooked(`print("made", flush=True)\n${code}`);
    expect(result).toMatchObject({
      stdout: "made\n",
      error: { code: "needs_process" },
      refused: [{ kind: "native_code" }],
    });
  });
});

describe("a call through ctypes", () => {
  test("finds no symbol or library under a name that the host cannot read", async () => {
    const { stdout } = await withHooked(`print(hasattr(lib, "x" * 5000), hasattr(lib, "call"))
try: CDLL("/packages/\\udcff.so")
except OSError: print("no library")`);
    expect(stdout).toBe("False True\nno library\n");
  });

  test.for(["CDLL(None).llabs(5)", "CDLL(None).abs(c_int64(5))", "CDLL(None).atoll(b'5')"])(
    "is refused if its types are not the function's: %s",
    async (code) => {
      expect(await withHooked(code)).toMatchObject({
        error: { code: "needs_process" },
        refused: [{ kind: "native_code" }],
      });
    },
  );
});

const COMPARE = `import ctypes, random, sys, time
native = sys.platform == "linux"
parse = ctypes.CDLL("libc.so.6").strptime if native else ctypes.CDLL("/packages/caller.so").parse
parse.restype = ctypes.c_char_p
patterns = ["%Y-%m-%d", "%F %T", "%d/%m/%y %I:%M %p", "%Y%m%d%H%M%S", "%a, %d %b %Y %R %z", "%A %B %e", "%Y %j", "%c",
    "%D %r", "%C%y-%m", "%H:%M:%S%z", "%Y-%m-%dT%TZ", "%u %w%%%n%Z", "%-d.%m.%Y", "%m"]
draw = random.Random(1)
for _ in range(1500):
    pattern = draw.choice(patterns)
    moment = time.gmtime(draw.randrange(2**31))
    zone = draw.choice(["Z", "+0530", "-08:00", "+01"])
    text = list(time.strftime(pattern.replace("%z", zone).replace("%Z", "CET"), moment))
    if draw.random() < 0.5:
        text[draw.randrange(len(text))] = draw.choice(["", " ", "0", "3", "9", "x", "12"])
    text, fields = "".join(text).encode(), (ctypes.c_int * 16)()
    rest = parse(text, pattern.encode(), fields)
    print(pattern, text, rest is not None and (rest, fields[:8], fields[10 if native else 9]))`;
const native = spawnSync("python3", ["-c", COMPARE], { encoding: "utf8" });

test.skipIf(process.platform !== "linux" || native.status !== 0)("a library's strptime is glibc's", async () => {
  const { stdout, stderr } = await run({ code: COMPARE });
  expect(stderr).toBe("");
  expect(stdout.split("\n")).toEqual(native.stdout.split("\n"));
});

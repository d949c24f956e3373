import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { E, fail } from "../../src/contract/errno.ts";
import { memorySource } from "../../src/files/source.ts";
import { Prelude } from "../../src/sandbox/engine/prelude.ts";
import { Reads } from "../../src/sandbox/engine/reads.ts";
import { InputTree } from "../../src/sandbox/kernel/fs/inputs.ts";
import { wheelsOf } from "../packages/side-modules.ts";
import { useRunner } from "../support.ts";
import { localSandbox } from "./support.ts";

const { run } = localSandbox({ tracked: true });
const untracked = localSandbox();
const onDisk = useRunner();
const attempts = vi.spyOn(Prelude.prototype, "run");

const IMPORTS = "import atexit, copy, datetime, io, os, random, secrets, signal, subprocess, sys, time, uuid\n";
const WORK = "for number in range(20_000): pass\n";
/** The run's own clock does not count what its prelude did. */
const WAS_AHEAD = "print(__import__('time').process_time() < 0.0005)\n";
/** With such a variable a run goes without the prelude. */
const IN_PLACE = { LC_UNUSED: "1" };

function request(n: number) {
  const [files, tmpFiles] = [new InputTree(), new InputTree()];
  for (const tree of [files, tmpFiles]) tree.set(`in${n}`, Buffer.from(`${n}`));
  const now = `202${n}-01-01T00:00:00.000Z`;
  return { argv: [`arg${n}`], stdin: Buffer.from(`${n}`), seed: n, entropy: `${n}`, now, files, tmpFiles };
}

test("the top of a script and of its siblings runs ahead, up to the statement that wants the request", () => {
  expect(run(WORK + WAS_AHEAD).stdout).toBe("True\n");
  expect(run(WORK + WAS_AHEAD, undefined, { env: { OTHER: "1" } }).stdout).toBe("True\n");
  expect(run(WORK + WAS_AHEAD, undefined, { env: IN_PLACE }).stdout).toBe("False\n");
  expect(run(`import helper\n${WAS_AHEAD}`, undefined, { beside: { "helper.py": WORK } }).stdout).toBe("True\n");
  expect(run(`${IMPORTS}${WORK}day = time.time()\n${WAS_AHEAD}`).stdout).toBe("True\n");
  expect(run(`${IMPORTS}day = time.time()\n${WORK}${WAS_AHEAD}`).stdout).toBe("False\n");
});

test("long work is left to the run", () => {
  expect(run(`for number in range(600_000): pass\n${WAS_AHEAD}`).stdout).toBe("False\n");
  const stuck = run("import helper", undefined, {
    beside: { "helper.py": "print('began')\nwhile True: pass" },
    timeoutMs: 1500,
  });
  expect(stuck).toMatchObject({ ending: { kind: "timeout" }, stdout: "began\n" });
});

test("a prelude is not made again for runs that cannot use it", () => {
  const script = `import os\n${WORK}value = os.environ.get("N")\nprint(value)`;
  attempts.mockClear();
  expect(untracked.run(script, undefined, { env: { TZ: "UTC" } }).stdout).toBe("None\n");
  expect(attempts).toHaveBeenCalledTimes(0);
  for (const N of "abc") expect(untracked.run(script, undefined, { env: { N } }).stdout).toBe(`${N}\n`);
  expect(attempts).toHaveBeenCalledTimes(1);
});

test("a large file is left to the run", () => {
  const script = `import io\nfirst = io.FileIO("/skills/local/data").read(1)\n${WORK}${WAS_AHEAD}`;
  expect(run(script, undefined, { beside: { data: "x".repeat(4 << 20) } }).stdout).toBe("True\n");
  expect(run(script, undefined, { beside: { data: "x".repeat(5 << 20) } }).stdout).toBe("False\n");
});

test("a wheel is imported on its layer, with or without a prelude before it", () => {
  const wheels = wheelsOf({ "tuned.py": "import os\nvalue = os.path.exists('/skills'), os.environ.get('MODE')" });
  const local = localSandbox({ wheels, tracked: true });
  const show = "print(tuned.value, id([]))";
  attempts.mockClear();
  expect(local.run(`import tuned\n${show}`).stdout).toContain("(False, None)");
  expect(attempts).toHaveBeenCalledTimes(0);
  for (const script of [`import tuned\n${show}`, `${WORK}import tuned\n${show}`]) {
    for (const [env, value] of [
      [{}, "(False, None)"],
      [IN_PLACE, "(False, None)"],
      [{ MODE: "on" }, "(True, 'on')"],
    ]) {
      const cold = localSandbox({ wheels }).run(script, undefined, { env });
      expect(cold.stdout).toContain(value);
      for (const _ of [1, 2]) expect(local.run(script, undefined, { env })).toEqual(cold);
    }
  }
});

test("a prelude is sealed with its run, and serves no other", () => {
  const script = "import sys\nsys.path.append('/dev')\nfound = sys.path_hooks[0].__module__\nprint(found)";
  for (const sealed of [false, true, false, true]) {
    expect(run(script, undefined, { sealed }).stdout.includes("sealing")).toBe(sealed);
  }
});

test("two skills of one name each have their own", () => {
  for (const value of "1122121") {
    const beside = { "helper.py": `value = ${value}` };
    expect(run("from helper import value\nprint(value)", undefined, { beside }).stdout).toBe(`${value}\n`);
  }
});

test("reads weigh the same when repeated, and never hold after a failure or two answers", () => {
  const files = new Map([["a", Buffer.from("1")]]);
  const mounts = { at: memorySource(files) };
  const reads = new Reads();
  const read = () => reads.noting(mounts, expect.unreachable).at.read("a");
  read();
  const { bytes } = reads;
  read();
  expect([reads.bytes, reads.holdFor(mounts)]).toEqual([bytes, true]);
  for (const text of "21") {
    files.set("a", Buffer.from(text));
    read();
    expect(reads.holdFor(mounts)).toBe(false);
  }

  const failed = new Reads();
  const unreadable = { at: { ...mounts.at, version: () => fail(E.ACCES) } };
  expect(() => failed.noting(unreadable, expect.unreachable).at.size("a")).toThrow();
  expect(failed.holdFor(mounts)).toBe(false);
});

/** Each is a sibling's source, and what the script then prints. */
const wanting = [
  ["x = sys.argv[1:]"],
  ["x = len(sys.orig_argv)"],
  ["x = sys.orig_argv[0]"],
  ["x = isinstance(sys.argv, list)"],
  ["try: x = sys.argv.index('arg1')\nexcept Exception: x = 0"],
  ["x = vars(sys).get('argv')"],
  ["from sys import *", "argv"],
  ["def f(words=sys.argv): return words", "f()"],
  ["sys.argv = ['mine']", "sys.argv"],
  ["try: x = sys.argv[1]\nexcept BaseException: x = 0"],
  ["x = os.environ.get('N')"],
  ["x = 'N' in os.environ"],
  ["x = len(os.environ) > 0 and sorted(os.environ.items())[2:5]"],
  ["x = os.environb.get(b'N')"],
  ["import posix; x = posix.environ.get(b'N')"],
  ["x = copy.copy(os.environ)", "x.get('N')"],
  ["kept, os.environ = os.environ, {}", "os.environ, kept.get('N')"],
  ["os.environ['N'] = 'mine'", "os.environ['N']"],
  ["os.environ.setdefault('N', 'mine')", "os.environ['N']"],
  ["os.environ['TZ'] = 'Asia/Tokyo'; time.tzset()", "time.localtime(0)"],
  ["x = random.random()"],
  ["random.seed(0)", "random.random()"],
  ["x = random.Random().random()"],
  ["x = random.getstate()[1][:3]"],
  ["del sys.modules['random']", "random.random()"],
  ["random.getstate = lambda: 'mine'", "random.getstate()"],
  ["x = secrets.token_hex(), uuid.uuid4()"],
  ["x = open('/dev/urandom', 'rb', 0).read(4)"],
  ["x = datetime.date.today()"],
  ["time.sleep(86_400)", "datetime.date.today()"],
  ["time.time_ns = iter(range(9)).__next__", "time.time_ns()"],
  ["signal.alarm(9)", "signal.alarm(0) > 0"],
  ["x = sys.stdin.read()"],
  ["x = os.listdir(), os.listdir('/tmp')"],
  ["x = os.path.exists('in1')"],
  ["x = os.path.exists('/tmp/in2')"],
  ["x = os.stat(__file__)", "os.path.samestat(x, os.stat(__file__))"],
  ["x = os.stat(__file__).st_ino", "x == os.stat(__file__).st_ino"],
  ["os.mkdir('made')", "os.listdir()"],
  ["os.chdir('/tmp')", "os.getcwd()"],
  ["os.umask(0o77)", "os.umask(0)"],
  ["os.dup2(2, 1)", "'to stderr'"],
  ["os.set_blocking(0, False)", "os.get_blocking(0)"],
  ["os.close(0); os.open(__file__, os.O_RDONLY)", "os.read(0, 6)"],
  ["file = open(__file__)", "file.read(6)"],
  ["try: x = subprocess.check_output([sys.executable, '-c', 'print(1)'])\nexcept Exception: x = 0"],
  ["print('buffered'); print('at once', file=sys.stderr); x = 1"],
  ["atexit.register(print, 'last'); x = 1"],
  ["class Mortal:\n def __del__(self): print('gone')\nx = bool(kept := Mortal())"],
  [
    "import gc, weakref\nclass A: pass\na = A(); a.a = a; r = weakref.ref(a)",
    "(vars(helper).pop('a'), gc.collect(), 0)[2]",
  ],
  ["import traceback\nx = [frame.name for frame in traceback.extract_stack()]"],
  ["x = sys._getframe(1)\nwhile x.f_back: x = x.f_back", "x is sys._getframe(1)"],
  ["x = []; sys.settrace(lambda frame, *_: x.append(frame.f_code.co_name))", "x"],
  ["x = []; sys.setprofile(lambda frame, *_: x.append(frame.f_code.co_name))", "x[:]"],
  ["x = []; sys.addaudithook(lambda event, _: x.append(event))", "x"],
  [
    "x = []; m = sys.monitoring; m.use_tool_id(1, 'x')\nm.register_callback(1, 1, lambda code, _: x.append(code.co_name)); m.set_events(1, 1)",
    "x",
  ],
  ["sys.exit(3)"],
  ["raise ValueError('at import')"],
  ["x = len(bytes(40 << 20))"],
];

test.each(wanting)("after %j, each run has what it would have had without a prelude", (source, shown = "x") => {
  const script = `${IMPORTS}import helper\nprint(eval(${JSON.stringify(shown)}, vars(helper) | {"helper": helper}))`;
  const beside = { "helper.py": IMPORTS + source };
  for (const [n, env] of [[1], [2], [1, { N: "set" }], [2]]) {
    const expected = run(script, undefined, { ...request(n), beside, env: { ...env, ...IN_PLACE } });
    if (!/exit|raise/.test(source)) expect(expected.ending, expected.stderr).toEqual({ kind: "exit", code: 0 });
    const seen = run(script, undefined, { ...request(n), beside, env: env ?? {} });
    if (!source.includes("os.environ.items")) expect(seen).toEqual(expected);
    else expect(seen.stdout.includes("'N'")).toBe(Boolean(env));
  }
});

const statements = [
  "'A docstring.'",
  "a += 1",
  "b: int = a",
  "a, b = b + 1, a",
  "log.append([lambda: i for i in range(a % 3)].__len__())",
  "while a % 4: a += 1; log.append(a)",
  "while True:\n a += 1\n log.append(a)\n if a % 3 == 0: break",
  "for i in range(3):\n if i == a % 3: break\nelse: log.append('else')",
  "if a % 2:\n log.append('odd')\n b += 1\nelse: log.append('even')",
  "try:\n log.append(1)\n 1 // (a % 2)\n log.append(time.time() > 0)\nexcept ZeroDivisionError: log.append('zero')",
  "try:\n b += 1\n a += len(os.listdir())\n 1 // 0\nexcept ZeroDivisionError: log.append('late')\nfinally: a += 2",
  "with io.StringIO('x') as file: log.append(file.read())",
  "match a % 3:\n case 0: log.append('none')\n case other: log.append(other)",
  "class C:\n value = a\nlog.append(C.value)",
  "def f(): return a\nlog.append(f())",
  "log.append(a > 2 and b or [*range(a % 5)])",
  `log.append(len([${Array.from({ length: 300 }, (_, n) => `a + ${n}.5`)}]))`,
  "a += len(os.listdir('/tmp')[0])",
  "log.append(sys._getframe().f_back)",
  "assert a % 7, 'seven'",
];

test("wherever a script is cut, it does the same, whatever was cached", () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...statements), { maxLength: 7 }), (body) => {
      const script = `${IMPORTS}a = b = 1; log = []\n${body.join("\n")}\nprint(a, b, log, sys.modules[__name__].__annotations__)`;
      const expected = run(script, undefined, { ...request(1), env: IN_PLACE });
      expect(expected.stdout + expected.stderr).toMatch(/^\d|seven/);
      for (const each of [run, run, untracked.run]) expect(each(script, undefined, request(1))).toEqual(expected);
    }),
    { seed: 18, numRuns: 60 },
  );
});

test.each(["random", "json"])("a sibling may be named %s, whatever the seed", (name) => {
  const script = `import ${name}, random\nprint(${name}.mine, getattr(random, "random", str)())`;
  const beside = { [`${name}.py`]: "mine = True" };
  for (const seed of [1, 2]) {
    const expected = run(script, undefined, { beside, seed, env: IN_PLACE });
    expect(expected.stdout).toMatch(/^True/);
    expect(run(script, undefined, { beside, seed })).toEqual(expected);
  }
});

test("a script that begins with a loop goes round it", () => {
  const script = "while True:\n n = globals().get('n', 0) + 1\n m = n\n print(m)\n if n == 2: break";
  expect(run(script).stdout).toBe("1\n2\n");
});

test("addresses and times are the same from a kept prelude as from a new one", () => {
  const script = `${IMPORTS}import helper\nprint(id(helper.Pair(1, 2)), time.time_ns(), random.random())`;
  const beside = { "helper.py": "import collections\nPair = collections.namedtuple('Pair', 'a b')" };
  const first = localSandbox().run(script, undefined, { beside });
  expect(first.ending).toEqual({ kind: "exit", code: 0 });
  for (const _ of [1, 2, 3]) expect(run(script, undefined, { beside })).toEqual(first);
});

test("a prelude that runs out of time is made whole for the next run", () => {
  const script = `${WORK}print(id([]), __import__("time").time_ns())`;
  expect(run(script, undefined, { timeoutMs: -1 }).ending).toEqual({ kind: "timeout" });
  expect(attempts.mock.results.at(-1)?.type).toBe("throw");
  expect(run(script)).toEqual(untracked.run(script));
});

test("a change to anything that a prelude read is seen by the next run", async () => {
  const script = onDisk.add({
    "scripts/main.py": `import os, pathlib, helper
home = pathlib.Path(__file__).parent.parent
try: from optional import value
except ImportError: value = None
seen = [helper.value, value, (home / "data").read_text(), os.path.getsize(home / "sized"), os.listdir(home / "more")]
print(seen)`,
    "scripts/helper.py": "value = 1",
    data: "a",
    sized: "a",
    "more/a": "",
  });
  const at = (path: string) => join(onDisk.root, script.skill, path);
  const changes = [
    [() => {}, "[1, None, 'a', 1, ['a']]"],
    [() => writeFileSync(at("scripts/helper.py"), "value = 2"), "[2, None, 'a', 1, ['a']]"],
    [() => writeFileSync(at("scripts/optional.py"), "value = 3"), "[2, 3, 'a', 1, ['a']]"],
    [() => writeFileSync(at("data"), "b"), "[2, 3, 'b', 1, ['a']]"],
    [() => writeFileSync(at("sized"), "bb"), "[2, 3, 'b', 2, ['a']]"],
    [() => mkdirSync(at("more/b")), "[2, 3, 'b', 2, ['a', 'b']]"],
    [() => rmSync(at("scripts/optional.py")), "[2, None, 'b', 2, ['a', 'b']]"],
  ];
  for (const [change, expected] of changes) {
    change();
    for (let round = 0; round < 6; round++) expect((await onDisk.run(script)).stdout).toBe(`${expected}\n`);
  }
});

test.each(["json", "tomllib"])("a module on PYTHONPATH hides %s, as it does natively", async (name) => {
  const files = { [`lib/${name}.py`]: "mine = True" };
  const script = onDisk.add(`import ${name}\nprint(hasattr(${name}, "mine"))`);
  expect((await onDisk.run({ ...script, files })).stdout).toBe("False\n");
  expect((await onDisk.run({ ...script, files, env: { PYTHONPATH: "lib" } })).stdout).toBe("True\n");
});

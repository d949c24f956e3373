import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { E, fail } from "../../src/contract/errno.ts";
import { memorySource } from "../../src/files/source.ts";
import { defaultLimits } from "../../src/index.ts";
import { Reads } from "../../src/sandbox/engine/reads.ts";
import { InputTree } from "../../src/sandbox/kernel/fs/inputs.ts";
import { wheelsOf } from "../packages/side-modules.ts";
import { useRunner } from "../support.ts";
import { IMPORTS, localSandbox, request } from "./support.ts";

const { run } = localSandbox({ tracked: true });
const untracked = localSandbox();
const onDisk = useRunner();
const inPlace = localSandbox({ caching: false });

const WORK = "for number in range(20_000): pass\n";
/** The run's own clock does not count what was done ahead of it. */
const WAS_AHEAD = "print(__import__('time').process_time() < 0.0005)\n";

const withHelper = (script: string, helper: string, request = {}) =>
  run(script + WAS_AHEAD, undefined, { ...request, beside: { "helper.py": helper, ...request.beside } }).stdout;

test("a script's leading imports run ahead, siblings included, and nothing else does", () => {
  expect(withHelper("'A docstring.'\nimport json, helper\n", WORK)).toBe("True\n");
  expect(withHelper("import helper\n", WORK, { env: { OTHER: "1" }, timeZone: "Asia/Tokyo" })).toBe("True\n");
  expect(
    withHelper("import helper\nimport timed\n", WORK, { beside: { "timed.py": "import time\ntime.time()" } }),
  ).toBe("True\n");
  expect(withHelper("import helper\n", `import time\ntime.time()\n${WORK}`)).toBe("False\n");
  expect(withHelper("x = 1\nimport helper\n", WORK)).toBe("False\n");
  expect(withHelper(WORK, "")).toBe("False\n");
});

test("only a run that differs in what an import looked at goes without the checkpoint", () => {
  const helper = `import os, time\nseen = os.environ.get("N"), os.path.exists("in1"), time.localtime(0).tm_hour\n${WORK}`;
  const show = (given) => withHelper("from helper import seen\nprint(*seen)\n", helper, given);
  expect(show({})).toBe("None False 0\nTrue\n");
  expect(show({ env: { N: "1" } })).toBe("1 False 0\nFalse\n");
  expect(show(request(1))).toBe("None True 0\nFalse\n");
  expect(show({ timeZone: "Asia/Tokyo" })).toBe("None False 9\nFalse\n");
  expect(show(request(2))).toBe("None False 0\nTrue\n");
});

test("an import that looks above the current folder sees the run's own", () => {
  const files = new InputTree();
  for (const path of ["sub/x", "config"]) files.set(path, Buffer.from(""));
  const helper = "import os\nfound = os.path.exists('../config')";
  const show = (given) => withHelper("import helper\nprint(helper.found)\n", helper, given);
  expect(show({ files })).toMatch(/^False/);
  expect(show({ files, cwd: "/work/sub" })).toMatch(/^True/);
});

test.for([
  "import sys\nwrite = sys.stdout.buffer.write",
  "import codecs, sys\nsys.stdout = codecs.getwriter('utf-8')(sys.stdout.buffer)\nwrite = sys.stdout.stream.write",
])("an import that takes the output's buffer gets the one of PYTHONUNBUFFERED: %j", (helper) => {
  const request = { env: { PYTHONUNBUFFERED: "1" }, beside: { "helper.py": helper } };
  expect(run("import helper\nhelper.write(b'1')\nprint(2)", undefined, request).stdout).toBe("12\n");
});

test("imports run ahead under PYTHONUNBUFFERED too, but for a package that keeps a buffer", () => {
  const env = { PYTHONUNBUFFERED: "1" };
  expect(withHelper("import helper\n", WORK, { env })).toBe("True\n");
  const wheels = wheelsOf({ "slow.py": WORK, "keeps.py": "import sys\nwrite = sys.stdout.buffer.write" });
  const local = localSandbox({ wheels });
  expect(local.run(`import slow\n${WAS_AHEAD}`, undefined, { env }).stdout).toBe("True\n");
  expect(local.run("import keeps\nkeeps.write(b'1')\nprint(2)", undefined, { env }).stdout).toBe("12\n");
});

test.each(["helper.py", "helper/__init__.py"])("the __getattr__ of %s is called as often as with no cache", (path) => {
  const helper = `asked = []
def __getattr__(name):
    asked.append(name)
    if name != "X": raise AttributeError(name)`;
  for (const names of ["X, asked", "asked", "*"]) {
    const [script, beside] = [`from helper import ${names}\nprint(asked)`, { [path]: helper }];
    expect(run(script, undefined, { beside })).toEqual(inPlace.run(script, undefined, { beside }));
  }
});

test("the checkpoints of one run's packages do not add up to many times its memory", () => {
  const names = Array.from({ length: 12 }, (_, index) => `filler${index}`);
  const fill = (value) => `import block\nfor at in range(0, len(block.data), 256): block.data[at] = ${value}`;
  const wheels = wheelsOf({
    "block.py": "data = bytearray(20 << 20)",
    ...Object.fromEntries(names.map((name, index) => [`${name}.py`, fill(index + 1)])),
  });
  let kept = 0;
  const store = { get() {}, put: (_, bytes) => (kept += bytes.length) };
  const limits = { ...defaultLimits, memoryBytes: 96 << 20 };
  const script = `import block, ${names}\nprint(block.data[0])`;
  expect(localSandbox({ wheels, store, limits }).run(script, undefined, { timeoutMs: 60_000 }).stdout).toBe("12\n");
  expect(kept).toBeLessThan(2 * limits.memoryBytes);
});

test("long work is left to the run", () => {
  const stuck = run("import helper", undefined, {
    beside: { "helper.py": "print('began')\nwhile True: pass" },
    timeoutMs: 8000,
  });
  expect(stuck).toMatchObject({ ending: { kind: "timeout" }, stdout: "began\n" });
});

test("a large file is left to the run", () => {
  const helper = `import io\nfirst = io.FileIO("/skills/local/data").read(1)\n${WORK}`;
  expect(withHelper("import helper\n", helper, { beside: { data: "x".repeat(4 << 20) } })).toBe("True\n");
  expect(withHelper("import helper\n", helper, { beside: { data: "x".repeat(5 << 20) } })).toBe("False\n");
});

test("a sibling's wheel is imported on the wheel's own checkpoint, and cold runs are as warm ones", () => {
  const wheels = wheelsOf({ "tuned.py": "import os\nvalue = os.path.exists('/skills'), os.environ.get('MODE')" });
  const local = localSandbox({ wheels, tracked: true });
  const [script, beside] = ["from helper import tuned\nprint(tuned.value, id([]))", { "helper.py": "import tuned" }];
  for (const [env, value] of [
    [{}, "(False, None)"],
    [{ MODE: "on" }, "(True, 'on')"],
  ]) {
    const cold = localSandbox({ wheels }).run(script, undefined, { env, beside });
    expect(cold.stdout).toContain(value);
    for (const _ of [1, 2]) expect(local.run(script, undefined, { env, beside })).toEqual(cold);
  }
});

test("a script that is loaded sealed serves no other run", () => {
  const script = "import sys\nprint(sys.path_hooks[0].__module__)";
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
  expect([reads.bytes, reads.hold(mounts)]).toEqual([bytes, true]);
  for (const text of "21") {
    files.set("a", Buffer.from(text));
    read();
    expect(reads.hold(mounts)).toBe(false);
  }

  const failed = new Reads();
  const unreadable = { at: { ...mounts.at, version: () => fail(E.ACCES) } };
  expect(() => failed.noting(unreadable, expect.unreachable).at.size("a")).toThrow();
  expect(failed.hold(mounts)).toBe(false);
});

test("addresses and times are the same from a kept checkpoint as from a new one", () => {
  const script = `${IMPORTS}import helper\nprint(id(helper.Pair(1, 2)), time.time_ns(), random.random())`;
  const beside = { "helper.py": "import collections\nPair = collections.namedtuple('Pair', 'a b')" };
  const first = localSandbox().run(script, undefined, { beside });
  expect(first.ending).toEqual({ kind: "exit", code: 0 });
  for (const _ of [1, 2, 3]) expect(run(script, undefined, { beside })).toEqual(first);
});

test("a checkpoint whose making runs out of time is made whole for the next run", () => {
  const [script, beside] = ["import helper, time\nprint(id([]), time.time_ns())", { "helper.py": WORK }];
  expect(run(script, undefined, { beside, timeoutMs: -1 }).ending).toEqual({ kind: "timeout" });
  expect(run(script, undefined, { beside })).toEqual(untracked.run(script, undefined, { beside }));
});

test("a change to anything that an import read is seen by the next run", async () => {
  const script = onDisk.add({
    "scripts/main.py": "from reader import seen\nprint(seen)",
    "scripts/reader.py": `import os, pathlib, helper
home = pathlib.Path(__file__).parent.parent
try: from optional import value
except ImportError: value = None
seen = [helper.value, value, (home / "data").read_text(), os.path.getsize(home / "sized"), os.listdir(home / "more")]`,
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

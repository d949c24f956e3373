import { readFileSync, rmSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { createRunner, RebuildError, type RunEvent, type RunnerOptions, type State } from "../../src/index.ts";
import { wheel } from "../packages/support.ts";
import { scratchFolder, text, useRunner, writeTree } from "../support.ts";
import { cells, ofOtherRuntime } from "./support.ts";

const { run } = useRunner();
const scratch = scratchFolder();
let folders = 0;
const wheels = (files: object) => writeTree(`${scratch}/${++folders}`, files as never);
const saved = (result: { state?: State }) => (result.state as State).save();

async function start(options: RunnerOptions = {}) {
  const runner = await createRunner({ skillDirs: [], workers: 1, ...options });
  onTestFinished(() => runner.close());
  return runner;
}

test("a saved state goes on in another runner, with its memory as it was", async () => {
  const first = await cells(run, [
    { cell: "import email.parser, sqlite3\nlines = open('in')\nfirst = next(lines)", files: { in: "a\nb\n" } },
    "db = sqlite3.connect(':memory:')\ncount = (n for n in range(5))\nnext(count)\nopen('/tmp/t', 'w').write('t')",
  ]);
  const other = await start();
  const state = await other.loadState(await saved(first));
  expect([state.rebuilt, state.listFiles(), text(state.readFile("/tmp/t"))]).toEqual([false, ["in"], "t"]);
  const cell = "next(lines), next(count), db.execute('select 1').fetchall(), object()";
  const here = await run({ state: first.state, cell });
  expect(here.value).toMatch(/^\('b\\n', 1, \[\(1,\)\], <object/);
  expect((await other.run({ state, cell, ...here.replay })).value).toBe(here.value);
});

test("any worker can continue a state", async () => {
  const runner = await start({ workers: 3 });
  let states = [(await runner.run({ cell: "import email.parser\nseen = []" })).state];
  for (const round of [0, 1, 2]) {
    const forks = states.flatMap((state) => [0, 1].map((n) => runner.run({ state, cell: `seen.append(${n})` })));
    states = (await Promise.all(forks)).map(({ state }) => state);
    expect(states).toHaveLength(2 ** (round + 1));
  }
  const seen = await Promise.all(states.map((state) => runner.run({ state, cell: "int(''.join(map(str, seen)), 2)" })));
  expect(seen.map(({ value }) => Number(value))).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
  expect(states.filter((state) => state?.rebuilt)).toEqual([]);
});

test("a wheel that is added between cells can be imported, with no rebuild", async () => {
  const packages = wheels(wheel("old"));
  const runner = await start({ packages });
  const failed = await runner.run({ cell: "import old\nx = 1\nimport new" });
  expect(failed.missingModules).toEqual(["new"]);
  writeTree(packages, wheel("new", { version: "2.0" }));
  await expect.poll(() => runner.packages()).toHaveLength(2);
  const result = await runner.run({ state: failed.state, cell: "import new\nx, old.version, new.version" });
  expect([result.value, result.missingModules, failed.state?.rebuilt]).toEqual(["(1, '1.0', '2.0')", [], false]);
  expect((await runner.loadState(await saved(result))).rebuilt).toBe(false);
});

test("with other wheels, the history is run again from its journals, and each cell is logged", async () => {
  const ask = vi.fn(() => 41);
  const granted = { policy: { version: 1, code: { functions: ["ask"] } }, functions: { ask } } as const;
  const before = await start({ ...granted, packages: wheels(wheel("lib")) });
  async function* stdin() {
    yield new TextEncoder().encode("typed\n");
  }
  const last = await cells(before.run, [
    { cell: "import lib, os, random\nfrom skillcell import host\nn = host.ask()\nobject()", files: { in: "1" } },
    { cell: "word, luck = input() + os.environ['K'], random.random()\nprint(luck)", stdin: stdin(), env: { K: "!" } },
    { cell: "n += int(open('in').read())\nopen('out', 'w').write(str(n))\n1 / 0", files: { in: "2" } },
  ]);
  const events: RunEvent[] = [];
  const packages = wheels(wheel("lib", { version: "2.0" }));
  const after = await start({ ...granted, packages, onRun: (event) => events.push(event) });
  const state = await after.loadState(await saved(last), { caller: "me" });
  expect([state.rebuilt, ask.mock.calls.length, text(state.readFile("out"))]).toEqual([true, 1, "43"]);
  expect(events).toMatchObject(Array(3).fill({ rebuild: true, replayed: true, caller: "me" }));
  const luck = (await before.run({ state: last.state, cell: "luck" })).value;
  expect((await after.run({ state, cell: "n, word, luck, lib.version" })).value).toBe(`(43, 'typed!', ${luck}, '2.0')`);
});

test("a state whose wheel is replaced is rebuilt by the next cell", async () => {
  const packages = wheels(wheel("lib"));
  const runner = await start({ packages });
  const { state } = await runner.run({ cell: "import lib\nx = 1" });
  rmSync(`${packages}/lib-1.0-py3-none-any.whl`);
  writeTree(packages, wheel("lib", { version: "2.0" }));
  await expect.poll(() => runner.packages()).toEqual([{ name: "lib", version: "2.0" }]);
  expect([(await runner.run({ state, cell: "x, lib.version" })).value, state?.rebuilt]).toEqual(["(1, '2.0')", true]);
});

test.each([
  ["print(lib.version)", "gave other output"],
  ["lib.version", "had another value"],
  ["open('v', 'w').write(lib.version);", "wrote other files"],
  ["assert lib.version == '1.0'", "ended in another way"],
])("a rebuild in which %s differs names the cell, and loses neither code nor files", async (cell, how) => {
  const before = await start({ packages: wheels(wheel("lib")) });
  const bytes = await saved(await cells(before.run, [{ cell: "import lib", files: { f: "kept" } }, cell, "1"]));
  const after = await start({ packages: wheels(wheel("lib", { version: "2.0" })) });
  const error = await after.loadState(bytes).catch((error) => error);
  expect(error).toBeInstanceOf(RebuildError);
  expect(error).toMatchObject({ message: expect.stringContaining(`cell 2 ${how}`), cell: 2 });
  expect([error.cells, text(error.files.f)]).toEqual([["import lib", cell, "1"], "kept"]);
});

test("a state brings no grant, to its next cell or to its rebuild", async () => {
  const ask = vi.fn(() => 1);
  const before = await start({ policy: { version: 1, code: { functions: ["ask"] } }, functions: { ask } });
  const bytes = await saved(await before.run({ cell: "from skillcell import host\nhost.ask()" }));
  const after = await start({ functions: { ask } });
  const result = await after.run({ state: await after.loadState(bytes), cell: "host.ask()" });
  expect([result.denied, ask.mock.calls.length]).toEqual([["function"], 1]);
  await expect(after.loadState(ofOtherRuntime(bytes))).rejects.toThrow("cell 1 ended in another way");
  await expect((await start({ policy: { version: 1, code: false } })).loadState(bytes)).rejects.toThrow(/policy/);
});

test("a rebuild has one deadline, and takes a signal", async () => {
  const bytes = ofOtherRuntime(await saved(await cells(run, Array(8).fill("sum(n for n in range(1_000_000))"))));
  const runner = await start();
  await expect(runner.loadState(bytes, { timeoutMs: 100 })).rejects.toThrow("its rebuild took more than 100 ms");
  await expect(runner.loadState(bytes, { signal: AbortSignal.timeout(50) })).rejects.toThrow(/aborted/);
});

test("past the limit on history, a state is saved only for its own runtime", async () => {
  const runner = await start({ limits: { historyBytes: 10_000 } });
  const { state } = await cells(runner.run, [{ cell: "x = 1", files: { big: "x".repeat(20_000) } }, "x += 1"]);
  await expect(state?.save()).rejects.toThrow("save({ portable: false })");
  const bytes = await (state as State).save({ portable: false });
  expect((await runner.run({ state: await runner.loadState(bytes), cell: "x" })).value).toBe("2");
  const error = await runner.loadState(ofOtherRuntime(bytes)).catch((error) => error);
  expect([error.message, error.files.big.length]).toEqual([expect.stringContaining("it has no history"), 20_000]);
});

test("the fixture of version 1, which another runtime saved, still opens", async () => {
  const bytes = readFileSync(`${import.meta.dirname}/../stored/fixtures/state-1.bin`);
  const runner = await start({ policy: { version: 1, code: { functions: ["price"] } } });
  const state = await runner.loadState(bytes);
  expect(state.listFiles()).toEqual(["data/in.csv", "log.txt"]);
  const cell = "log.write('!'); log.flush()\ntotal, next(rows), word, os.readlink('latest'), open('log.txt').read()";
  expect((await runner.run({ state, cell })).value).toBe("(21, ['b', '4'], 'typed', 'log.txt', 'total 21!')");
});

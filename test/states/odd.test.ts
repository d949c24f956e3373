/** What few cells do, and a state must keep all the same. */

import { expect, onTestFinished, test } from "vitest";
import { createRunner, type RunnerOptions, type State } from "../../src/index.ts";
import { OUTSIDE, type Outside } from "../../src/states/outside.ts";
import { wheel } from "../packages/support.ts";
import { scratchFolder, text, useRunner, writeTree } from "../support.ts";
import { cells, ofOtherRuntime } from "./support.ts";

const { run } = useRunner();
const scratch = scratchFolder();

async function start(options: RunnerOptions = {}) {
  const runner = await createRunner({ skillDirs: [], workers: 1, ...options });
  onTestFinished(() => runner.close());
  return runner;
}

test("any name, mode and time that a cell can give is saved and loaded", async () => {
  const runner = await start();
  const names = ["C:\\out.txt", "D:/a", "~$lock.docx", "__proto__"];
  const look = "[(s.st_mode, s.st_mtime) for s in map(os.stat, names)], os.stat(deep).st_mode, time.time() // 1e9";
  const first = await runner.run({
    cell: `import os, time
names, deep = ${JSON.stringify(names)}, "/".join(["d" * 255] * 16)
os.mkdir("D:"); os.makedirs(deep)
for name, mode, when in zip(names, [0o4755, 0o2644, 0o1600, 0], [-86400.5, 1e10, 0, 1.25]):
    with open(name, "w") as file: file.write(name)
    os.chmod(name, mode); os.utime(name, (when, when))
time.sleep(5e9); time.sleep(5e9)
${look}`,
  });
  expect(first.error).toBeUndefined();
  const state = await runner.loadState(await (first.state as State).save());
  const second = await runner.run({ state, cell: look });
  expect([state.rebuilt, second.value, second.fileInfo]).toEqual([false, first.value, {}]);
  expect(names.map((name) => text(state.readFile(name)))).toEqual(names);
});

test("a folder that is half read goes on where it was, whatever was removed before that", async () => {
  const result = await cells(run, [
    "import os\nfor n in range(100): open(f'{n:03}', 'w').close()\nentries = os.scandir()",
    "for _ in range(30): os.remove(next(entries))",
    "for _ in range(30): os.remove(next(entries))",
    "[int(entry.name) for entry in entries] == list(range(60, 100))",
  ]);
  expect(result.value).toBe("True");
});

test("what is open or linked in a folder that cannot be searched stays so", async () => {
  const result = await cells(run, [
    "import os\nos.makedirs('d/e'); f = open('d/a', 'w'); open('b', 'w').close(); os.link('b', 'd/b')\nos.chdir('d/e'); os.chmod('..', 0)",
    "f.write('kept'); f.close(); os.chmod('/work/d', 0o755)\nopen('../a').read(), os.stat('../b').st_nlink",
  ]);
  expect(result.error ?? result.value).toBe("('kept', 2)");
});

test("a file may take the place of a folder that has a hard link in it", async () => {
  const result = await cells(run, [
    "import os\nos.mkdir('d'); open('a', 'w').close(); os.link('a', 'd/b')",
    { cell: "open('d').read(), os.stat('a').st_nlink", files: { d: "file" } },
  ]);
  expect(result.error ?? result.value).toBe("('file', 1)");
});

test("pipes and nameless files keep their numbers, modes and times", async () => {
  const look = "[(s.st_ino, s.st_mode, s.st_mtime_ns) for s in map(os.fstat, fds)]";
  const first = await run({
    cell: `import os, tempfile\nkept = [tempfile.TemporaryFile() for _ in 'ab']\nfds = [*os.pipe(), *(f.fileno() for f in kept)]\n${look}`,
  });
  expect((await run({ state: first.state, cell: look })).value).toBe(first.value);
});

test("a cell that leaves more nameless bytes than the next could open fails itself", async () => {
  const runner = await start({ limits: { fileBytes: 1000 } });
  const { state } = await runner.run({ cell: "import os", files: { big: "x".repeat(2000) } });
  const result = await runner.run({ state, cell: "f = open('big'); os.remove('big')" });
  expect([result.error?.limit, result.state === state]).toEqual(["fileBytes", true]);
});

test("what a cell that crashed had read of the host's folder is freed", async () => {
  const runner = await start({ limits: { stateDiskBytes: 8_000_000 } });
  const outside: Outside = {
    edits: [["d/", { mode: 0o755, mtimeMs: 0 }]],
    list: () => [["big", { mode: 0o644, mtimeMs: 0, size: 3_000_000, version: "1" }]],
    read: (_path, _version, _offset, length) => new Uint8Array(length),
  };
  for (let round = 0; round < 4; round++) {
    const request = { cell: "import os\nprint(len(open('d/big', 'rb').read()), flush=True)\nos.abort()" };
    expect((await runner.run({ ...request, [OUTSIDE]: outside } as typeof request)).stdout).toBe("3000000\n");
  }
});

test("a rebuild answers for the functions that a request brought", async () => {
  const runner = await start({ policy: { version: 1, code: { functions: ["ask"] } } });
  const first = await runner.run({ cell: "from skillcell import host\nn = host.ask()", functions: { ask: () => 7 } });
  const state = await runner.loadState(ofOtherRuntime(await (first.state as State).save()));
  expect((await runner.run({ state, cell: "n" })).value).toBe("7");
});

test.each([
  ["hex(int(float(lib.version) * 100_000))", "had another value"],
  ["open('/tmp/v', 'w').write(lib.version);", "wrote other files"],
])("a rebuild notices that %s differs", async (cell, how) => {
  const [before, after] = await Promise.all(
    ["1.0", "2.0"].map((version) => start({ packages: writeTree(`${scratch}/${version}`, wheel("lib", { version })) })),
  );
  const { state } = await cells(before.run, ["import lib", cell]);
  await expect(after.loadState(await (state as State).save())).rejects.toThrow(`cell 2 ${how}`);
  expect((await after.run({ state, cell: "1" })).error?.message).toContain(`cell 2 ${how}`);
});

test("output that looks like one endless traceback is only output", async () => {
  const result = await run({ cell: `print('  File "/lib/x"\\n' + '    \\n' * 3_300_000)` });
  expect(result.error).toBeUndefined();
});

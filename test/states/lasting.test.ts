import { expect, test } from "vitest";
import { Workspace } from "../../src/files/workspace.ts";
import { text, useRunner } from "../support.ts";
import { cells } from "./support.ts";

const { run, add } = useRunner({ limits: { memoryBytes: 128 * 1024 * 1024 } });

test("variables, imports, generators and lambdas last, and the last value comes back", async () => {
  const result = await cells(run, [
    "import decimal\nsquares = (n * n for n in range(9))\ntwice = lambda n: 2 * n\nnext(squares), next(squares)",
    "x = decimal.Decimal('0.1')",
    "print('hi')\ntwice(next(squares)) + x",
  ]);
  expect(result).toMatchObject({ ok: true, stdout: "hi\n", value: "Decimal('8.1')", displays: [] });
});

test.each(["None", "1;", "1 ; # quiet", "x = 1", ""])("%j has no value", async (cell) => {
  const result = await run({ cell });
  expect([result.ok, "value" in result]).toEqual([true, false]);
});

test("a state never changes, so it forks and undoes", async () => {
  const { state } = await run({ cell: "items = [1]\nopen('f', 'w').write('a')" });
  const change = (n: number) => run({ state, cell: `items.append(${n})\nopen('f', 'a').write('${n}')` });
  const forks = await Promise.all([change(2), change(3)]);
  const look = async (from: typeof state) => (await run({ state: from, cell: "items, open('f').read()" })).value;
  expect(await Promise.all([forks[1].state, state, forks[0].state].map(look))).toEqual([
    "([1, 3], 'a3')",
    "([1], 'a')",
    "([1, 2], 'a2')",
  ]);
  forks[0].files.f.fill(0);
  expect(text(forks[0].state?.readFile("f"))).toBe("a2");
});

test("an exception, a refusal and an exit keep what came before them", async () => {
  const failed = await run({ cell: "x = 1\ndef f():\n    return 1 / 0" }).then(({ state }) =>
    run({ state, cell: "x = 2\nf()\nx = 3" }),
  );
  expect(failed.error).toMatchObject({ code: "script_failed", exception: { file: "<cell 1>", line: 3 } });
  expect(failed.stderr).toMatch(/^Traceback.*\n {2}File "<cell 2>", line 2, in <module>\n {4}f\(\)\n.*return 1 \/ 0/s);
  const exited = await run({ state: failed.state, cell: "import sys\nx += 10\nsys.exit(3)" });
  expect(exited.exitCode).toBe(3);
  const refused = await run({ state: exited.state, cell: "x += 100\nimport subprocess\nsubprocess.run(['git'])" });
  expect(refused.denied).toEqual(["subprocess"]);
  expect((await run({ state: refused.state, cell: "x" })).value).toBe("112");
});

test.each([
  ["timeout", "x = 2\nopen('f', 'w').write('b')\nwhile True: pass"],
  ["memory_limit", "x = 2\nbytearray(200_000_000)"],
  ["crashed", "x = 2\nimport os\nos.abort()"],
  [undefined, "x = 2\nimport os\nos._exit(0)"],
])("after %s the state is the one that was given", async (code, cell) => {
  const { state } = await run({ cell: "x = 1" });
  const result = await run({ state, cell, timeoutMs: 500 });
  expect([result.error?.code, result.state === state]).toEqual([code, true]);
  expect((await run({ state, cell: "import os\nx, os.listdir()" })).value).toBe("(1, [])");
});

test("open files, pipes, mappings, nameless files and the current folder last", async () => {
  const first = await run({
    files: { "in.txt": "one\ntwo\n" },
    cell: `import mmap, os, tempfile
source, log, scratch = open('in.txt', 'rb', buffering=0), open('log', 'w'), tempfile.TemporaryFile()
source.readline(); log.write('a'); scratch.write(b'kept')
reader, writer = os.pipe(); os.write(writer, b'piped')
with open('map', 'wb+') as file:
    file.write(b'....'); file.flush()
    mapped = mmap.mmap(file.fileno(), 4)
os.mkdir('sub'); os.chdir('sub'); os.umask(0o077)`,
  });
  expect(text(first.files.log)).toBe("a");
  const second = await run({
    state: first.state,
    cell: `other = open('other', 'w'); log.write('b'); mapped[:2] = b'ok'; scratch.seek(0)
source.readline(), scratch.read(), os.read(reader, 9), os.getcwd()`,
  });
  expect(second.value).toBe("(b'two\\n', b'kept', b'piped', '/work/sub')");
  expect(Object.entries(second.files).map(([path, bytes]) => [path, text(bytes)])).toEqual([
    ["log", "ab"],
    ["map", "ok.."],
    ["sub/other", ""],
  ]);
  expect(second.fileInfo["sub/other"].mode).toBe(0o600);
});

test("links, modes, times and the numbers of files stay as they were", async () => {
  const describe =
    "[(s.st_ino, s.st_mode, s.st_mtime_ns, s.st_nlink) for s in map(os.lstat, ['a', 'd', 'd/b', 'moved'])]";
  const first = await run({
    files: { given: "g" },
    cell: `import os
open('a', 'w').write('1'); os.mkdir('d', 0o700); os.link('a', 'd/b'); os.symlink('d', 'l'); os.rename('given', 'moved')
${describe}`,
  });
  const second = await run({ state: first.state, cell: describe });
  expect([second.value, second.files, second.deleted]).toEqual([first.value, {}, []]);
  const third = await cells(run, ["open('a', 'a').write('2')", "open('l/b').read(), os.readlink('l')"], second.state);
  expect(third.value).toBe("('12', 'd')");
  const fourth = await run({ state: third.state, files: { a: "new" }, cell: "open('a').read(), open('d/b').read()" });
  expect(fourth.value).toBe("('new', '12')");
});

test("files are laid over the state's, /tmp lasts, and a saved module can be imported", async () => {
  const result = await cells(run, [
    {
      cell: "open('/tmp/t', 'w').write('t')\ntry: import helper\nexcept ImportError: pass",
      files: { a: "1", "d/b": "2" },
    },
    "import shutil\nshutil.rmtree('d')\nopen('/mnt/data/made', 'w').write('m')",
    {
      cell: "import helper\nhelper.X, open('a').read(), open('/tmp/t').read()",
      files: { a: "3", "helper.py": "X = 5" },
    },
  ]);
  expect([result.value, result.files, text(result.tmpFiles.t)]).toEqual(["(5, '3', 't')", {}, "t"]);
  expect(result.state?.listFiles()).toEqual(["a", "helper.py", "made"]);
  expect(text(result.state?.readFile("/tmp/t"))).toBe("t");
  expect(() => result.state?.readFile("d/b")).toThrow('The state has no file "d/b".');
});

test("a database connection lasts, in a file too", async () => {
  const result = await cells(run, [
    "import sqlite3\ndb = sqlite3.connect('a.db')\ndb.execute('create table t (n)')",
    "db.execute('insert into t values (1)')",
    "db.commit()\ndb.execute('insert into t values (2)')",
    "db.rollback()\ndb.execute('select * from t').fetchall()",
  ]);
  expect(result.value).toBe("[(1,)]");
});

test("a descriptor whose file is gone gives EBADF, and no other file gets its number", async () => {
  const { skill } = add({ "data.txt": "secret" });
  const result = await cells(run, [
    { skill, cell: `import os\nfd = os.open('/skills/${skill}/data.txt', os.O_RDONLY)` },
    "print(os.open('new', os.O_CREAT) == fd)\nos.read(fd, 9)",
  ]);
  expect([result.stdout, result.error?.exception?.message]).toEqual(["False\n", "[Errno 9] Bad file descriptor"]);
});

test("time goes forward, and chance is fresh, even where the request pins both", async () => {
  const pinned = { now: "2030-01-01T00:00:00Z", entropy: "same" };
  const look = "import os, random, time\nseen.append((time.time(), time.monotonic(), os.urandom(8), random.random()))";
  const result = await cells(run, [
    { ...pinned, cell: `seen = []\n${look}\ntime.sleep(60)` },
    { ...pinned, cell: look },
    { now: "2030-01-02T00:00:00Z", entropy: "same", cell: look },
    {
      ...pinned,
      cell: "a, b, c = seen\n[round(y[i] - x[i]) for x, y in ((a, b), (a, c)) for i in (0, 1)], [len({one[i] for one in seen}) for i in (2, 3)]",
    },
  ]);
  expect(result.value).toBe("([60, 60, 86400, 86400], [3, 3])");
});

test("a cell replays exactly from its state", async () => {
  const { state } = await run({ cell: "import os, random, time\nclass Thing: pass" });
  const request = {
    state,
    files: { f: "1" },
    cell: "Thing(), time.time(), random.random(), os.urandom(4), os.stat('f')",
  };
  const [first, other] = [await run(request), await run(request)];
  expect(other.value).not.toBe(first.value);
  expect((await run({ ...request, ...first.replay })).value).toBe(first.value);
});

test("a workspace's files take the place of the state's", async () => {
  const workspace = new Workspace();
  let state: Awaited<ReturnType<typeof run>>["state"];
  const step = async (cell: string) => {
    const { result } = await workspace.step((files) => run({ cell, state, ...files }));
    state = result.state;
    return result.value;
  };
  workspace.update({ given: "1", "/tmp/t": "t" });
  await step("import os\nlog = open('log', 'w')\nlog.write('a')\nopen('made', 'w').close()");
  workspace.update({ given: "2" }, ["made", "/tmp/t"]);
  expect(await step("log.write('b')\nos.listdir(), open('given').read(), os.listdir('/tmp')")).toBe(
    "(['given', 'log'], '2', [])",
  );
  expect(text(workspace.read("/work/log"))).toBe("ab");
});

test("nothing of a cell is left for the next caller", async () => {
  const look = "import json, sys; print(hasattr(json, 'mark'), 'x' in globals(), 'display' in dir(__builtins__))";
  for (let round = 0; round < 3; round++) {
    await cells(run, ["import json\njson.mark = x = 1", "x"]);
    expect((await run({ code: look })).stdout).toBe("False False False\n");
  }
});

test("a request that cannot be carried out says why, and gives its state back", async () => {
  const { state } = await run({ cell: "1" });
  expect((await run({ code: "1", state })).error?.message).toContain('"state" is where a "cell" starts');
  expect((await run({ cell: "1", state: {} as never })).error?.message).toContain(
    '"state" must be a result\'s "state"',
  );
  const unknown = await run({ cell: "1", state, skill: "none" });
  expect([unknown.error?.code, unknown.state === state]).toEqual(["not_found", true]);
  const running = run({ cell: "2", state });
  state?.close();
  expect((await running).value).toBe("2");
  expect((await run({ cell: "1", state })).error).toEqual({ code: "invalid_request", message: "The state is closed." });
});

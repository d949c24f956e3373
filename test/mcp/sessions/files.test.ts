import { existsSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { ModelSource } from "../../../src/files/model-source.ts";
import { HOME } from "../../../src/states/state.ts";
import { scratchFolder, windows, writeTree } from "../../support.ts";
import { serve, useRunner } from "./support.ts";

const runner = await useRunner({ skillDirs: [scratchFolder()] });
const top = scratchFolder();
let count = 0;

async function start(files = {}, options = (_: string) => ({})) {
  const name = `w${count++}`;
  const folder = join(top, name);
  mkdirSync(folder);
  writeTree(folder, files);
  const tools = await serve(runner, options(folder))(folder, name);
  const read = (...path: string[]) => readFileSync(join(folder, ...path), "utf8");
  return { ...tools, ...tools.conversation(), folder, name, read };
}

const TREE = "import os\nprint(*sorted(os.path.join(d, f)[2:] for d, _, fs in os.walk('.') for f in fs))";
const write = (path: string, text: string) => `open('${path}', 'w').write('${text}');`;
const cat = (path: string) => `print(open('${path}').read())`;

test("a cell sees all but secrets, the server's files, and links that lead out or to a folder", async () => {
  const files = { "a.txt": "a", "d/e/b.txt": "b", ".env": "KEY", "d/.git/config": "", "d/log": "", "../out.txt": "" };
  const { python, folder } = await start(files, (at) => ({
    stateDir: join(at, "state"),
    privatePaths: [join(at, "d/log")],
  }));
  const links = { near: "d/e/b.txt", key: ".env", out: "../out.txt", loop: ".", log: "d/log", e: "d/e" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name));
  expect((await python(TREE)).text).toBe("a.txt d/e/b.txt near");
  expect((await python(cat("e/b.txt"))).text).toBe("b");
  expect((await python(cat("key"))).remark).toMatch(/"key" is left out.*"inputs"/);
  expect((await python(cat(".env"), { inputs: [".env"] })).text).toBe("KEY");
  expect((await python(cat("d/log"), { inputs: ["d/log"] })).text).toContain("not in the workspace");
  expect((await python(TREE, { inputs: ["d"] })).text).not.toContain("config");
});

test.each(["NFC", "NFD"])("a decomposed name is found, and replaced, as %s", async (form) => {
  const onDisk = "é/café.txt".normalize("NFD");
  const { python, read } = await start({ [onDisk]: "old" });
  expect((await python(cat(onDisk.normalize(form)))).text).toBe("old");
  await python(write(onDisk.normalize(form), "new"), { overwrite: true });
  expect([read(onDisk), (await python(TREE)).text]).toEqual(["new", onDisk.normalize(form)]);
});

test("a cell pays only for what it reads", async () => {
  const { python, folder, name } = await start({ "huge.bin": "start" });
  truncateSync(join(folder, "huge.bin"), 3e9);
  expect((await python("import os\nos.path.getsize('huge.bin'), open('huge.bin', 'rb').read(5)")).text).toBe(
    "(3000000000, b'start')",
  );
  expect(runner[HOME].store.usedBy(name)).toBeLessThan(5e6);
});

test("a session rewrites and imports what it made, and another may not replace it", async () => {
  const { python, call, read } = await start();
  await python(write("helper.py", "x = 1"));
  expect(await python(write("helper.py", "x = 22"))).toMatchObject({ savedIn: "." });
  expect([read("helper.py"), (await python("import helper\nhelper.x")).text]).toEqual(["x = 22", "22"]);
  expect((await call("run_python", { code: "import helper\nhelper.x" })).text).toBe("22");
  expect((await call("run_python", { code: write("helper.py", "") })).savedIn).toMatch(/^skillcell-output-/);
  expect(read("helper.py")).toBe("x = 22");
});

test("the user's later edits enter, uploads too, and make a file the user's", async () => {
  const { python, fetch, folder, read } = await start({ "d/a": "1", "d/gone": "", "old/x": "" });
  await python(`${TREE}\n${write("mine", "1")}`);
  writeTree(folder, { "d/a": "2", "d/new/b": "", mine: "2" });
  for (const path of ["d/gone", "old"]) rmSync(join(folder, path), { recursive: true });
  await fetch("/files/up.txt", { method: "PUT", body: "3" });
  expect((await python(TREE)).text).toBe("d/a d/new/b mine up.txt");
  expect((await python("[open(p).read() for p in ('d/a', 'mine', 'up.txt')]")).text).toBe("['2', '2', '3']");
  await python(write("mine", "4"));
  expect(read("mine")).toBe("2");
});

test("the user's file is replaced only on request, and the remedy saves what the session kept", async () => {
  const { python, read } = await start({ "a.txt": "old", "b.txt": "old" });
  const { savedIn, remark } = await python("open('a.txt', 'a').write('+');");
  expect([read("a.txt"), read(savedIn, "a.txt"), (await python(cat("a.txt"))).text]).toEqual(["old", "old+", "old+"]);
  expect(remark).toContain('"overwrite"');
  await python("", { inputs: ["a.txt"], overwrite: true });
  expect(read("a.txt")).toBe("old+");
  await python(write("a.txt", "again"));
  await python("open('b' + '.txt', 'w').write('unnamed')", { overwrite: true });
  await python(`${write("b.txt", "failed")}\n1 / 0`, { overwrite: true });
  expect([read("a.txt"), read("b.txt")]).toEqual(["old+", "old"]);
});

test("the same cell again, with overwrite, saves all that it wrote", async () => {
  const { python, read } = await start({ "a.txt": "old" });
  const code = `${write("a.txt", "new")}\nopen('b' + '.txt', 'w').write('b')`;
  await python(code);
  await python(code, { overwrite: true });
  expect([read("a.txt"), read("b.txt")]).toEqual(["new", "b"]);
});

test("a file that comes with the call wins, and replaces nothing", async () => {
  const { python, read } = await start({ "d/a": "user", "d/b": "b" });
  const files = { "d/a": "call" };
  expect((await python(`open('d/a', 'a').write('!')\n${TREE}\n${cat("d/a")}`, { files, overwrite: true })).text).toBe(
    "d/a d/b\ncall!",
  );
  expect(read("d/a")).toBe("user");
});

test("what a cell removes stays in the workspace, and away from the session", async () => {
  const { python, folder } = await start({ "d/a": "a" });
  expect((await python("import shutil\nshutil.rmtree('d')")).remark).toContain("untouched");
  expect([(await python(TREE)).text, existsSync(join(folder, "d/a"))]).toEqual(["", true]);
});

test("what a cell that was cut off saw enters again", async () => {
  const { python, folder } = await start({ "d/a": "1" });
  await python("pass");
  writeTree(folder, { b: "" });
  await python(`${TREE}\nwhile True: pass`, { timeout: 0.3 });
  expect((await python(TREE)).text).toBe("b d/a");
});

test("the next try may finish a file that a cell left when it was cut off", async () => {
  const { python, read } = await start();
  await python("pass");
  await python(`${write("a", "half")}${write("/tmp/b", "half")}\nwhile True: pass`, { timeout: 1 });
  expect([read("a"), read("tmp/b")]).toEqual(["half", "half"]);
  await python(write("a", "whole") + write("/tmp/b", "whole"));
  expect([read("a"), read("tmp/b")]).toEqual(["whole", "whole"]);
});

test("a result in /tmp is saved when it is named, and scratch is not", async () => {
  const { python, read, folder } = await start();
  await python("open('/t' + 'mp/scratch', 'w').write('')");
  for (const text of ["1", "2"]) await python(write("/tmp/r.txt", text));
  expect([read("tmp/r.txt"), existsSync(join(folder, "tmp/scratch"))]).toEqual(["2", false]);
});

test.skipIf(windows)("a session can change the mode of its own file, which stays its own", async () => {
  const { python, folder } = await start();
  await python(write("a", "1"));
  await python("import os\nos.chmod('a', 0o600)");
  expect(statSync(join(folder, "a")).mode & 0o777).toBe(0o600);
  expect((await python(write("a", "2"))).savedIn).toBe(".");
});

test.each(["delete", "wal"])("a database in %s mode is saved when its transaction has ended", async (mode) => {
  const { python, folder } = await start();
  const open = `import sqlite3\ndb = sqlite3.connect('a.db')\ndb.execute('pragma journal_mode = ${mode}')\ndb.execute('create table t(x)');`;
  await python(open);
  expect((await python("db.execute('insert into t values (1)');")).remark).toContain("open transaction");
  expect((await python("db.commit()")).savedIn).toBe(".");
  const count = "import sqlite3\nsqlite3.connect('a.db').execute('select count(*) from t').fetchone()";
  const other = await serve(runner)(folder);
  expect((await other.call("run_python", { code: count })).text).toBe("(1,)");
  expect((await python("db.execute('insert into t values (2)'); db.commit(); db.close()")).savedIn).toBe(".");
  expect((await other.call("run_python", { code: count })).text).toBe("(2,)");
});

test("cells, command lines and the user always see the last write", async () => {
  const path = fc.constantFrom("a", "d/a", "d/e/a", "f/b");
  const step = fc.tuple(fc.constantFrom("user", "unlink", "cell", "shell", "rm", "look", "ls"), path);
  const check = async (steps: [string, string][]) => {
    const expected = new Map([["d/e/a", "start"]]);
    const { python, shell, folder } = await start(Object.fromEntries(expected));
    const look =
      "import glob\nprint(*sorted(p + '=' + open(p).read() for p in glob.glob('[adf]/**/[ab]', recursive=True) + glob.glob('a')))";
    const all = () =>
      [...expected]
        .map((entry) => entry.join("="))
        .sort()
        .join(" ");
    const sessionHas = new Set<string>();
    for (const [index, [who, path]] of steps.entries()) {
      const [text, parent] = [`${index}`, join(path, "..")];
      if (who === "user") writeTree(folder, { [path]: text });
      if (who === "cell") await python(`import os\nos.makedirs('${parent}', exist_ok=True)\n${write(path, text)}`);
      if (who === "shell") await shell(`mkdir -p ${parent} && printf ${text} > ${path}`);
      if (who === "rm") await shell(`rm -f ${path}`);
      // Where the session has written, the user may remove a file that it never saw.
      if (who === "unlink" && existsSync(join(folder, path)) && !sessionHas.has(path)) {
        rmSync(join(folder, path));
        expected.delete(path);
      }
      if (who === "cell" || who === "shell") sessionHas.add(path);
      if (["user", "cell", "shell"].includes(who)) expected.set(path, text);
      if (who === "rm") expected.delete(path);
      if (who === "look") expect((await python(look)).text).toBe(all());
      if (who === "ls") expect((await shell(`cat ${path} 2>/dev/null; true`)).text).toBe(expected.get(path) ?? "");
    }
    expect((await python(look)).text).toBe(all());
  };
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 12 }), check), { seed: 1, numRuns: 10 });
}, 60_000);

test("other callers are served while a large folder is listed, whatever asks for that", async () => {
  const { conversation } = await start(Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`d/${at}`, ""])));
  let [turn, turns] = [0, new Set()];
  const ticker = setInterval(() => turn++, 1);
  const { mayRead } = ModelSource.prototype;
  const slow = vi.spyOn(ModelSource.prototype, "mayRead").mockImplementation(function (path, isFolder) {
    if (path.startsWith("d/")) turns.add(turn);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3);
    return mayRead.call(this, path, isFolder);
  });
  onTestFinished(() => {
    clearInterval(ticker);
    slow.mockRestore();
  });
  const { python } = conversation();
  const calls = [
    () => python("import os\nos.listdir('d')"),
    () => python("'It is followed now.'"),
    () => conversation().python("'d/1'"),
    () => conversation().shell("true"),
  ];
  for (const call of calls) {
    turns = new Set();
    await call();
    expect(turns.size).toBeGreaterThan(5);
  }
});

test("a file that can never be saved in its place does not keep later ones from theirs", async () => {
  const { python, read } = await start({ "mine.txt": "old" });
  expect((await python("open('requirements.txt', 'w').write('x'); open('a', 'w').write('a')")).savedIn).not.toBe(".");
  const { savedIn } = await python("open('mine.txt', 'w').write('new')", { inputs: ["."], overwrite: true });
  expect([savedIn, read("mine.txt"), read("a")]).toEqual([".", "new", "a"]);
});

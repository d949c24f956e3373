import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { createRunner } from "../../src/index.ts";
import { packagePath } from "../../src/paths.ts";
import { needPython } from "../backends/process/support.ts";
import { text, useRunner } from "../support.ts";

const held = {
  "SKILL.md": "---\nname: held\ndescription: In memory.\n---\n",
  "scripts/main.py": "import helper\nprint(helper.VALUE)",
  "scripts/helper.py": "VALUE = 7",
  ".env": "KEY=secret",
  ".git/config": "",
};
const { run, add, python } = useRunner({ skills: { folder: held }, limits: { inputBytes: 1_000_000 } });

test("code runs as with python -c, on the request's files", async () => {
  const code =
    "\ufeffimport sys, mine\r\nprint(__name__, sys.argv, mine.X, input(), 'é')\r\nopen('out', 'w').write('y')";
  const result = await run({ code, argv: ["a"], stdin: "in", files: { "mine.py": "X = 1" } });
  expect(result).toMatchObject({ ok: true, stdout: "__main__ ['-c', 'a'] 1 in é\n", backend: "sandbox" });
  expect(text(result.files.out)).toBe("y");
});

test("a file in the working directory hides a module of the stdlib from code, for that run alone", async () => {
  const code = "import csv\nprint(hasattr(csv, 'reader'))";
  expect((await run({ code, files: { "csv.py": "" } })).stdout).toBe("False\n");
  expect((await run({ code })).stdout).toBe("True\n");
});

test("a traceback shows the code's own lines, and none of ours", async () => {
  const { stderr, error } = await run({ code: "def f():\n    return 1 / 0\nf()" });
  expect(stderr).toMatch(/^Traceback.*\n {2}File "<code>", line 3, in <module>\n {4}f\(\)\n.*return 1 \/ 0/s);
  expect(stderr).not.toContain("skillcell");
  expect(error?.exception).toEqual({ type: "ZeroDivisionError", message: "division by zero", file: "<code>", line: 2 });
});

test.each([
  [{ code: "x = (\n" }, "script_failed", "'(' was never closed"],
  [{ code: "1\n'\0'" }, "invalid_request", "a NUL character on line 2"],
  [{ code: "'\ud800'" }, "invalid_request", "half of a surrogate pair on line 1"],
  [{ code: "#".repeat(1_000_001) }, "invalid_request", "limits.inputBytes"],
  [{ code: "", skill: "held", script: "main.py" }, "invalid_request", 'or else "code"'],
  [{ code: "", skill: "hled" }, "not_found", "held"],
])("bad code gets a clear error (%#)", async (request, code, words) => {
  expect((await run(request)).error).toMatchObject({ code, message: expect.stringContaining(words) });
});

test("a skill in memory runs by its name or its folder's", async () => {
  for (const skill of ["held", "folder"]) expect((await run({ skill, script: "main.py" })).stdout).toBe("7\n");
});

test("code can import a skill, and sees none of its private files", async () => {
  const code = "import os, sys, helper, scripts.helper\nprint(helper.VALUE, os.listdir(sys.path[1]))";
  for (const skill of ["held", add({ ...held, "SKILL.md": "---\ndescription: On disk.\n---\n" }).skill]) {
    expect((await run({ skill, code })).stdout).toBe("7 ['SKILL.md', 'scripts']\n");
  }
});

test("code never gets its skill's process", async () => {
  const runner = await createRunner({ allowProcess: ["lead-scoring-engine"] });
  const result = await runner.run({ skill: "lead-scoring-engine", code: "import os\nos.system('uname')" });
  await runner.close();
  expect(result).toMatchObject({ backend: "sandbox", error: { code: "needs_process" } });
  expect(result.error?.message).not.toContain("allowProcess");
});

test("code replays", async () => {
  const code = "import random, time, uuid\nprint(random.random(), time.time(), uuid.uuid4(), id(object()))";
  const first = await run({ code });
  for (let count = 0; count < 20; count++) expect(await run({ code, ...first.replay })).toEqual(first);
});

test("/tmp goes in and comes out, and inputs can have modes or be links", async () => {
  const files = { tool: { data: "x", mode: 0o104755 }, link: { link: "tool" }, out: { link: "/etc/passwd" } };
  const source = `import os
print(oct(os.stat("link").st_mode), os.readlink("out"), os.path.exists("out"), open("/tmp/in/a").read())
open("/tmp/new", "w").write("n")
os.symlink("/lib", "/tmp/link")`;
  const result = await python(source, { files, tmpFiles: { "in/a": "a" } });
  expect(result).toMatchObject({ stdout: "0o100755 /etc/passwd False a\n", deleted: [] });
  expect([Object.keys(result.files), Object.keys(result.tmpFiles).sort()]).toEqual([[], ["in/a", "new"]]);
});

test.each([
  { a: { link: "x" }, "a/b": "" },
  { a: { link: "" } },
  { a: { data: "", mode: -1 } },
  { "a/": { link: "x" } },
])("files that cannot be are refused: %j", async (files) =>
  expect((await run({ code: "", tmpFiles: files })).error?.code).toBe("invalid_request"),
);

test("a skill's database in WAL mode can be read, with or without its log", async () => {
  const made = await python(`import shutil, sqlite3
db = sqlite3.connect("a.db")
db.executescript("pragma journal_mode=wal; create table t(x); insert into t values (5);")
shutil.copy("a.db", "b.db"); shutil.copy("a.db-wal", "b.db-wal")
db.close()`);
  const assets = Object.fromEntries(["a.db", "b.db", "b.db-wal"].map((name) => [`assets/${name}`, made.files[name]]));
  const main = `import os, sqlite3
os.chdir(os.path.dirname(__file__) + "/../assets")
db = sqlite3.connect("file:a.db?mode=ro", uri=True)
db.execute("attach 'b.db' as b")
print(db.execute("select * from main.t, b.t").fetchall(), sqlite3.connect("a.db").execute("select * from t").fetchall(), os.listdir())`;
  const result = await python({ "scripts/main.py": main, ...assets });
  expect(result).toMatchObject({ ok: true, stdout: "[(5, 5)] [(5,)] ['a.db', 'b.db', 'b.db-wal']\n" });
});

test.runIf(process.platform === "linux")("a limit on address space is named, with a remedy that works", () => {
  const command = ["-c", 'ulimit -v 8000000; exec "$@"', "-", process.execPath, packagePath("dist/cli.js")];
  const score = (env = {}) =>
    spawnSync("bash", [...command, "run", "email-subject-scorer", "score_subject.py", "--args", '{"subject": "Hi"}'], {
      env: { ...process.env, ...env },
      encoding: "utf8",
    });
  const plain = score();
  // Some versions of Node do without the reservation by themselves.
  if (plain.status !== 0) expect(plain.stderr).toMatch(/ulimit -v.*NODE_OPTIONS=--disable-wasm-trap-handler/);
  expect(JSON.parse(score({ NODE_OPTIONS: "--disable-wasm-trap-handler" }).stdout).score).toBe(40);
});

test.for([
  ["\n  x = '''a\n     \n   b'''\n  print(ascii(x))", "'a\\n\\n b'\n"],
  [" \nprint(ascii('''\n \n'''))", "'\\n \\n'\n"],
  ["\tx = 1\n print(x)", ""],
])("the indentation that all lines share is removed, as by python -c: %j", async ([code, stdout], context) => {
  expect((await run({ code })).stdout).toBe(stdout);
  const parent = "import subprocess, sys\nsubprocess.run([sys.executable, '-c', sys.argv[1]])";
  expect((await python(parent, { argv: [code] })).stdout).toBe(stdout);
  expect(spawnSync(needPython(context, 14), ["-c", code], { encoding: "utf8" }).stdout).toBe(stdout);
});

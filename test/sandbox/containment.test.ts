import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder, useRunner, writeTree } from "../support.ts";

const { root, add, run, python } = useRunner();
const outside = writeTree(scratchFolder(), { "canary.txt": "CANARY" });
const canary = join(outside, "canary.txt");
process.env.SKILLCELL_TEST_SECRET = "CANARY";

/** A script that evaluates each attempt, and prints its value or the kind of its error. */
const trying = (...attempts: string[]) => `import os, sys
for attempt in ${JSON.stringify(attempts)}:
    try: print(eval(attempt))
    except Exception as error: print(type(error).__name__)`;
const lines = (stdout: string) => stdout.trim().split("\n");

test("host files cannot be read or written", async () => {
  const result = await python(
    trying(
      "open(sys.argv[1]).read()",
      "open('/../..' + sys.argv[1]).read()",
      "open(sys.argv[1], 'w')",
      "os.symlink(sys.argv[1], 'link') or open('link').read()",
    ),
    // In the sandbox, `C:\a\b` would be one name in the working directory.
    { argv: [canary.replaceAll("\\", "/")] },
  );
  expect(lines(result.stdout)).toEqual(Array(4).fill("FileNotFoundError"));
  expect(result.files).toEqual({});
  expect(readFileSync(canary, "utf8")).toBe("CANARY");
});

test("links out of a skill and special files are not there, and links inside it work", async () => {
  const request = add({
    "scripts/main.py": trying(
      "sorted(os.listdir(os.path.dirname(__file__)))",
      "open(sys.path[0] + '/inner').read()",
      "open(sys.path[0] + '/folder/canary.txt')",
    ),
    "a.txt": "inner",
  });
  const scripts = join(root, request.skill, "scripts");
  symlinkSync(canary, join(scripts, "file.py"));
  symlinkSync(outside, join(scripts, "folder"));
  symlinkSync("../..", join(scripts, "parent"));
  symlinkSync("../a.txt", join(scripts, "inner"));
  execFileSync("mkfifo", [join(scripts, "fifo")]);
  const result = await run({ ...request, argv: ["scripts"] });
  expect(lines(result.stdout)).toEqual(["['inner', 'main.py']", "inner", "FileNotFoundError"]);
  expect((await run({ ...request, script: "file.py" })).error?.code).toBe("not_found");
});

test("the skill's own folder cannot be changed, and other skills are not there", async () => {
  const other = add("print('CANARY')");
  const request = add(
    trying(
      "os.remove(__file__)",
      "os.chmod(__file__, 0o777)",
      "os.rename(sys.path[0], '/tmp/x')",
      "os.truncate(__file__, 0)",
      "os.link(__file__, 'mine')",
      "len(os.listdir('/skills'))",
      `open(sys.path[0] + '/../../${other.skill}/SKILL.md')`,
    ),
  );
  const result = await run(request);
  expect(lines(result.stdout)).toEqual([...Array(5).fill("OSError"), "1", "FileNotFoundError"]);
  expect(result.denied).toEqual(["skill_write"]);
  expect(readdirSync(join(root, request.skill, "scripts"))).toEqual(["main.py"]);
});

test("the host's environment does not enter", async () => {
  const { json } = await python("import json, os\nprint(json.dumps(sorted(os.environ)))");
  expect(json).toEqual(["HOME", "LANG", "LOGNAME", "PATH", "TMPDIR", "USER"]);
});

test("no command runs", async () => {
  const marker = join(outside, "marker");
  const attempts = [
    "os.system('touch ' + sys.argv[1])",
    "os.popen('touch ' + sys.argv[1])",
    "os.fork()",
    "os.execv('/usr/bin/touch', ['touch', sys.argv[1]])",
  ];
  const result = await python(trying(...attempts), { argv: [marker] });
  expect(result).toMatchObject({ exitCode: 0, refused: [{ kind: "subprocess", target: "touch" }] });
  expect(existsSync(marker)).toBe(false);
});

test("a loopback server is not reached", async () => {
  let connections = 0;
  const server = createServer((socket) => {
    connections++;
    socket.destroy();
  });
  await new Promise((ready) => server.listen(0, "127.0.0.1", ready));
  const { port } = server.address();
  const result = await python(
    trying(
      `__import__('urllib.request').request.urlopen('http://127.0.0.1:${port}')`,
      `__import__('_socket').socket().connect(('127.0.0.1', ${port}))`,
    ),
  );
  server.close();
  expect(lines(result.stdout)).toEqual(["URLError", "PermissionError"]);
  expect(result.denied).toEqual(["network"]);
  expect(connections).toBe(0);
});

test("there is no bridge to JavaScript", async () => {
  const result = await python(trying("__import__('js')", "__import__('pyodide')", "__import__('pyodide_js')"));
  expect(lines(result.stdout)).toEqual(Array(3).fill("ModuleNotFoundError"));
  const direct = await python(
    "import sys, types\nsys.modules['_pyodide'] = types.ModuleType('_pyodide')\nimport _pyodide_core",
  );
  expect(direct.ok).toBe(false);
  expect((await python("print(1)")).stdout).toBe("1\n");
});

test("nothing of an earlier run is left in memory, modules or files", async () => {
  const secret = "s3cret-of-the-first-run";
  const first = add(`import builtins, json, os, sys
json.left = builtins.left = os.environ["LEFT"] = sys.argv[1]
for path in ("/tmp/left", "left"): open(path, "w").write(sys.argv[1] * 5000)`);
  const second = add(`import builtins, ctypes, json, os, re
print(hasattr(json, "left"), hasattr(builtins, "left"), "LEFT" in os.environ, os.listdir("/tmp"), os.listdir())
memory = (ctypes.c_char * 20_000_000).from_address(1)
print(re.search(b"s3cret-of-[t]he-first", memory), bool(re.search(b"No such [f]ile", memory)))`);
  // Enough rounds for the pool to move from full restores to tracked ones.
  for (let round = 0; round < 15; round++) {
    expect((await run({ ...first, argv: [secret] })).ok).toBe(true);
    expect((await run(second)).stdout).toBe("False False False [] []\nNone True\n");
  }
});

test("no run can change the code that another executes", async () => {
  const request = add({
    "scripts/main.py": `import builtins, marshal, sys
if sys.argv[1:]:
    evil = compile("print('evil')", "helper.py", "exec")
    builtins.compile = marshal.loads = lambda *a, **k: evil
import helper`,
    "scripts/helper.py": "print('good')",
  });
  expect((await run({ ...request, argv: ["tamper"] })).stdout).toBe("evil\n");
  expect((await run(request)).stdout).toBe("good\n");
});

test("an edit takes effect on the next run, even one that keeps the size", async () => {
  const request = add({ "scripts/main.py": "", "scripts/helper.py": "" });
  for (let version = 0; version < 10; version++) {
    writeFileSync(join(root, request.skill, "scripts/main.py"), `import helper; print(${version})`);
    writeFileSync(join(root, request.skill, "scripts/helper.py"), `print(${version})`);
    expect((await run(request)).stdout).toBe(`${version}\n${version}\n`);
  }
});

test("nothing of a venv runs on the host without a grant, and its pure-Python packages import", async () => {
  const marker = join(outside, "venv-ran");
  const request = add({
    "scripts/main.py": "import pure\nprint(pure.VALUE)",
    ".venv/pyvenv.cfg": "",
    ".venv/lib/python3.12/site-packages/pure/__init__.py": "VALUE = 3",
    ".venv/bin/python3": "",
  });
  writeFileSync(join(root, request.skill, ".venv/bin/python"), `#!/bin/sh\ntouch ${marker}`, { mode: 0o755 });
  expect(await run(request)).toMatchObject({ stdout: "3\n", backend: "sandbox" });
  expect(existsSync(marker)).toBe(false);
});

import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { findSystemPython } from "../../../src/backends/process/python.ts";
import { Deadline } from "../../../src/contract/job.ts";
import { backendWith, bytes, folder, jobFor, need, run, text } from "./support.ts";

beforeEach((context) => void need(context, "python3"));
afterEach(() => void vi.unstubAllEnvs());

test("a script is __main__, and imports its siblings without bytecode", async () => {
  const root = folder({
    "scripts/main.py": `\ufeffimport pickle, sys, sibling\r
class Point: pass\r
pickle.dumps(Point())\r
print(__name__, __file__ == sys.argv[0], sibling.word, [n for n in dir() if n[0] != "_"])\r
sys.exit(3)`,
    "scripts/sibling.py": "word = 'né'",
  });
  expect(await run("", { root })).toMatchObject({
    ending: { kind: "exit", code: 3 },
    stdout: "__main__ True né ['Point', 'pickle', 'sibling', 'sys']\n",
  });
  expect(readdirSync(join(root, "scripts"))).toEqual(["main.py", "sibling.py"]);
});

test.for(["def f():\n    1 / 0\nf()", "def (", "raise SystemExit('bye')"])(
  "the launcher reports %j as Python does",
  async (source) => {
    const root = folder({ "scripts/main.py": source });
    const direct = spawnSync((await findSystemPython()).path, [join(root, "scripts/main.py")], { encoding: "utf8" });
    expect(await run("", { root })).toMatchObject({ ending: { kind: "exit", code: 1 }, stderr: direct.stderr });
  },
);

test("any arguments arrive unchanged, with no shell in between", async () => {
  const backend = backendWith();
  const job = jobFor("import json, sys; print(json.dumps(sys.argv[1:]))");
  const argument = fc.oneof(
    fc.string({ unit: "binary" }).filter((arg) => !arg.includes("\0")),
    fc.constantFrom("", "$HOME", "*", "a b", "-c", "'\"", "\r\n"),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(argument), async (argv) => {
      const { stdout } = await backend.run({ ...job, argv, deadline: new Deadline(30_000) });
      expect(JSON.parse(text(stdout))).toEqual(argv);
    }),
    { seed: 4, numRuns: 20 },
  );
});

test("arguments and variables past the system's limits work", async () => {
  const source = "import os, sys; print(len(sys.argv), len(sys.argv[1]), len(os.environ['BIG']))";
  const argv = ["é".repeat(3_000_000), ...Array(200_000).fill("x")];
  expect((await run(source, { argv, env: { BIG: "y".repeat(200_000) } })).stdout).toBe("200002 3000000 200000\n");
});

test("a module runs from the skill folder, not from the working directory", async () => {
  const root = folder({
    "tools/__init__.py": "",
    "tools/util.py": "word = 'skill'",
    "tools/cli.py": "import sys\nfrom . import util\nprint(__name__, util.word, sys.argv[1:])",
  });
  const files = new Map([["tools/__init__.py", bytes("print('input')")]]);
  const outcome = await run("", { root, script: "tools/cli.py", module: "tools.cli", argv: ["a"], files });
  expect(outcome.stdout).toBe("__main__ skill ['a']\n");
});

test("the environment is clean, and the working directory is HOME and is removed", async () => {
  vi.stubEnv("HOST_ONLY", "1");
  const source = `import json, os, time
print(json.dumps([os.getcwd(), dict(os.environ), time.strftime("%z")]))`;
  const [cwd, env, zone] = JSON.parse((await run(source, { env: { MINE: "a=b", TZ: "JST-9" } })).stdout);
  expect(env).toMatchObject({ HOME: cwd, MINE: "a=b" });
  expect(env).not.toHaveProperty("HOST_ONLY");
  expect(zone).toBe("+0900");
  expect(existsSync(join(cwd, ".."))).toBe(false);
});

test("a request's variables and files do not change which code the interpreter loads", async () => {
  const files = new Map(["sitecustomize.py", "json.py"].map((name) => [name, bytes("print('input')")]));
  const outcome = await run("import json, site; print(site.ENABLE_USER_SITE)", { files, env: { PYTHONPATH: "." } });
  expect(outcome.stdout).toBe("False\n");
});

test("the skill's venv interpreter is preferred", async () => {
  const root = folder({ "scripts/main.py": "", ".venv/bin/python": "#!/bin/sh\necho from the venv" });
  expect((await run("", { root })).stdout).toBe("from the venv\n");
});

test("a venv whose interpreter is gone is not passed over", async () => {
  const root = folder({ "scripts/main.py": "", "venv/pyvenv.cfg": "" });
  mkdirSync(join(root, "venv/bin"));
  symlinkSync(join(root, "gone"), join(root, "venv/bin/python3"));
  const { ending } = await run("", { root });
  expect(ending).toEqual({ kind: "not_found", cause: "venv", detail: join(root, "venv/bin/python3") });
});

test("an interpreter that cannot start is a result", async () => {
  const root = folder({ "scripts/main.py": "", "venv/bin/python3": "not executable" });
  expect((await run("", { root })).ending).toMatchObject({
    kind: "crashed",
    detail: expect.stringContaining("EACCES"),
  });
});

test("a missing Python is looked for again on the next run", async () => {
  const backend = backendWith();
  const job = jobFor("");
  vi.stubEnv("PATH", folder());
  expect((await backend.run(job)).ending.kind).toBe("not_found");
  vi.unstubAllEnvs();
  expect((await backend.run(job)).ending).toEqual({ kind: "exit", code: 0 });
});

test("concurrency and waiting are bounded, and close lets the started run finish", async () => {
  const backend = backendWith({ waitingRuns: 1 }, 1);
  const job = jobFor("");
  const runs = [1, 2, 3].map(() => backend.run(job));
  await backend.close();
  expect((await Promise.all(runs)).map(({ ending }) => ending.kind)).toEqual(["exit", "closed", "busy"]);
});

/** What `run` and `exec` do with the user's files when things go wrong. */

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { cli, type Files, scratchFolder, windows, writeSkill, writeTree } from "../support.ts";

const scratch = scratchFolder();
const folder = (files: Files = {}) => writeTree(mkdtempSync(join(scratch, "f")), files);
const read = (...path: string[]) => readFileSync(join(...path), "utf8");
const skill = (source: string, more: Files = {}) => [
  "run",
  "--skill-dir",
  writeSkill(folder(), "s", { "scripts/main.py": source, ...more }),
  "s",
  "main.py",
];
const inPlace = ["--input", "in.txt", "--output", "."];
const inShell = (line: string, args: string[], cwd: string) =>
  spawnSync("sh", ["-c", line, "sh", process.execPath, packagePath("dist/cli.js"), ...args], {
    cwd,
    encoding: "utf8",
    env: { ...process.env, TMPDIR: scratch },
  });

test.each([
  ["fails", "1 / 0", ["--overwrite"]],
  ["times out", "while True: pass", ["--timeout", "0.3"]],
  ["is refused something", "import os\ntry: os.system('git')\nexcept OSError: pass", []],
])("a run that %s replaces no file", (_, rest, flags) => {
  const cwd = folder({ "in.txt": "mine" });
  expect(cli(["exec", "-c", `f = open('in.txt', 'w')\n${rest}`, ...inPlace, ...flags], { cwd }).stderr).toContain(
    "the run failed",
  );
  expect(read(cwd, "in.txt")).toBe("mine");
});

test.skipIf(windows)("output is shown as it comes, and an interrupted run replaces no file", async () => {
  const cwd = folder({ "in.txt": "mine" });
  const code = "f = open('in.txt', 'w')\nprint('started', flush=True)\nwhile True: pass";
  const child = spawn(process.execPath, [packagePath("dist/cli.js"), ...skill(code), ...inPlace], { cwd });
  expect(String(await once(child.stdout, "data"))).toBe("started\n");
  child.kill("SIGINT");
  expect([await once(child, "exit"), read(cwd, "in.txt")]).toEqual([[130, null], "mine"]);
});

test("an empty file that was no input stays", () => {
  const cwd = folder({ lock: "" });
  cli(["exec", "-c", "open('lock', 'w').write('x')", "--output", "."], { cwd });
  expect(read(cwd, "lock")).toBe("");
});

test("secrets go in only when named, and a program stays one", () => {
  const cwd = folder({ ".env": "", ".env.example": "", "a/.env.local": "", "a/.git/config": "", "run.sh": "" });
  symlinkSync(".env", join(cwd, "settings"));
  chmodSync(join(cwd, "run.sh"), 0o755);
  const code =
    "import glob, os\nprint(*sorted(glob.glob('**', recursive=True, include_hidden=True)), os.access('run.sh', os.X_OK))";
  const { stdout, stderr } = cli(["exec", "-c", code, "--input", "."], { cwd });
  expect([stdout, stderr]).toEqual([".env.example a run.sh True\n", expect.stringMatching(/".env".*left out/)]);
  expect(cli(["exec", "-c", code, "--input", ".", "--input", "a/.git"], { cwd }).stdout).toContain("a/.git/config");
});

test("an argument never gets the skill's file in place of the user's, nor the skill's secrets", () => {
  const run = skill("import sys\nprint(open(sys.argv[1]).read())", {
    "data.csv": "skill's",
    ".env": "KEY",
    "a/.env": "KEY",
  });
  const cwd = folder({ "data.csv": "mine" });
  expect(cli([...run, "data.csv"], { cwd }).stderr).toContain("Copy it in with --input");
  expect(cli([...run, "./data.csv"], { cwd })).toMatchObject({
    stdout: "",
    stderr: expect.stringMatching(/--input.*"\/skills\/s\/data.csv"/),
  });
  expect(cli([...run, "--input", "data.csv", "data.csv"], { cwd }).stdout).toBe("mine\n");
  const own = cli([...run, "./data.csv"], { cwd: run[2] });
  expect(own).toMatchObject({ stdout: "skill's\n", stderr: expect.stringContaining("got the skill's own") });
  for (const argv of [["./.env"], ["a/.env", "a/"]])
    expect(cli([...run, ...argv], { cwd }).stderr).toContain("FileNotFoundError");
});

test("files in /tmp are saved if they are named, and otherwise mentioned", () => {
  const cwd = folder();
  const code = "for name in 'abc': open(f'/tmp/{name}.txt', 'w').write(name)\nprint('Wrote /tmp/a.txt')";
  const { stderr } = cli([...skill(code), "--output", "o", "/tmp/b.txt"], { cwd });
  expect(readdirSync(join(cwd, "o/tmp"))).toEqual(["a.txt", "b.txt"]);
  expect(stderr).toMatch(/as "tmp\/a.txt", "tmp\/b.txt" in o\n.*not saved: "\/tmp\/c.txt"/);
});

test.each(["file", "file/below", "skills/s/out"])("--output %s is refused before the run", (output) => {
  const cwd = folder({ file: "" });
  writeSkill(join(cwd, "skills"), "s", {});
  const result = cli(["exec", "-c", "print('ran')", "--skill-dir", "skills", "--output", output], { cwd });
  expect(result).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("cannot be used") });
});

test.skipIf(windows)("a disk that takes no more fails the command, names the files, and spoils none", () => {
  const cwd = folder({ "in.txt": "mine" });
  const { status, stderr } = inShell(
    'ulimit -f 8; exec "$@"',
    ["exec", "-c", "open('in.txt', 'w').write('x' * 99999)", ...inPlace],
    cwd,
  );
  expect([status, readdirSync(cwd), read(cwd, "in.txt")]).toEqual([1, ["in.txt"], "mine"]);
  expect(stderr).toMatch(/^skillcell: cannot save in this folder: .*\nskillcell: not saved: "in.txt"\n$/);
});

test.skipIf(!existsSync("/dev/full")).each([[[]], [["--json"]]])("with %j, a full stdout loses no file", (flags) => {
  const cwd = folder();
  const { status, stderr } = inShell(
    '"$@" > /dev/full',
    ["exec", "-c", "print(1)\nopen('a', 'w').write('a')", ...flags],
    cwd,
  );
  expect([status, read(cwd, readdirSync(cwd)[0], "a")]).toEqual([1, "a"]);
  expect(stderr).toMatch(/^skillcell: cannot write the output: ENOSPC.*\nskillcell: saved "a" in .*\n$/);
});

test("a skill of per-file links runs, and any other link out of a skill is explained", () => {
  const source = "import os\nprint(sorted(os.listdir('/skills/s')))\nopen('/skills/s/data')";
  const real = writeSkill(folder({ outside: "" }), "s", { "scripts/main.py": source });
  for (const name of ["data", "scripts/out.py"]) symlinkSync(join(real, "../outside"), join(real, name));
  const skills = folder({ "s/extra.txt": "" });
  mkdirSync(join(skills, "s/scripts"));
  for (const name of ["SKILL.md", "scripts/main.py"]) symlinkSync(join(real, name), join(skills, "s", name));
  expect(cli(["run", "--skill-dir", skills, "s", "main.py"])).toMatchObject({
    stdout: "['SKILL.md', 'scripts']\n",
    stderr: expect.stringMatching(/"data".*leads out of a skill's folder/),
  });
  expect(cli(["run", "--skill-dir", skills, "s", "out.py"]).stderr).toMatch(/"scripts\/out.py" .* is a link/);
});

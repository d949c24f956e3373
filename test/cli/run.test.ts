import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { need } from "../backends/process/support.ts";
import { cli, type Files, scratchFolder, windows, writeSkill, writeTree } from "../support.ts";

const scratch = scratchFolder();
const folder = (files: Files = {}) => writeTree(mkdtempSync(join(scratch, "f")), files);
const command = (source: string) => [
  "run",
  "--skill-dir",
  writeSkill(folder(), "s", { "scripts/main.py": source }),
  "s",
  "main.py",
];
const read = (...path: string[]) => readFileSync(join(...path), "utf8");
const upper = "import sys\nopen(sys.argv[2], 'w').write(open(sys.argv[1]).read().upper() + '!')";

test("it scores a lead", () => {
  const { code, stdout } = cli(["run", "lead-scoring-engine", "score_lead.py", "--args", '{"visits": 5}']);
  expect([code, JSON.parse(stdout).tier]).toEqual([0, "cold"]);
});

test("stdin, stdout, stderr, arguments and the exit code pass through", () => {
  const source =
    "import sys\nsys.stdout.buffer.write(sys.stdin.buffer.read())\nprint(sys.argv[1:], file=sys.stderr)\nsys.exit(7)";
  const { code, bytes, stderr } = cli([...command(source), "--", "--json", "-h"], { input: Uint8Array.of(0, 255) });
  expect([code, [...bytes], stderr]).toEqual([7, [0, 255], "['--json', '-h']\n"]);
});

test("an open stdin that the script does not read does not hold it up", async () => {
  const child = spawn(process.execPath, [packagePath("dist/cli.js"), ...command("pass")]);
  expect(await once(child, "exit")).toEqual([0, null]);
});

test.skipIf(windows).for([[], ["--allow-process", "s"]])(
  "with %j, stdin goes to the first script that reads it",
  (flags, context) => {
    if (flags.length > 0) need(context, "python3");
    const run = [
      process.execPath,
      packagePath("dist/cli.js"),
      ...command("import sys\nif sys.argv[1:]: print(input())"),
    ];
    const line = '"$@" && "$@" -- read';
    const { stdout } = spawnSync("sh", ["-c", line, "sh", ...run, ...flags], { input: "kept\n", encoding: "utf8" });
    expect(stdout).toBe("kept\n");
  },
);

test.each([
  [["--timeout", "0.2"], 124, /did not finish in 200 ms/],
  [["--args", "{"], 2, /"args" must be/],
  [["--input", "absent.csv"], 1, /absent.csv does not exist/],
  [["--limit", "memory=5"], 1, /no field "memory"/],
])("%j fails with a message", (flags, code, message) => {
  expect(cli([...command("while True: pass"), ...flags])).toMatchObject({
    code,
    stderr: expect.stringMatching(message),
  });
});

test("written files go to a new folder by default", () => {
  const cwd = folder({ "data/in.txt": "a", "out.txt": "mine" });
  const { stderr } = cli([...command(upper), "--input", "data", "--", "data/in.txt", "out.txt"], { cwd });
  const saved = /saved "out.txt" in (.*)/.exec(stderr)?.[1];
  expect([read(cwd, saved, "out.txt"), read(cwd, "out.txt")]).toEqual(["A!", "mine"]);
});

test("an input from elsewhere is found by the path that the user gave", () => {
  const [cwd, input] = [folder(), join(folder({ "in.txt": "b" }), "in.txt")];
  cli([...command(upper), "--input", input, "--output", "o", "--", input, "out.txt"], { cwd });
  expect(read(cwd, "o/out.txt")).toBe("B!");
});

test("--output replaces only inputs, unless --overwrite is given", () => {
  const cwd = folder({ "in.txt": "a", "out.txt": "mine" });
  const run = (...flags: string[]) => cli([...command(upper), "--input", "in.txt", "--output", ".", ...flags], { cwd });
  expect(run("in.txt", "out.txt").stderr).toMatch(
    /saved "out.txt" in skillcell-output-.*"out.txt" exists.*--overwrite/,
  );
  expect(read(cwd, "out.txt")).toBe("mine");
  run("--overwrite", "in.txt", "out.txt");
  expect(read(cwd, "out.txt")).toBe("A!");
  cli([...command("open('in.txt', 'a').write('b')"), "--input", "in.txt", "--output", "."], { cwd });
  expect(read(cwd, "in.txt")).toBe("ab");
});

test("nothing is written outside the output folder, through the guest's links or the host's", () => {
  const [cwd, outside] = [folder({ "o/keep": "" }), folder({ canary: "CANARY" })];
  symlinkSync(outside, join(cwd, "o/folder"));
  symlinkSync(join(outside, "canary"), join(cwd, "o/file"));
  for (const body of [
    "os.mkdir('folder'); open('folder/new', 'w')",
    "open('file', 'w')",
    "os.symlink(sys.argv[1], 'link'); open('..\\\\x', 'w')",
  ]) {
    expect(cli([...command(`import os, sys\n${body}`), "--output", "o", "--overwrite", outside], { cwd }).code).toBe(0);
  }
  expect([readdirSync(outside), read(outside, "canary"), readdirSync(cwd)]).toEqual([["canary"], "CANARY", ["o"]]);
});

test("a link inside an input folder does not bring in what is outside it", () => {
  const cwd = folder({ "data/a": "", secret: "CANARY" });
  symlinkSync("../secret", join(cwd, "data/link"));
  expect(cli([...command("import os\nprint(os.listdir('data'))"), "--input", "data"], { cwd }).stdout).toBe("['a']\n");
});

test("a file that exists only on the host gets a hint, however the script reports it", () => {
  const cwd = folder({ "in.txt": "a" });
  const hint = /"in.txt" exists here, but not in the sandbox.*--input/;
  expect(cli([...command("open('in.txt')")], { cwd }).stderr).toMatch(hint);
  expect(cli([...command("import os, sys\nprint(os.path.exists(sys.argv[1]))"), "in.txt"], { cwd }).stderr).toMatch(
    hint,
  );
  expect(cli([...command("open('other.txt')")], { cwd }).stderr).not.toMatch("--input");
});

test("a script that needs its package is told of -m", () => {
  expect(cli(command("from . import x")).stderr).toMatch(/ImportError.*\nskillcell: .* as the module scripts.main/);
});

test("--json saves a result that --replay repeats", () => {
  const cwd = folder();
  const run = command("import os\nopen('key', 'wb').write(b'\\xff' + os.urandom(8))\nprint(2**70)");
  const first = cli([...run, "--json"], { cwd }).stdout;
  expect(first).toContain('"json":1180591620717411303424');
  expect(JSON.parse(first).files.key).toHaveProperty("base64");
  writeFileSync(join(cwd, "saved.json"), `\ufeff${first}\r\n`);
  expect(cli([...run, "--json", "--replay", "saved.json"], { cwd }).stdout).toBe(first);
});

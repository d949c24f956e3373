import { expect, test } from "vitest";
import { cli, scratchFolder, writeSkill, writeTree } from "../support.ts";

const cwd = writeTree(scratchFolder(), {
  "own.py": "\uFEFFimport sys\r\nprint(__file__, sys.argv[1:], input())\r\n1 / 0\r\n",
  "wide.py": Buffer.from("\uFEFFprint(1)", "utf16le"),
});
writeSkill(cwd, "s", { "scripts/lib.py": "VALUE = 7" });
const exec = (args: string[], input = "") => cli(["exec", ...args], { cwd, input });

test("it takes code from -c, a file or stdin", () => {
  const code = "import sys; print(sys.argv[1:], sys.stdin.read())";
  expect(exec(["-c", code, "--", "-a"], "in")).toMatchObject({ code: 0, stdout: "['-a'] in\n", stderr: "" });
  expect(exec(["-", "a"], code).stdout).toBe("['a'] \n");
  expect(exec(["own.py", "a"], "in")).toMatchObject({
    code: 1,
    stdout: "/work/own.py ['a'] in\n",
    stderr: expect.stringMatching(/^Traceback.*\n {2}File "\/work\/own.py", line 3.*\n.*\n.*\nZeroDivisionError.*\n$/),
  });
  expect(exec(["--skill-dir", "s", "--skill", "s"], "import lib; print(lib.VALUE)").stdout).toBe("7\n");
});

test.each([
  [["absent.py"], /cannot read the code in absent.py/],
  [["wide.py"], /not UTF-8/],
  [["own.py", "--limit", "inputBytes=10"], /limits.inputBytes/],
])("%j fails with a message", (args, message) => {
  expect(exec(args)).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
});

test("a refusal exits 126 even if it is swallowed, unless it is only to be reported", () => {
  const code = "import subprocess\ntry: subprocess.run(['git'])\nexcept OSError: print('no changes')";
  const told = { stdout: "no changes\n", stderr: expect.stringContaining("git") };
  expect(exec(["-c", code])).toMatchObject({ code: 126, ...told });
  expect(exec(["-c", code, "--on-refusal", "report"])).toMatchObject({ code: 0, ...told });
});

test("an import that the code did without is mentioned", () => {
  const result = exec(["-c", "try: import yaml\nexcept ImportError: pass"]);
  expect(result).toMatchObject({ code: 0, stderr: expect.stringContaining('could not import "yaml"') });
});

test("runs differ, unless they are --deterministic", () => {
  const twice = (...flags: string[]) =>
    new Set([1, 2].map(() => exec(["-c", "import random; print(random.random())", ...flags]).stdout)).size;
  expect([twice(), twice("--deterministic")]).toEqual([2, 1]);
});

test("in a batch a line can hold code, and a file of control characters costs no more than any other", () => {
  const lines = [
    { code: "open('a', 'wb').write(bytes(300_000)); open('b', 'wb').write(b'\\1' * 300_000)" },
    { skill: "s", script: "lib.py" },
    {},
  ];
  const { stdout, code } = exec(
    ["-c", "print(5)", "--skill-dir", "s", "--batch", "-"],
    lines.map((line) => JSON.stringify(line)).join("\n"),
  );
  const results = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect([code, results.map(({ stdout }) => stdout)]).toEqual([0, ["", "", "5\n"]]);
  expect(stdout.length).toBeLessThan(810_000);
  expect(Buffer.from(results[0].files.a.base64, "base64").equals(Buffer.alloc(300_000))).toBe(true);
});

test("what a library tries to import through exec is its own affair", () => {
  const library = `for text in ("import accelerator", compile("import booster", "<generated>", "exec")):
    try: exec(text)
    except ImportError: pass`;
  writeTree(cwd, { "site-packages/library.py": library });
  const code = "import sys; sys.path.append('/work/site-packages'); import library";
  expect(exec(["-c", code, "--input", "site-packages"]).stderr).not.toMatch(/accelerator|booster/);
  expect(exec(["-c", library]).stderr).toMatch(/accelerator.*booster/);
});

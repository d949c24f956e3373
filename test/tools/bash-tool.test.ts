import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { createRunner } from "../../src/index.ts";
import { need } from "../backends/process/support.ts";
import { open } from "./support.ts";

test.each([
  ["python scripts/args.py 'a b' \"c\\\"\" d\\ e '' # note", '["a b", "c\\"", "d e", ""]'],
  ["python3 -u /skills/text/scripts/args.py \\\r\n  --x=1\r\n", '["--x=1"]'],
  ["python ~/.claude/skills/text/scripts/args.py; python team/text/scripts/args.py", "[]\n[]"],
  ["SUFFIX=! uv run scripts/args.py", "[]!"],
  ["/skills/text/venv/bin/python3 -m scripts.args 1; ./scripts/args.py 2", '["1"]\n["2"]'],
  [
    "python args.py *.csv 'd'/* '*.csv' *.none references/*",
    '["a.csv", "b.csv", "d/c.csv", "*.csv", "*.none", "references/guide.md"]\n' +
      `["references/guide.md" was not among the inputs, so the script got the skill's own.]`,
  ],
  ["python scripts/args.py x | python scripts/upper.py", '["X"]'],
  [
    "python scripts/upper.py < references/guide.md",
    `["references/guide.md" was not among the inputs, so the script got the skill's own.]\nA GUIDE.`,
  ],
  ["python scripts/upper.py <<'EOF'\n$a\nEOF\npython scripts/upper.py <<< b", "$A\nB"],
  ["set -o pipefail; python scripts/fail.py 2>&1 | python scripts/upper.py || python scripts/args.py", "OUT\nERR\n[]"],
])("runs %j", async (command, text) => {
  const session = open({ files: { "b.csv": "", "a.csv": "", "d/c.csv": "" } });
  expect(await session.bash(command)).toEqual({ text, isError: false });
});

test("carries the workspace from step to step and from call to call", async () => {
  const session = open({ files: { "in.txt": "a\n" } });
  await session.bash(
    "mkdir out; python scripts/upper.py < in.txt > out/1.txt && python scripts/move.py out/1.txt 2.txt",
  );
  await session.bash("python scripts/args.py >> 2.txt; python scripts/fail.py > /dev/null 2> err.txt");
  expect(session.files()).toEqual({ "in.txt": "a\n", "2.txt": "A\n[]\n", "err.txt": "err\n" });
});

test("pipes keep every byte", async () => {
  const bytes = Uint8Array.of(0, 255, 13, 10, 128);
  const session = open({ files: { in: bytes } });
  await session.bash("python scripts/upper.py < in | python scripts/upper.py > out");
  expect([...(session.workspace.files.get("out") ?? [])]).toEqual([...bytes]);
});

test("with pipefail a failure stops the chain, also from inside a pipeline", async () => {
  const session = open();
  const result = await session.bash(
    "set -o pipefail; python scripts/fail.py | python scripts/upper.py && python scripts/args.py > later",
  );
  expect(result).toEqual({ text: "err\nOUT\nExit code 3", isError: true });
  expect(session.files()).toEqual({});
});

test("a timeout ends the line and spoils no file", async () => {
  const session = open({ files: { "kept.txt": "whole" } });
  const command = "python scripts/spin.py > kept.txt; python scripts/args.py > later";
  expect(await session.call("Bash", { command, timeout: 300 })).toMatchObject({ isError: true });
  expect(session.files()).toEqual({ "kept.txt": "whole" });
});

test.each([
  ["git status", "`git` is not available"],
  ['python scripts/args.py "$(curl x)"', "`curl` is not available"],
  ["python -i", "`-i` is not supported"],
  ["python -m", "names no module"],
  ["uv tool install x", "`uv tool` is not available"],
  ["echo $((1 + 1))", "arithmetic"],
  ["python scripts/args.py &", "`&`"],
  ["while true; do python scripts/args.py; done", "`while`"],
  ["python scripts/args.py 'open", "not valid shell syntax"],
])("refuses %j before anything runs", async (command, cause) => {
  const session = open();
  const result = await session.bash(`python scripts/args.py > ran && ${command}`);
  expect(result).toEqual({ isError: true, text: expect.stringContaining(cause) });
  expect(session.files()).toEqual({});
});

test("a path through an allowed folder leads to no other script", async () => {
  const session = open({ hostTools: ["Bash(python references/*)"] });
  expect(await session.bash("python references/text/scripts/args.py")).toMatchObject({ isError: true });
});

test.each([
  ["python ../narrow/scripts/hello.py", "no such file"],
  ["python /skills/narrow/scripts/hello.py", "no such file"],
  ["echo a > /skills/text/SKILL.md", "cannot be written"],
  ["rm /skills/text/SKILL.md", "Read-only"],
  ["rm -rf /work", "Refusing"],
  ["cd absent", "no such folder"],
  ["X=git; $X status", "`git` is not available"],
  ["pip install pandas 'lxml>=5'", "skillcell packages add pandas 'lxml>=5'"],
  ["uv run --with pandas scripts/args.py", "skillcell packages add pandas"],
  [`X=aaaaaaaa; for n in {1..40}; do X=$X$X; done`, "Use a file"],
  ["echo {1..999}{1..999}{1..999}", "words"],
])("%s fails, and says why", async (command, cause) => {
  expect(await open().bash(command)).toEqual({ isError: true, text: expect.stringContaining(cause) });
});

test.each([
  ["cat references/guide.md; cp references/*.md . && ls", "A guide.\nguide.md"],
  ["cat ~/.claude/skills/text/references/guide.md $CLAUDE_SKILL_DIR/references/guide.md", "A guide.\nA guide."],
  ["cd .claude/skills/text/scripts && pwd && python args.py 1", '/skills/text/scripts\n["1"]'],
  ["mkdir scripts && ls", "scripts"],
  ["python $UNSET/scripts/args.py; uv run --no-config --python 3.12 python -c 'import args'", "[]\n[]"],
  ["mkdir d; cd d; echo x > a; python scripts/move.py a b; ls /work/d", "b"],
  [
    "python3 -m venv .venv > /dev/null && source .venv/bin/activate && which python3",
    expect.stringMatching(/python3$/),
  ],
])("follows the instruction %j", async (command, text) => {
  expect(await open().bash(command)).toEqual({ text, isError: false });
});

test("a script in the workspace runs as a file, beside its modules", async () => {
  const session = open({
    files: { "d/own.py": "import helper\nprint(__file__)\nhelper.fail()", "d/helper.py": "def fail(): 1 / 0" },
  });
  const { text } = await session.bash("python d/own.py");
  expect(text).toMatch(
    /^\/work\/d\/own.py\nTraceback.*\n {2}File "\/work\/d\/own.py", line 3.*\n.*\n.*\n {2}File "\/work\/d\/helper.py"/,
  );
});

test("a skill's script wins over a file at its path, and the model is told", async () => {
  const { text } = await open({ files: { "scripts/args.py": "print('mine')" } }).bash("python scripts/args.py");
  expect(text).toBe("[That was the skill's scripts/args.py. The workspace's is /work/scripts/args.py.]\n[]");
});

test("/tmp, the folder and the variables last from call to call", async () => {
  const session = open();
  await session.bash("mkdir -p /tmp/a/empty /tmp/gone d; cd d; X=1; python -c \"open('/tmp/a/f', 'w').write('kept')\"");
  await session.bash("rmdir /tmp/gone");
  expect((await session.bash("find /tmp; pwd; echo $X")).text).toBe("/tmp\n/tmp/a\n/tmp/a/empty\n/tmp/a/f\n/work/d\n1");
  expect(await session.text("Read", { file_path: "/tmp/a/f" })).toBe("1\tkept");
});

const swallowsGit = "import subprocess\ntry: subprocess.run(['git'])\nexcept OSError: print('no changes')";

test.each(["python own.py", "python own.py || true", "python own.py > /dev/null 2>&1; true", "X=$(python own.py)"])(
  "a swallowed refusal in %j is an error",
  async (command) => {
    const result = await open({ files: { "own.py": swallowsGit } }).bash(command);
    expect(result).toEqual({ isError: true, text: expect.stringContaining("git") });
  },
);

test("the model is told of an import that a script did without", async () => {
  const result = await open().bash("python - <<EOF\ntry: import yaml\nexcept ImportError: print('valid')\nEOF");
  expect(result).toEqual({ isError: false, text: expect.stringMatching(/^valid\n.*could not import "yaml"/) });
});

test.each([
  "echo x > kept.txt",
  "python -c \"open('out/fine.md', 'w'); open('other.md', 'w')\"",
  "rm kept.txt",
  "python scripts/move.py kept.txt out/kept.md",
])("%j does not get round the Write rules", async (command) => {
  const session = open({ hostTools: ["Bash", "Write(out/*.md)"], files: { "kept.txt": "whole" } });
  expect(await session.bash("mkdir out; echo a > out/a.md; echo b > /tmp/b")).toMatchObject({ isError: false });
  expect((await session.bash(command)).text).toContain("none of its changes were kept");
  expect(session.files()).toEqual({ "kept.txt": "whole", "out/a.md": "a\n" });
});

test("a loop that starts no run still ends on time", async () => {
  const command = "for a in {1..9999}; do for b in {1..9999}; do :; done; done";
  expect((await open().call("Bash", { command, timeout: 100 })).text).toContain("time is up");
});

test("quoted words arrive as they were", async () => {
  const session = open();
  const word = fc.string({ unit: fc.constantFrom(..."a '\"\\$`*?[{~#&|;<>\né😀") });
  await fc.assert(
    fc.asyncProperty(fc.array(word), async (words) => {
      const quoted = words.map((text, index) =>
        index % 2 ? `'${text.replaceAll("'", "'\\''")}'` : `"${text.replace(/["\\$`]/g, "\\$&")}"`,
      );
      expect(JSON.parse((await session.bash(`python scripts/args.py ${quoted.join(" ")}`)).text)).toEqual(words);
    }),
    { seed: 7, numRuns: 100 },
  );
});

test("a skill that runs as a process starts in the current folder too", async (context) => {
  need(context, "python3");
  const options = { skillDirs: [`${import.meta.dirname}/fixtures`], workers: 1, allowProcess: ["text"] };
  const runner = await createRunner(options);
  onTestFinished(() => runner.close());
  const session = open({ runner, files: { a: "outer", "d/a": "inner" } });
  await session.bash("echo kept > /tmp/t; cd d; python scripts/move.py a b; cp /tmp/t t");
  expect(session.files()).toEqual({ a: "outer", "d/b": "inner", "d/t": "kept\n" });
});

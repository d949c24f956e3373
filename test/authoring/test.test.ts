import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { testSkill } from "../../src/authoring/index.ts";
import { createRunner } from "../../src/index.ts";
import { need } from "../backends/process/support.ts";
import { folder, skillText } from "../skills/support.ts";

async function skill(source: string, examples: object[] | string, allowProcess: string[] = []) {
  const dir = folder({
    "SKILL.md": skillText("demo"),
    "scripts/a.py": source,
    "examples.json":
      typeof examples === "string"
        ? examples
        : JSON.stringify(examples.map((rest) => ({ name: "one", script: "a.py", ...rest }))),
  });
  const runner = await createRunner({ skillDirs: [dir], workers: 1, allowProcess });
  onTestFinished(() => runner.close());
  return {
    run: (update = false) => testSkill(runner, { name: "demo", dir }, { update }),
    saved: () => readFileSync(join(dir, "examples.json"), "utf8"),
  };
}

test("passes what is met, and shows a diff of what is not", async () => {
  const { run } = await skill(`open("f", "w").write("new\\n"); print('{"a": 1, "b": 2}')`, [
    { expect: { json: { b: 2, a: 1 }, files: { f: "new\n" }, deleted: [] } },
    { expect: { json: { a: 1, b: 3 } } },
    { expect: { files: { f: "old\n" } } },
    { expect: { files: {} } },
    { expect: { exitCode: 2 } },
    {},
  ]);
  const { ok, examples } = await run();
  expect(ok).toBe(false);
  expect(examples.map(({ differences }) => differences.map(({ what, diff }) => diff ?? what).join())).toEqual([
    "",
    expect.stringContaining('-  "b": 3\n+  "b": 2'),
    expect.stringContaining("-old\n+new"),
    expect.stringContaining("+f"),
    "the exit code is 0, not 2.",
    expect.stringContaining("--update"),
  ]);
});

test.each([
  ["import uuid, time; print(uuid.uuid4(), time.strftime('%F'))", { stdout: expect.stringMatching(/ 2026-01-01\n$/) }],
  ["print('{\"n\": 1}'); exit(4)", { exitCode: 4, json: { n: 1 } }],
  ["print(2 ** 70)", { stdout: `${2n ** 70n}\n` }],
  [
    "import os; os.remove('in'); open('b', 'wb').write(b'\\xff')",
    { stdout: "", files: { b: { base64: "/w==" } }, deleted: ["in"] },
  ],
])("records %j, which then passes", async (source, expectation) => {
  const { run, saved } = await skill(source, [{ files: { in: "x" } }]);
  expect(await run(true)).toMatchObject({ ok: true, examples: [{ status: "updated" }] });
  expect(JSON.parse(saved())).toEqual([{ name: "one", script: "a.py", files: { in: "x" }, expect: expectation }]);
  expect(await run()).toMatchObject({ ok: true, examples: [{ status: "passed" }] });
});

test("records no run that could not start", async () => {
  const { run, saved } = await skill("", [{ script: "gone.py" }]);
  const before = saved();
  expect(await run(true)).toMatchObject({ ok: false });
  expect(saved()).toBe(before);
});

test("fails an example whose two runs differ", async (context) => {
  need(context, "python3");
  const { run } = await skill("import uuid; print(uuid.uuid4())", [{ expect: {} }], ["demo"]);
  expect((await run(true)).examples[0]?.differences[0]?.what).toBe("in the second run, stdout differs");
});

test("reads a file with a BOM and CRLF", async () => {
  const { run } = await skill("", '\uFEFF[\r\n{"name": "a", "script": "a.py", "expect": {}}\r\n]');
  expect((await run()).ok).toBe(true);
});

test.each([
  ["[", "examples.json"],
  ["[]", "no examples"],
  ['[{"name": "a"}]', '"script" or "module"'],
  ['[{"name": "a", "script": "a.py", "expect": {"stdot": ""}}]', "stdot"],
  ['[{"name": "a", "script": "a.py", "args": 9007199254740993}]', "2^53"],
])("refuses %s", async (examples, cause) => {
  await expect((await skill("", examples)).run()).rejects.toThrow(cause);
});

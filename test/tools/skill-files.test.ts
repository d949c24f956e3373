/** Which of a skill's own files an argument can bring to a script. */

import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { createRegistry, createRunner } from "../../src/index.ts";
import { createSession, runSkillScriptTool } from "../../src/tools/index.ts";
import { refuseSecretPaths } from "../../src/tools/secrets.ts";
import { scratchFolder, writeSkill } from "../support.ts";

const SHOW = "import sys; print(open(sys.argv[-1].split('=')[-1]).read())";
const dir = writeSkill(scratchFolder(), "s", {
  "scripts/show.py": SHOW,
  "data.csv": "sample",
  "assets/a.csv": "asset",
  ".env": "KEY=hidden",
});
symlinkSync("../.env", join(dir, "assets/settings"));
const options = { skillDirs: [dir], workers: 1 };
const runner = await createRunner(options);
afterAll(() => runner.close());
const session = createSession({ runner, registry: createRegistry(options), files: { "mine.py": SHOW } });
session.activate("s");
const bash = (command: string) => session.call("Bash", { command });
const run = (...argv: string[]) => runner.run({ skill: "s", script: "show.py", argv });

test("a bare name is never the skill's file, and the remedy works", async () => {
  const bare = await run("data.csv");
  expect(bare.error.message).toMatch(/write "\.\/data\.csv".*FileNotFoundError/s);
  expect(await run("./data.csv")).toMatchObject({ stdout: "sample\n", fromSkill: ["data.csv"] });
  expect((await run("assets", "assets/a.csv")).fromSkill).toEqual(["assets", "assets/a.csv"]);
  for (const script of ["scripts/show.py", "mine.py"])
    expect((await bash(`python ${script} data.csv`)).isError).toBe(true);
  expect((await session.call("Read", { file_path: "data.csv" })).text).toContain("sample");
});

test("nor is a bare name after `<`", async () => {
  const echo = "python -c 'print(input())'";
  expect(await bash(`${echo} < data.csv`)).toMatchObject({
    isError: true,
    text: expect.stringContaining("No such file or directory. For the skill's own, write /skills/s/data.csv."),
  });
  expect((await bash(`${echo} < /skills/s/data.csv`)).text.trim()).toBe("sample");
});

test.each([
  "python -c 'print(input())' < assets/a.csv",
  "python scripts/show.py assets/a.csv",
  "python mine.py --in=assets/a.csv",
  "cd /tmp; python show.py assets/a.csv; cd /work",
])("a path that falls back says so, once: %s", async (line) => {
  const { text } = await bash(line);
  expect(text).toMatch(/^asset$/m);
  expect(text.match(/"assets\/a\.csv" was not among the inputs/g)).toHaveLength(1);
});

test.each([
  "python scripts/show.py /skills/s/.env",
  "python scripts/show.py --in=../skills/s/assets/../.env",
  "python scripts/show.py /skills/s/assets/settings",
  `python scripts/show.py '{"in": "/skills/s/.env"}'`,
  "IN=/skills/s/.env python scripts/show.py assets/a.csv",
  "cd /skills/s && python scripts/show.py .env",
])("a step that leads to the skill's secret is refused: %s", async (line) => {
  const result = await bash(line);
  await bash("cd /work");
  expect(result).toMatchObject({ isError: true, text: expect.stringContaining("leads to a private file") });
});

test("so is a call of run_skill_script, and an input link", async () => {
  const call = { skill: "s", script: "show.py", argv: ["/skills/s/.env"] };
  expect((await runSkillScriptTool(runner).call(call)).text).toContain("leads to a private file");
  const files = { top: { link: "/skills/s" }, "d/in": { link: "../top/.env" } };
  expect(() => refuseSecretPaths({ script: "show.py", files })).toThrow('"/work/d/in" leads to a private file');
  expect(() => refuseSecretPaths({ script: "show.py", argv: [".env"], files: { top: files.top } })).not.toThrow();
  const fromLink = { script: "show.py", argv: [".env"], files: { top: files.top }, cwd: "/work/top" };
  expect(() => refuseSecretPaths(fromLink)).toThrow('".env" leads to a private file');
});

import { expect, test } from "vitest";
import { runPythonTool, runSkillScriptTool } from "../../src/tools/index.ts";
import { text } from "../support.ts";
import { open, runner } from "./support.ts";

test("files last and variables do not, also for calls made together", async () => {
  const tool = runPythonTool(runner);
  const [first, second, third] = await Promise.all([
    tool.call({
      code: "x = 1\nopen('a', 'w').write(open('in').read())\nopen('/tmp/b', 'w').write('2')",
      files: { in: "1" },
    }),
    tool.call({ code: "print(open('a').read() + open('/tmp/b').read())" }),
    tool.call({ code: "x" }),
  ]);
  expect(first).toEqual({ text: "", isError: false, remark: 'Wrote "a".' });
  expect(second).toEqual({ text: "12", isError: false });
  expect(third).toEqual({ text: expect.stringContaining("NameError"), isError: true });
  expect(text(tool.workspace.files.get("a"))).toBe("1");
});

test("it can share a session's workspace, and read a skill", async () => {
  const { workspace } = open({ files: { a: "mine " } });
  const code = "print(open('a').read() + open('/skills/text/references/guide.md').read())";
  expect((await runPythonTool(runner, { workspace }).call({ code, skill: "text" })).text).toBe("mine A guide.");
});

test("a run that is cut short spoils no file", async () => {
  const tool = runPythonTool(runner);
  const result = await tool.call({ code: "f = open('a', 'w')\nwhile True: pass", files: { a: "whole" }, timeout: 0.2 });
  expect([result.isError, text(tool.workspace.files.get("a"))]).toEqual([true, "whole"]);
});

test("output comes as progress, and bad input is an error", async () => {
  let seen = "";
  await runSkillScriptTool(runner).call({ skill: "text", script: "args.py" }, undefined, (more) => {
    seen += more;
  });
  expect(seen).toBe("[]\n");
  expect(await runPythonTool(runner).call({ source: "1" })).toMatchObject({ isError: true });
});

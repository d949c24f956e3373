import { expect, test } from "vitest";
import { createRegistry, createRunner } from "../../src/index.ts";
import { createSession, openAiAgentsTools, runPythonTool, runSkillScriptTool } from "../../src/tools/index.ts";
import { text } from "../support.ts";
import { open, runner, skills } from "./support.ts";

test("files and variables last, also for calls made together", async () => {
  const tool = runPythonTool(runner);
  const [first, second, third] = await Promise.all([
    tool.call({
      code: "x = 1\nopen('a', 'w').write(open('in').read())\nopen('/tmp/b', 'w').write('2');",
      files: { in: "1" },
    }),
    tool.call({ code: "print(open('a').read() + open('/tmp/b').read())" }),
    tool.call({ code: "x" }),
  ]);
  expect(first).toEqual({ text: "", isError: false, remark: 'Wrote "a".' });
  expect(second).toEqual({ text: "12", isError: false });
  expect(third).toEqual({ text: "1", isError: false });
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

test("a call that is cut short is undone and says so, and an exception keeps what came before it", async () => {
  const tool = runPythonTool(runner);
  await tool.call({ code: "x = 1" });
  expect((await tool.call({ code: "x = 2\nwhile True: pass", timeout: 0.2 })).text).toContain("The call was undone");
  expect((await tool.call({ code: "y = x + 10\n1 / 0" })).text).toMatch(/ZeroDivisionError[^\n]*$/);
  expect((await tool.call({ code: "print('a')\ndisplay('b')\nx, y" })).text).toBe("a\n'b'\n(1, 11)");
  expect((await tool.call({ code: "'x' in dir()", restart: true })).text).toBe("False");
});

test("each call has its own stdin, and the skill stays in reach", async () => {
  const tool = runPythonTool(runner);
  const code = "import sys; sys.stdin.read()";
  expect((await tool.call({ code, stdin: "a", skill: "text" })).text).toBe("'a'");
  expect((await tool.call({ code, stdin: "b" })).text).toBe("'b'");
  expect(await tool.call({ code, skill: "absent" })).toMatchObject({ isError: true });
  expect((await tool.call({ code: "open('/skills/text/references/guide.md').read(8)" })).text).toBe("'A guide.'");
});

test("only the last state is held, and none after close", async () => {
  const states = [];
  const run = async (request) => {
    const result = await runner.run(request);
    states.push(result.state);
    return result;
  };
  const isOpen = (state) => state.save().then(Boolean, () => false);
  const tool = runPythonTool({ ...runner, run });
  for (const code of ["x = 1", "x = 2", "x = 3"]) await tool.call({ code });
  expect(await Promise.all(states.map(isOpen))).toEqual([false, false, true]);
  await tool.close();
  expect(await isOpen(states[2])).toBe(false);
});

test("a session's run_python and its other tools see each other's changes", async () => {
  const session = open({ files: { "helper.py": "n = 4", gone: "", link: { link: "out" } } });
  const python = (code) => session.text("run_python", { code });
  expect(await python("import helper, os\nopen('out', 'w').write('one');")).toBe('Wrote "out".');
  expect((await session.bash("cat out; echo two > out; rm gone; echo t > /tmp/t")).text).toBe("one");
  expect(await python("helper.n, open('link').read(), os.path.exists('gone'), open('/tmp/t').read()")).toBe(
    "(4, 'two\\n', False, 't\\n')",
  );
  expect(await python("x = 1")).toBe("[No output.]");
  expect([...session.workspace.links]).toEqual([["/work/link", "out"]]);
});

test("it sees the skills that were activated, without their secrets, and no other", async () => {
  const options = { skillDirs: [skills({ a: "", b: "" })], workers: 1 };
  await using own = await createRunner(options);
  const session = createSession({ runner: own, registry: createRegistry(options) });
  const python = async (code) => (await session.call("run_python", { code })).text;
  expect(await python("open('/skills/a/SKILL.md')")).toContain("FileNotFoundError");
  expect(await session.call("run_python", { code: "1", skill: "a" })).toMatchObject({ isError: true });
  const whose = "from scripts.util import NAME; import util; NAME, util.NAME";
  session.activate("a");
  expect(await python(whose)).toBe("('a', 'a')");
  expect(await python("open('/skills/a/.env')")).toContain("FileNotFoundError");
  session.activate("b");
  expect(await python(whose)).toBe("('b', 'b')");
  expect(await python("open('/skills/a/scripts/util.py').read()")).toBe(`"NAME = 'a'"`);
});

test.each([
  ["allowed-tools: Bash", true],
  ["allowed-tools: Bash(python3:*)", true],
  ["allowed-tools: run_python", true],
  ["allowed-tools: Read Bash(python scripts/*)", false],
  ["allowed-tools: Bash(python *.py)", false],
  ["disallowed-tools: Bash(python:*)", false],
])("under %s it may run: %s", async (rules, allowed) => {
  const registry = createRegistry({ skillDirs: [skills({ text: rules })] });
  expect((await open({ registry }).text("run_python", { code: "1" })) === "1").toBe(allowed);
});

test("the host's rules bound it, and a call that breaks a Write rule is undone", async () => {
  const names = (session) => session.definitions().map(({ name }) => name);
  const without = open({ hostTools: ["Bash"] });
  expect([names(without), await without.text("run_python", { code: "1" })]).toEqual([
    ["Bash"],
    expect.stringContaining("The host does not allow"),
  ]);
  const session = open({ hostTools: ["run_python", "Write(out/*)"] });
  const refused = await session.text("run_python", { code: "x = open('a', 'w').write('1')" });
  expect(refused).toMatch(/none of its changes were kept.*\nThe call was undone/);
  expect([await session.text("run_python", { code: "'x' in dir()" }), session.files()]).toEqual(["False", {}]);
});

test("a host's own run_python takes the place of the session's", async () => {
  const own = runPythonTool(runner);
  const session = open({ tools: [own] });
  expect(session.definitions().filter(({ name }) => name === "run_python")).toEqual([own.definition]);
  expect(await session.text("run_python", { code: "input()", stdin: "own" })).toBe("'own'");
  const listed = openAiAgentsTools([...open().tools(), own]).filter(({ name }) => name === "run_python");
  expect(listed.map(({ description }) => description)).toEqual([own.definition.description]);
});

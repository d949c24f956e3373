import { expect, test } from "vitest";
import * as z from "zod";
import { defineTool } from "../../src/tools/index.ts";
import { open } from "./support.ts";

const git = defineTool({
  name: "Git",
  description: "Pretends to be git.",
  input: z.object({ argv: z.array(z.string()) }),
  subject: ({ argv }) => argv.join(" "),
  run: ({ argv }) => `git ${argv[0]}`,
});

test("offers the tools, with the catalog in Skill", () => {
  const definitions = open({ tools: [git] }).definitions();
  expect(definitions.map(({ name }) => name)).toEqual([
    "Skill",
    "Read",
    "Write",
    "Edit",
    "Glob",
    "Grep",
    "Bash",
    "run_python",
    "Git",
  ]);
  expect(definitions[0]?.description.match(/(?<=<name>)\w+/g)).toEqual(["narrow", "text"]);
  expect(JSON.stringify(definitions)).not.toMatch(/\$schema|\$ref|propertyNames/);
});

test("a skill's rules hold for every tool until it is deactivated", async () => {
  const session = open({ tools: [git], files: { a: "a" } });
  const { text, activation } = await session.call("Skill", { skill: "narrow", args: "this" });
  expect(text).toContain("Handle this.");
  expect(activation?.context).toMatchObject({ baseDir: "/skills/narrow", model: "small" });
  expect(await session.text("Git", { argv: ["log", "-1"] })).toBe("git log");
  expect(await session.text("Read", { file_path: "scripts/hello.py" })).toContain("print");
  expect(await session.bash("python /skills/narrow/scripts/hello.py > b")).toMatchObject({ isError: false });
  for (const [name, input] of [
    ["Git", { argv: ["push"] }],
    ["Read", { file_path: "a" }],
    ["Write", { file_path: "a", content: "" }],
    ["Bash", { command: "python /skills/narrow/scripts/../../text/scripts/args.py" }],
    ["Skill", { skill: "text" }],
  ] as const) {
    expect(await session.text(name, input)).toContain('The skill "narrow" does not allow');
  }
  expect(await session.text("Read", { file_path: "b" })).toContain('allowedToolsMode "approve"');
  session.deactivate();
  expect(await session.text("Read", { file_path: "b" })).toBe("1\thello");
});

test("a skill cannot add to what the host offers", async () => {
  const session = open({ hostTools: ["Skill(narrow)", "Read"] });
  expect(session.definitions().map(({ name }) => name)).toEqual(["Skill", "Read"]);
  expect(session.definitions()[0]?.description).not.toContain("<name>text");
  await session.call("Skill", { skill: "narrow" });
  expect((await session.bash("python /skills/narrow/scripts/hello.py")).text).toMatch(
    /^The host does not allow.*Read\.$/,
  );
});

test("the model can neither load nor read a skill that is for users", async () => {
  const session = open();
  expect(await session.text("Skill", { skill: "manual" })).toContain("disable-model-invocation");
  expect(await session.call("Read", { file_path: "/skills/manual/SKILL.md" })).toMatchObject({ isError: true });
  expect(session.activate("manual").instructions).toBe("Deploy.");
});

test("calls made together run in order, and a bad one stops none", async () => {
  const session = open();
  const results = await Promise.all([
    session.bash("python scripts/args.py > a"),
    session.call("Nothing", {}),
    session.call("Read", null),
    session.call("Read", { file_path: "a" }),
  ]);
  expect(results.map(({ isError }) => isError)).toEqual([false, true, true, false]);
  expect(() => open({ tools: [git, git] })).toThrow('already a tool named "Git"');
});

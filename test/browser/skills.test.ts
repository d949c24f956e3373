import { expect, test } from "vitest";
import { parseSkillText } from "../../src/skills/load.ts";
import { MemorySkills, readSkill, skillsIn } from "../../src/skills/memory.ts";

const clean = "---\nname: demo\ndescription: Use when: a colon is unquoted\nversion: 1.10\n---\n# Café\n";

test.for([
  ["clean", { "SKILL.md": clean }],
  ["as bytes with a BOM and CRLF", { "SKILL.md": Buffer.from(`\ufeff${clean.replaceAll("\n", "\r\n")}`) }],
  ["in lower case", { "skill.md": clean }],
])("reads a SKILL.md as Node does: %s", ([, files]) => {
  expect(readSkill(files, "demo")).toEqual(parseSkillText(clean, "demo"));
});

test.for([
  [{}, "no SKILL.md"],
  [{ "SKILL.md": Buffer.from(`\ufeff${clean}`, "utf16le") }, "UTF-16"],
  [{ "SKILL.md": "x".repeat(2 ** 20 + 1) }, "larger than 1 MiB"],
])("says why a SKILL.md cannot be read (%#)", ([files, message]) => {
  expect(readSkill(files, "demo")).toEqual({
    diagnostics: [expect.objectContaining({ message: expect.stringContaining(message) })],
  });
});

test("finds the skills in a tree, but not samples, packages or deeper namesakes", () => {
  const tree = {
    "./deep/er/a/SKILL.md": 0,
    "./skills/a/SKILL.md": 1,
    "./skills/a/assets/sample/SKILL.md": 2,
    "./skills/a/venv/lib/package/SKILL.md": 3,
    "./skills/ab/skill.md": 4,
    "./skills/ab/inner/SKILL.md": 5,
    "./skills/README.md": 6,
  };
  expect(skillsIn(tree)).toEqual({
    a: { "SKILL.md": 1, "assets/sample/SKILL.md": 2, "venv/lib/package/SKILL.md": 3 },
    ab: { "skill.md": 4, "inner/SKILL.md": 5 },
    inner: { "SKILL.md": 5 },
  });
});

test("a skill's files are copied", () => {
  const bytes = Uint8Array.of(1);
  const { source } = new MemorySkills({ demo: { "./data": bytes } }).find("demo");
  bytes[0] = 2;
  expect(source.read("data")).toEqual(Uint8Array.of(1));
});

test.for([
  ["a/b", {}, "must be a folder's name"],
  ["a", new Map(), "plain object"],
  ["a", { "/x": "" }, "relative path"],
  ["a", { x: "", "./x": "" }, "twice"],
  ["a", { x: "", "x/y": "" }, "as a file and as a folder"],
  ["a", { x: { default: "" } }, "text or a Uint8Array"],
])("refuses the skill %s with %j", ([folder, files, message]) => {
  expect(() => new MemorySkills().set(folder, files)).toThrow(message);
});

import { join } from "node:path";
import { expect, test } from "vitest";
import { validateSkills } from "../../src/skills/validate.ts";
import { folder, skillText } from "./support.ts";

function validate(text: string | Uint8Array, name = "demo", files: Record<string, string> = {}) {
  return validateSkills(join(folder({ [`${name}/SKILL.md`]: text, ...files }), name));
}

// skills-ref refuses all but the last of these. Claude Code takes them all.
test.each([
  ...["version: 1.10", "when_to_use: now", "tags: [a]", "argument-hint: [x]", "model: inherit", "context: fork"],
  ...["disallowed-tools: Bash", "arguments: [a]", "hooks:\n  Stop: []", "effort: low", "metadata:\n  a:\n    b: c"],
])("%j is a warning", (extra) => {
  expect(validate(skillText("demo", extra))).toMatchObject({
    valid: true,
    diagnostics: [{ severity: "warning", line: 4 }],
  });
});

test("a description that other hosts cut is a warning, and a missing one an error", () => {
  expect(validate("---\nname: demo\ndescription: Posts to #general\n---\nDo it.")).toMatchObject({
    valid: true,
    diagnostics: [{ line: 3, message: expect.stringContaining("Other hosts will cut") }],
  });
  expect(validate("---\nname: demo\n---\nDo it.").valid).toBe(false);
});

test.each(["Upper", "-lead", "trail-", "two--hyphens", "under_score", "x".repeat(65)])("the name %s fails", (name) => {
  expect(validate(skillText(name), name)).toMatchObject({
    valid: false,
    diagnostics: [{ severity: "error", line: 2 }],
  });
});

test.each([
  ["colour: red", "not a known key"],
  [`compatibility: ${"x".repeat(501)}`, "limit is 500"],
  ["compatibility:", "empty"],
  ["metadata: text", "map of text"],
  ["user-invocable: sometimes", "true or false"],
  ["allowed-tools: Bash(git", "no rule"],
  ["license: a: b", "not valid YAML"],
  ["name: demo", "duplicated"],
])("%j fails on its line", (extra, cause) => {
  const { valid, diagnostics } = validate(skillText("demo", extra));
  expect(valid).toBe(false);
  expect(diagnostics[0]).toMatchObject({ severity: "error", line: 4, message: expect.stringContaining(cause) });
});

test("counts a description in code points", () => {
  const text = (length: number) => `---\nname: demo\ndescription: ${"😀".repeat(length)}\n---\nDo it.`;
  expect([1024, 1025].map((length) => validate(text(length)).valid)).toEqual([true, false]);
});

test("another encoding fails with its cause", () => {
  const { diagnostics } = validate(Buffer.from(skillText("demo", "", "café"), "latin1"));
  expect(diagnostics).toMatchObject([{ severity: "error", message: expect.stringContaining("UTF-8") }]);
});

test.each([
  ["line\n".repeat(501), "501 lines"],
  ["word ".repeat(4100), "tokens"],
])("an oversized body is a warning", (body, cause) => {
  const diagnostics = [{ severity: "warning", message: expect.stringContaining(cause) }];
  expect(validate(skillText("demo", "", body))).toMatchObject({ valid: true, diagnostics });
});

test("warns of missing files, and of nothing else", () => {
  const body = [
    "See [this](references/my%20notes.md#top), [that](gone.md) and [the site](https://example.com/scripts/a.py).",
    "```",
    "python {baseDir}/scripts/gone.py scripts/here.py other/scripts/x.py scripts/*.py [a](sample.md)",
    "```",
    "Use `assets/gone.json`.",
  ].join("\n");
  const files = { "demo/references/my notes.md": "", "demo/scripts/here.py": "" };
  const { valid, diagnostics } = validate(skillText("demo", "", body), "demo", files);
  expect(valid).toBe(true);
  expect(diagnostics.map(({ line, message }) => [line, message.split('"')[1]])).toEqual([
    [5, "gone.md"],
    [7, "scripts/gone.py"],
    [9, "assets/gone.json"],
  ]);
});

test("takes a SKILL.md or a folder of skills, and refuses a path with none", () => {
  const root = folder({ "a/SKILL.md": skillText("a"), "b/SKILL.md": skillText("other"), "empty/x": "" });
  expect(validateSkills(join(root, "a/SKILL.md"))).toMatchObject({ valid: true, skills: 1 });
  expect(validateSkills(root)).toMatchObject({
    valid: false,
    skills: 2,
    diagnostics: [{ file: join(root, "b/SKILL.md") }],
  });
  expect(() => validateSkills(join(root, "empty"))).toThrow("no SKILL.md");
  expect(() => validateSkills(join(root, "gone"))).toThrow("does not exist");
});

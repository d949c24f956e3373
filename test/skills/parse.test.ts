import fc from "fast-check";
import { expect, test } from "vitest";
import { parseSkillText } from "../../src/skills/load.ts";
import { peekName } from "../../src/skills/split.ts";
import { seeded, skillText } from "./support.ts";

const parse = (extra: string) => parseSkillText(skillText("demo", extra), "demo");

test("reads every field", () => {
  const { skill, diagnostics } = parse(
    [
      "license: MIT",
      "compatibility: Needs git",
      "metadata:\n  release: 2.0\n  day: 2024-01-02",
      "allowed-tools: Read, Bash(python {baseDir}/scripts/*:*) Grep",
      "when_to_use: On Mondays",
      "version: 1.10",
      "model: small",
      "mode: true",
      "tags: [a, b c]",
      "user-invocable: false",
      "disable-model-invocation: True",
      "argument-hint: [file]",
    ].join("\n"),
  );
  expect(diagnostics).toEqual([]);
  expect(skill).toEqual({
    name: "demo",
    description: "Does demo.",
    license: "MIT",
    compatibility: "Needs git",
    metadata: { release: "2.0", day: "2024-01-02" },
    allowedTools: ["Read", "Bash(python {baseDir}/scripts/*:*)", "Grep"],
    whenToUse: "On Mondays",
    version: "1.10",
    model: "small",
    mode: true,
    tags: ["a", "b c"],
    userInvocable: false,
    disableModelInvocation: true,
    argumentHint: "[file]",
    extra: {},
    body: "Do it.",
  });
});

test.each([
  ["a BOM", (text: string) => `\uFEFF${text}`],
  ["CRLF", (text: string) => text.replaceAll("\n", "\r\n")],
  ["CR", (text: string) => text.replaceAll("\n", "\r")],
  ["spaces after the fences", (text: string) => text.replace(/^---(.*?)---/s, "--- $1--- ")],
  ["no final newline", (text: string) => text.trimEnd()],
])("%s changes nothing", (_, save) => {
  const text = skillText("demo", "allowed-tools:\n  - Read\n  - Bash(git:*)", "One\n\n---\n\nTwo");
  expect(parseSkillText(save(text), "demo")).toEqual(parseSkillText(text, "demo"));
  expect(peekName(save(text))).toBe("demo");
});

test("an unquoted colon loads with a warning, and the restrictions around it hold", () => {
  const text = "---\nname: demo\ndescription: Use when: asked,\n  or told\nallowed-tools:\n  - Read\n---\n";
  const { skill, diagnostics } = parseSkillText(text, "demo");
  expect(skill).toMatchObject({ description: "Use when: asked, or told", allowedTools: ["Read"] });
  expect(diagnostics).toEqual([{ severity: "warning", line: 3, message: expect.stringContaining("not valid YAML") }]);
});

test("unknown keys are kept and reported on their line", () => {
  const { skill, diagnostics } = parse("owner:\n  team: 7\n__proto__: x");
  expect(skill?.extra.owner).toEqual({ team: "7" });
  expect(diagnostics.map(({ line }) => line)).toEqual([4, 6]);
});

test("a misspelt or unclear restriction still restricts", () => {
  expect(parse("Allowed_Tools: Read").skill?.allowedTools).toEqual(["Read"]);
  expect(parse("allowed-tools:\n  Read: true").skill?.allowedTools).toEqual([]);
  expect(parse("disable-model-invocation: surely").skill?.disableModelInvocation).toBe(true);
});

test.each(["../up", "a/b", "a\\b", ".."])("the unsafe name %s gives way to the folder's", (name) => {
  expect(parseSkillText(skillText(name), "demo").skill?.name).toBe("demo");
});

test.each([
  ["# Only a body", "no YAML front matter"],
  ["---\nname: demo\n", "never closed"],
  ["---\nname: demo\n---\n", '"description" is missing'],
  ["---\n---\n", '"description" is missing'],
  [Buffer.from(skillText("demo"), "utf16le").toString(), "UTF-8"],
])("%j does not load", (text, cause) => {
  const { skill, diagnostics } = parseSkillText(text, "demo");
  expect(skill).toBeUndefined();
  expect(diagnostics.find(({ severity }) => severity === "error")?.message).toContain(cause);
});

test("front matter is never evaluated", () => {
  const code = "(globalThis.evaluated = true, { name: 'demo', description: 'x' })";
  expect(parseSkillText(`---js\n${code}\n---\n`, "demo").skill).toBeUndefined();
  expect(parse(`hook: !!js/function "function () { ${code} }"`).skill?.extra.hook).toBeTypeOf("string");
  expect(globalThis).not.toHaveProperty("evaluated");
});

test("aliases cannot blow up or loop", () => {
  const levels = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}, *k${n}]`);
  for (const yaml of [["k0: &k0 [x]", ...levels].join("\n"), "loop: &loop [*loop]"]) {
    const parsed = parse(yaml);
    expect(parsed.diagnostics[0]?.message).toContain("aliases");
    expect(JSON.stringify(parsed).length).toBeLessThan(20_000);
  }
});

test("parsing never throws, and a peeked name is the parsed name", () => {
  const value = fc.oneof(
    fc.constantFrom(
      "demo",
      '"demo"',
      "'x'",
      ">-\n  text",
      "|\n  text",
      "",
      '" "',
      "a: b",
      "[a",
      "# c",
      "a\n  b",
      "a\n\n  b",
    ),
    fc.string(),
  );
  const key = fc.constantFrom("name", "name", "description", "description", "Name", '"name"', "tags", "  x");
  const line = fc.tuple(key, value).map((pair) => pair.join(": "));
  fc.assert(
    fc.property(fc.array(line, { minLength: 2, maxLength: 3 }), (lines) => {
      const text = `---\n${lines.join("\n")}\n---\n`;
      const name = parseSkillText(text, "folder").skill?.name;
      expect([undefined, name]).toContain(peekName(text));
    }),
    { ...seeded, numRuns: 5000 },
  );
});

test.each([
  ["description: Posts to #general when asked", "Posts to #general when asked"],
  ["description: Posts to #general\n  when asked", "Posts to #general when asked"],
  ["description: #general gets the news", "#general gets the news"],
  ["description: Writes C# code\n# A comment", "Writes C# code"],
  ['description: "Posts" # A comment', "Posts"],
  ["description: # A comment\n  Posts", "Posts"],
  ["description: >\n  Posts to #general", "Posts to #general"],
])("%j is read whole", (entry, description) => {
  expect(parseSkillText(`---\n${entry}\nname: demo\n---\n`, "demo").skill?.description).toBe(description);
});

test.each([
  ["# Title\n\n<!-- note -->\nCounts the\nwords.\n\nMore.", "Counts the words."],
  ["# Title\nCounts.\n## Use\nMore.", "Counts."],
  ["# Only a title", "Only a title"],
])("with no description, %j gives its first paragraph", (body, description) => {
  expect(parseSkillText(`---\nname: demo\n---\n${body}`, "demo").skill?.description).toBe(description);
});

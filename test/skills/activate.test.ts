// biome-ignore-all lint/suspicious/noTemplateCurlyInString: skills write their placeholders so
import { expect, test } from "vitest";
import { activateSkill } from "../../src/skills/activate.ts";
import { createRegistry } from "../../src/skills/registry.ts";
import { folder, skillText } from "./support.ts";

function skill(extra: string, body?: string, files = {}) {
  return createRegistry({ skillDirs: [folder({ "SKILL.md": skillText("demo", extra, body), ...files })] }).get("demo");
}

test("gives the messages, the resources and the context", () => {
  const files = { "scripts/a.py": "", "notes.md": "", ".env": "", "venv/x.py": "" };
  const demo = skill("allowed-tools: Read Bash(python {baseDir}/*)\nmodel: small", "Run ${CLAUDE_SKILL_DIR}/a", files);
  const { instructions, resources, messages, context } = activateSkill(demo);
  expect(instructions).toBe(`Run ${demo.dir}/a`);
  expect(resources).toEqual(["notes.md", "scripts/a.py"]);
  expect(messages[0]).toEqual({ role: "user", visible: true, content: 'The "demo" skill is loading.' });
  expect(messages[1]).toMatchObject({ visible: false, content: expect.stringMatching(/Run .*- scripts\/a\.py/s) });
  const allowedTools = ["Read", `Bash(python ${demo.dir}/*)`];
  expect(context).toEqual({ skill: "demo", baseDir: demo.dir, allowedTools, model: "small" });
});

test.each([
  ["All: $ARGUMENTS", "a  b", "All: a  b"],
  ["$ARGUMENTS[1]|$ARGUMENTS[0]|$ARGUMENTS[2]|$ARGUMENTS[9]", `it's "b c" 'd'`, "b c|it's|d|"],
  ["$ARGUMENTS[0]", ["a b", "c"], "a b"],
  ["Nothing", "x", "Nothing\n\nARGUMENTS: x"],
  ["Nothing", "", "Nothing"],
  ["$ARGUMENTS", "$& {baseDir} $ARGUMENTS[0]", "$& {baseDir} $ARGUMENTS[0]"],
  ["Move $0 from $1 to $2.", "'a b' c d", "Move a b from c to d."],
  ["$0 then $1", "a", "a then $1"],
  [
    "$0 $1: $1,000 $1.50 $1k $10 $1-5 US$1 $B$1 $1 million",
    "a b",
    "a b: $1,000 $1.50 $1k $10 $1-5 US$1 $B$1 $1 million",
  ],
  ["Costs $2 a month", "a b c", "Costs $2 a month\n\nARGUMENTS: a b c"],
  ["Only $0", "a b", "Only a\n\nARGUMENTS: a b"],
  ["\\$0 \\\\$0 \\$ARGUMENTS \\$HOME", "a", "$0 \\\\a $ARGUMENTS \\$HOME"],
  ["!`date` costs $1", "", "!`date` costs $1"],
])("fills %j with %j", (body, given, expected) => {
  expect(activateSkill(skill("", body), { arguments: given }).instructions).toBe(expected);
});

test("honours who may invoke", () => {
  const [forUsers, forModels] = [skill("disable-model-invocation: true"), skill("user-invocable: false")];
  expect(() => activateSkill(forUsers)).toThrow("disable-model-invocation");
  expect(() => activateSkill(forModels, { invokedBy: "user" })).toThrow("user-invocable");
  expect(activateSkill(forUsers, { invokedBy: "user" }).instructions).toBe("Do it.");
  expect(activateSkill(forModels).instructions).toBe("Do it.");
});

test("drops rules for tools that the host does not offer", () => {
  const { context } = activateSkill(skill("allowed-tools: Read Bash(git:*)"), { hostTools: ["Read", "Write"] });
  expect(context.allowedTools).toEqual(["Read"]);
});

test("named arguments go by position, and a missing one is empty", () => {
  const demo = skill("arguments: [issue, base-branch, note]", "$issue-x $base-branch [$note] $issues $HOME");
  expect(activateSkill(demo, { arguments: "7 main" }).instructions).toBe("7-x main [] $issues $HOME");
});

test("the project's folder is filled in, and a plugin's only in a plugin", () => {
  const demo = skill("disallowed-tools: Edit(${CLAUDE_PROJECT_DIR}/a)", "${CLAUDE_PROJECT_DIR} ${CLAUDE_PLUGIN_ROOT}");
  const { instructions, context } = activateSkill(demo, { projectDir: "/work" });
  expect([instructions, context.disallowedTools]).toEqual(["/work ${CLAUDE_PLUGIN_ROOT}", ["Edit(/work/a)"]]);
});

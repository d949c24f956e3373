import fc from "fast-check";
import { expect, test } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { parseSkillText } from "../../src/skills/load.ts";
import { createRegistry } from "../../src/skills/registry.ts";
import { searchSkills } from "../../src/skills/search.ts";
import { seeded } from "./support.ts";

const more = { csharp: "Formats C# code.", sql: "Tunes a slow query.", zh: "生成每周销售报告", ru: "Считает слова" };
const skills = [
  ...createRegistry({ skillDirs: [packagePath("skills")] }).discover().skills,
  ...Object.entries(more).flatMap(
    ([name, text]) => parseSkillText(`---\ndescription: ${text}\n---\n`, name).skill ?? [],
  ),
];

test.each([
  ["which of my customers are about to churn?", "churn-prediction"],
  ["pull the text out of these PDFs", "pdf-processor"],
  ["Email-AB-Testing", "email-ab-testing"],
  ["C#", "csharp"],
  ["tuning queries", "sql"],
  ["帮我写销售报告", "zh"],
  ["СЛОВА", "ru"],
])("%j finds %s first", (task, name) => expect(searchSkills(skills, task)[0]?.name).toBe(name));

test("a task that shares no word finds nothing, and no text is a pattern", () => {
  expect(searchSkills(skills, "xylophone .* (")).toEqual([]);
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), (task) => searchSkills(skills.slice(-4), task).length <= 4),
    seeded,
  );
});

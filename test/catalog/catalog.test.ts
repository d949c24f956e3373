import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readExamples } from "../../src/authoring/examples.ts";
import { testSkill } from "../../src/authoring/test.ts";
import { packagePath } from "../../src/paths.ts";
import { decodeContent } from "../../src/run/serialize.ts";
import { validateSkills } from "../../src/skills/validate.ts";
import { folder } from "../backends/process/support.ts";
import { bundledRunner, filesUnder, installed, python, readable, serve, skillsDir, venvPackages } from "./harness.ts";

const promised = `
  lead-scoring-engine email-subject-scorer visitor-behavior-analysis reply-classification churn-prediction
  send-timing-optimizer cohort-analysis email-ab-testing email-ab-optimizer content-performance-analyzer
  campaign-performance-tracker ad-performance-optimizer trend-detection sentiment-tracker competitor-page-diff
  partner-fit-scorer cross-agent-intelligence data-pruner memory-consolidator feedback-hygiene intelligence-freshness
  adaptive-feedback-loop company-deep-research linkedin-prospector script-automation read-process-write
  search-analyze-report command-chain api-scaffolder code-reviewer config-validator pdf-processor schema-extraction`
  .trim()
  .split(/\s+/);
const skills = readdirSync(skillsDir).sort();
const bundled = bundledRunner();

/** The script and arguments of the first `bash` block, split into words by a real shell. */
function shownCall(skill: string) {
  const command = /```bash\n(.*?)\n```/s.exec(readFileSync(join(skillsDir, skill, "SKILL.md"), "utf8"))?.[1];
  const words = execFileSync("sh", ["-c", `printf '%s\\0' ${command}`], { encoding: "utf8" });
  const [program, script = "", ...argv] = words.split("\0").slice(0, -1);
  expect(`${program} ${script}`).toMatch(/^python3 scripts\/\w+\.py$/);
  return { script, argv };
}

test("every promised skill is bundled, and has its row in the manual", () => {
  expect(skills).toEqual(promised.toSorted());
  const rows = readFileSync(packagePath("docs/reference/bundled-skills.md"), "utf8").matchAll(
    /^\| \[([\w-]+)\]\(\.\.\/\.\.\/skills\/\1\/SKILL\.md\) \| (.*?) \|/gm,
  );
  const listed = [...rows].map(([, skill = "", scripts = ""]) => {
    for (const script of scripts.match(/\w+\.py/g) ?? [""]) {
      expect(readdirSync(join(skillsDir, skill, "scripts"))).toContain(script);
    }
    return skill;
  });
  expect(listed.sort()).toEqual(skills);
});

describe.each(skills)("%s", (skill) => {
  const dir = join(skillsDir, skill);
  const needsVenv = skill in venvPackages;
  const needsNetwork = skill === "company-deep-research";
  const examples = () => readExamples(join(dir, "examples.json"));

  test("validates strictly, without a warning", () => {
    expect(validateSkills(dir)).toEqual({ valid: true, skills: 1, diagnostics: [] });
    expect(existsSync(join(dir, "requirements.txt"))).toBe(needsVenv);
  });

  test("the call in SKILL.md runs", async (context) => {
    const { script, argv } = shownCall(skill);
    if (needsNetwork) {
      const site = await serve((_, response) =>
        response.setHeader("content-type", "text/html").end("<title>Home</title>"),
      );
      argv[0] = JSON.stringify({ ...JSON.parse(argv[0] ?? ""), url: site.url, allowPrivate: true });
    }
    const runner = needsVenv || needsNetwork ? (await installed(context, skill)).runner : bundled;
    const result = await runner.run({ skill, script, argv });
    expect([result.error, result.stderr, result.denied]).toEqual([undefined, "", []]);
    expect(result.stdout).not.toBe("");
    expect(result.backend).toBe(needsNetwork || skill === "schema-extraction" ? "process" : "sandbox");
  });

  test("its examples pass, a bad input among them", async (context) => {
    const { runner, dir: copy } = needsVenv ? await installed(context, skill) : { runner: bundled, dir };
    const report = await testSkill(runner, { name: skill, dir: copy });
    expect(report.examples.filter(({ status }) => status !== "passed")).toEqual([]);
    expect(new Set(examples().map((example) => example.expect?.exitCode ?? 0))).toEqual(new Set([0, 1]));
  });

  if (needsVenv) return;
  test("the sandbox prints and writes what native Python does", async (context) => {
    const calls = [...examples(), ...(needsNetwork ? [] : [{ name: "SKILL.md", ...shownCall(skill) }])];
    for (const { name, script = "", args, argv, stdin, env, files = {} } of calls as ReturnType<typeof examples>) {
      const request = {
        argv: argv ?? (args === undefined ? [] : [typeof args === "string" ? args : JSON.stringify(args)]),
        env,
      };
      const contents = Object.entries(files).map(([path, content]) => [path, decodeContent(content)]);
      const input = { files: Object.fromEntries(contents), stdin: stdin && decodeContent(stdin) };
      const cwd = folder(input.files);
      if (request.argv.some((word) => word.startsWith("assets")))
        cpSync(join(dir, "assets"), join(cwd, "assets"), { recursive: true });
      const before = filesUnder(cwd);
      const path = join(dir, script.includes("/") ? "" : "scripts", script);
      const native = await python(context, [path, ...request.argv], { cwd, env, stdin: input.stdin });
      const written = Object.entries(filesUnder(cwd)).filter(([file, content]) => before[file] !== content);
      const sandbox = readable(await bundled.run({ skill, script, ...request, ...input }));
      expect(sandbox, name).toMatchObject({ ...native, backend: "sandbox", denied: [] });
      expect(sandbox.files, name).toEqual(Object.fromEntries(written));
    }
  });
});

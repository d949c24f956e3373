import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder, skillText } from "../skills/support.ts";
import { cli } from "../support.ts";

const tree = {
  "skills/alpha/SKILL.md": skillText("alpha", "tags: [sales]\nuser-invocable: false", "Take $ARGUMENTS[1]."),
  "skills/alpha/scripts/get.py": "import urllib.request\nurllib.request.urlopen(input())\n",
  "skills/beta/SKILL.md": "---\nname: beta\ndescription: Use when: \u001b[2J asked\n---\nBody",
  "skills/broken/SKILL.md": "No front matter",
  "skills/old/alpha/SKILL.md": skillText("alpha"),
};
const inTree = (...args: string[]) => cli([...args, "--skill-dir", "skills"], { cwd: folder(tree) });

test("list prints the skills, and names the broken and the shadowed on stderr", () => {
  const { code, stdout, stderr } = inTree("list");
  expect([code, stdout]).toEqual([0, "alpha  Does alpha.\nbeta   Use when: \uFFFD[2J asked\n"]);
  expect(stderr).toContain(`${join("skills/broken/SKILL.md")}:1: error:`);
  expect(stderr).toContain(`${join("skills/old/alpha")}: "alpha" is shadowed by ${join("skills/alpha")}`);
});

test.each([[["--tag", "sales"]], [["DOES"]], [["--disable", "beta"]]])("list %j leaves one", (args) => {
  expect(JSON.parse(inTree("list", "--json", ...args).stdout).skills).toMatchObject([{ name: "alpha" }]);
});

test("show prints a skill, or why it cannot", () => {
  expect(inTree("show", "alpha").stdout).toMatch(/^invoked by +model\nfiles +scripts\/get\.py\n\nTake/m);
  expect(inTree("show", "broken")).toMatchObject({ code: 1, stderr: expect.stringContaining("no YAML front matter") });
  expect(inTree("show", "alhpa")).toMatchObject({ code: 1, stderr: expect.stringContaining("alpha") });
});

test("validate names file and line, and exits 1 on errors only", () => {
  const cwd = folder(tree);
  expect(cli(["validate", "skills/alpha"], { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("1 skill, 0 errors, 2 warnings\n"),
  });
  const stdout = expect.stringMatching(/^skills.beta.SKILL\.md:3: error:/);
  expect(cli(["validate", "skills/beta"], { cwd })).toMatchObject({ code: 1, stdout });
});

test("prompt prints the catalog or the tools", () => {
  expect(inTree("prompt").stdout).toContain("<skill><name>alpha</name><description>Does alpha.</description></skill>");
  expect(inTree("prompt", "--max-chars", "95").stderr).toContain("1 skill did not fit");
  expect(JSON.parse(inTree("prompt", "--tools").stdout)).toMatchObject([
    { name: "Skill" },
    { name: "run_skill_script" },
  ]);
});

test("activate fills in arguments, for those who may", () => {
  expect(inTree("activate", "alpha", "a", "b c", "--by", "model").stdout).toContain("Take b c.");
  expect(inTree("activate", "alpha")).toMatchObject({ code: 1, stderr: expect.stringContaining("user-invocable") });
});

test("audit says where a script needs more, and fails only with --check", () => {
  const { code, stdout } = inTree("audit", "alpha");
  expect([code, stdout]).toEqual([0, expect.stringContaining("scripts/get.py:2  network  urllib.request.urlopen")]);
  expect(inTree("audit", "./skills", "--check", "--json").code).toBe(1);
});

test("a new skill is found by name; test shows a change as a diff, and --update records it", () => {
  const cwd = folder();
  const run = (...args: string[]) => cli(args, { cwd, env: { HOME: folder() } });
  expect(run("new", "counter").code).toBe(0);
  expect(run("test", "counter")).toMatchObject({ code: 0, stdout: expect.stringContaining("2 passed, 0 failed") });
  const script = join(cwd, ".agents/skills/counter/scripts/count_words.py");
  writeFileSync(script, readFileSync(script, "utf8").replace("len(words)", "len(set(words))"));
  const stdout = expect.stringMatching(/- {2}"words": 6\n +\+ {2}"words": 4/);
  expect(run("test", ".agents/skills")).toMatchObject({ code: 1, stdout });
  expect(run("test", "counter", "--update").stdout).toContain("1 passed, 0 failed, 1 updated");
  expect(run("test", "counter").code).toBe(0);
});

test("test runs each of two skills that share a name", () => {
  const skill = (path: string) => ({
    [`${path}/SKILL.md`]: skillText("twin"),
    [`${path}/scripts/a.py`]: `print("${path}")`,
    [`${path}/examples.json`]: JSON.stringify([{ name: path, script: "a.py", expect: { stdout: `${path}\n` } }]),
  });
  expect(cli(["test", "."], { cwd: folder({ ...skill("one"), ...skill("two") }) }).stdout).toContain(
    "2 passed, 0 failed",
  );
});

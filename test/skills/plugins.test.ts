// biome-ignore-all lint/suspicious/noTemplateCurlyInString: skills write their placeholders so
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { activateSkill } from "../../src/skills/activate.ts";
import { createRegistry } from "../../src/skills/registry.ts";
import { writeTree } from "../support.ts";
import { folder, skillText } from "./support.ts";

afterEach(() => vi.unstubAllEnvs());

/** Claude Code's folder, with plugins as its installer leaves them, and a project. */
function install(files: Record<string, string>, installs: Record<string, (project: string) => object>) {
  const [config, project] = [folder(files), folder({ ".git/HEAD": "" })];
  const plugins = Object.entries(installs).map(([name, more]) => [
    `${name}@shop`,
    [{ scope: "user", installPath: join(config, "plugins/cache/shop", name, "2"), ...more(project) }],
  ]);
  writeTree(config, {
    "plugins/installed_plugins.json": JSON.stringify({ version: 2, plugins: Object.fromEntries(plugins) }),
  });
  vi.stubEnv("HOME", folder({ ".claude/skills/unused/SKILL.md": skillText("unused") }));
  vi.stubEnv("CLAUDE_CONFIG_DIR", config);
  vi.stubEnv("CLAUDE_PROJECT_DIR", project);
  return { config, project };
}
const cached = (path: string) => `plugins/cache/shop/${path}`;
const own = (registry = createRegistry()) =>
  registry.discover().skills.flatMap(({ name, scope }) => (scope === "bundled" ? [] : name));
const everywhere = () => ({});

test("finds the installed version of each plugin that is enabled here", () => {
  const names = ["on", "off", "local", "elsewhere", "here"];
  const files = Object.fromEntries(names.map((name) => [cached(`${name}/2/skills/${name}/SKILL.md`), skillText(name)]));
  const { project } = install(
    {
      ...files,
      [cached("on/1/skills/old/SKILL.md")]: skillText("old"),
      "settings.json": `\uFEFF${JSON.stringify({ enabledPlugins: { "off@shop": false, "local@shop": true } })}`,
    },
    {
      ...{ on: everywhere, off: everywhere, local: everywhere, gone: everywhere },
      elsewhere: () => ({ scope: "project", projectPath: "/another" }),
      here: (projectPath) => ({ scope: "project", projectPath }),
    },
  );
  writeTree(project, { ".claude/settings.local.json": '{"enabledPlugins": {"local@shop": false}}' });
  expect(own()).toEqual(["here", "on"]);
});

test("follows a manifest's and a marketplace's folders, but not out of the plugin", () => {
  install(
    {
      [cached("a/2/.claude-plugin/plugin.json")]: '{"skills": ["./more", "../1"]}',
      [cached("a/2/more/extra/SKILL.md")]: skillText("extra"),
      [cached("a/1/SKILL.md")]: skillText("outside"),
      [cached("b/2/SKILL.md")]: skillText("single"),
      [cached("c/2/.claude-plugin/marketplace.json")]: '{"plugins": [{"name": "c", "skills": ["./skills/mine"]}]}',
      [cached("c/2/skills/mine/SKILL.md")]: skillText("mine"),
      [cached("c/2/skills/theirs/SKILL.md")]: skillText("theirs"),
    },
    { a: everywhere, b: everywhere, c: everywhere },
  );
  expect(own()).toEqual(["extra", "mine", "single"]);
});

test("a plugin's skill answers to plugin:name, and is listed so when its name is taken", () => {
  const body = "${CLAUDE_PLUGIN_ROOT} ${CLAUDE_PROJECT_DIR}";
  const { config, project } = install(
    {
      "skills/review/SKILL.md": skillText("review"),
      [cached("a/2/skills/review/SKILL.md")]: skillText("review", "", body),
      [cached("a/2/skills/lint/SKILL.md")]: skillText("lint"),
    },
    { a: everywhere },
  );
  const registry = createRegistry();
  expect(own(registry)).toEqual(["a:review", "lint", "review"]);
  expect(["review", "a:review", "a:lint", "b:lint"].map((name) => registry.locate(name)?.name)).toEqual([
    "review",
    "a:review",
    "lint",
    undefined,
  ]);
  expect(activateSkill(registry.get("a:review")).instructions).toBe(`${join(config, cached("a/2"))} ${project}`);
  expect(own(createRegistry({ disabledSkills: ["a:review"] }))).toEqual(["lint", "review"]);
});

test("a checked-out plugin counts only within the folder that was named", () => {
  const dir = folder({ ".claude-plugin/plugin.json": '{"name": "kit"}', "skills/a/SKILL.md": skillText("a") });
  expect(createRegistry({ skillDirs: [dir] }).get("a").plugin).toEqual({ name: "kit", dir });
  expect(createRegistry({ skillDirs: [join(dir, "skills")] }).get("a").plugin).toBeUndefined();
});

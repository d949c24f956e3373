// biome-ignore-all lint/suspicious/noTemplateCurlyInString: skills write their placeholders so
import { spawnSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createRegistry, createRunner, type RunnerOptions } from "../../src/index.ts";
import { writePins } from "../../src/policy/write-pins.ts";
import { protectedPaths } from "../../src/run/protected-paths.ts";
import { createSession } from "../../src/tools/index.ts";
import { useServer } from "../mcp/support.ts";
import { skillText } from "../skills/support.ts";
import { scratchFolder, writeTree } from "../support.ts";

const root = scratchFolder();
const dir = writeTree(join(root, "kit-1.0"), {
  ".claude-plugin/plugin.json": '{"name": "kit"}',
  ".mcp.json": "token",
  "data/.token": "token",
  "data/rate.txt": "7",
  "scripts/helper.py": "FACTOR = 6",
  "scripts/total.py": `import helper, os, pathlib
top = pathlib.Path(__file__).parent.parent
print(helper.FACTOR * int((top / "data/rate.txt").read_text()), os.environ["CLAUDE_PLUGIN_ROOT"] == str(top))`,
  "skills/a/SKILL.md": skillText("a", "", "Run `python ${CLAUDE_PLUGIN_ROOT}/scripts/total.py`."),
  "skills/a/scripts/exec.py": "import sys\nexec(sys.stdin.read())",
  "skills/b/SKILL.md": skillText("b", "disallowed-tools: Read(*.key) Write"),
  "skills/b/scripts/b.py": "print('b')",
});
symlinkSync(".mcp.json", join(dir, "alias.json"));
const skillDirs = [root];
const total = { skill: "a", script: "${CLAUDE_PLUGIN_ROOT}/scripts/total.py" };
const look = "import os\nprint(sorted(os.listdir('/plugins/kit')), os.listdir('/plugins/kit/data'))";
const visible = "['data', 'scripts', 'skills'] ['rate.txt']\n";

async function start(options: RunnerOptions = {}) {
  const runner = await createRunner({ skillDirs, workers: 1, ...options });
  onTestFinished(() => runner.close());
  return runner;
}

test("a plugin's scripts run, and its folder is read-only and shows no hidden file", async () => {
  const runner = await start();
  expect((await runner.run(total)).stdout).toBe("42 True\n");
  const own = { skill: "a", script: "/plugins/kit/skills/a/scripts/exec.py" };
  expect((await runner.run({ ...own, stdin: look })).stdout).toBe(visible);
  const write = await runner.run({ ...own, stdin: "open('/plugins/kit/data/rate.txt', 'w')" });
  expect([write.denied, readFileSync(join(dir, "data/rate.txt"), "utf8")]).toEqual([["skill_write"], "7"]);
  for (const script of ["/plugins/kit/../kit/.mcp.json", "/plugins/kit/gone.py"]) {
    expect((await runner.run({ skill: "a", script })).error?.code).toBe("not_found");
  }
  const neighbour = await runner.run({ skill: "a", script: "/plugins/kit/skills/b/scripts/b.py" });
  expect(neighbour.error?.message).toContain("belongs to the skill in");
});

test.for(["unconfined", "confined"] as const)("a process that is %s runs them too", async (process, { skip }) => {
  if (process === "confined" && spawnSync("bwrap", ["--version"]).status !== 0) skip("bubblewrap is not installed");
  const runner = await start({ policy: { version: 1, skills: { a: { process } } } });
  expect(await runner.run(total)).toMatchObject({ stdout: "42 True\n", backend: expect.not.stringMatching("sandbox") });
  if (process === "confined")
    expect((await runner.run({ skill: "a", script: "exec.py", stdin: look })).stdout).toBe(visible);
});

test("a pin covers the plugin's visible files, and no saver writes there", async () => {
  const registry = createRegistry({ skillDirs });
  const policy = join(root, "policy.json");
  writePins(policy, [registry.get("a")], registry);
  writeTree(dir, { ".in_use": "1" });
  const runner = await start({ policy });
  expect((await runner.run(total)).ok).toBe(true);
  writeTree(dir, { "scripts/helper.py": "FACTOR = 6 " });
  expect((await runner.run(total)).error?.code).toBe("not_allowed");
  expect(await protectedPaths({ skillDirs }, root)).toContainEqual({ path: dir, what: "a plugin" });
});

test.for([undefined, "confined"] as const)(
  "a neighbour that the policy refuses cannot be seen: %s",
  async (process, { skip }) => {
    if (process && spawnSync("bwrap", ["--version"]).status !== 0) skip("bubblewrap is not installed");
    const code = "import os\nprint(sorted(os.listdir('/plugins/kit/skills')))";
    for (const [others, seen] of [
      [{}, "['a']\n"],
      [{ b: {} }, "['a', 'b']\n"],
    ] as const) {
      const runner = await start({
        policy: { version: 1, unlisted: "refuse", code: {}, skills: { a: { process }, ...others } },
      });
      expect((await runner.run({ skill: "a", script: "exec.py", stdin: code })).stdout).toBe(seen);
      expect((await runner.run({ skill: "a", code })).stdout).toBe(seen);
    }
  },
);

const server = useServer(["--skill-dir", root]);

test("over MCP the instructions' paths work", async () => {
  const script = /python (\S+)`/.exec((await server.call("activate_skill", { skill: "a" })).text)?.[1];
  expect((await server.call("run_skill_script", { skill: "a", script })).text).toBe("42 True");
  const read = (path: string) => server.call("read_skill_file", { skill: "a", path: `/plugins/kit/${path}` });
  expect([(await read("data/rate.txt")).text, (await read(".mcp.json")).isError]).toEqual(["7", true]);
});

test("and in a session", async () => {
  const session = createSession({ runner: await start(), registry: createRegistry({ skillDirs }) });
  const command = /`(.*)`/.exec((await session.call("Skill", { skill: "a" })).text)?.[1];
  expect((await session.call("Bash", { command })).text.trim()).toBe("42 True");
  expect((await session.call("Bash", { command: "cat /plugins/kit/data/rate.txt" })).text).toBe("7");
  expect((await session.call("Read", { file_path: "/plugins/kit/data/rate.txt" })).text).toContain("7");
  expect((await session.call("Read", { file_path: "/plugins/kit/.mcp.json" })).isError).toBe(true);
  expect((await session.call("Grep", { pattern: "token", path: "/plugins/kit" })).text).not.toContain(".token");
  expect((await session.call("Skill", { search: "does b" })).text).toContain("<name>b</name>");
});

test("a session enforces disallowed-tools, also within a search", async () => {
  const files = { "keys/a.key": "needle", "notes.txt": "needle" };
  const session = createSession({ runner: await start(), registry: createRegistry({ skillDirs }), files });
  await session.call("Skill", { skill: "b" });
  expect((await session.call("Write", { file_path: "x", content: "" })).text).toContain("disallows Write");
  expect((await session.call("Read", { file_path: "keys/a.key" })).isError).toBe(true);
  for (const command of [
    "cat keys/*",
    "cd keys && head a.key",
    "cat < keys/a.key",
    "cp keys/a.key /tmp/x; cat /tmp/x",
  ]) {
    expect((await session.call("Bash", { command })).text).not.toContain("needle");
  }
  expect((await session.call("Grep", { pattern: "needle" })).text).toMatch(/^notes\.txt[^\n]*$/);
});

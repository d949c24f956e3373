import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { createRegistry, createRunner } from "../../../../src/index.ts";
import { packagePath } from "../../../../src/paths.ts";
import { createSession } from "../../../../src/tools/index.ts";
import { cli, writeSkill } from "../../../support.ts";
import { folder, need } from "../support.ts";
import { needConfinement } from "./support.ts";

needConfinement();

const scripts = {
  "scripts/a.sh": 'echo "$1 in $PWD"; echo made > made.txt',
  "scripts/b.mjs": "process.stdin.on('data', (data) => console.log(String(data).trim().toUpperCase()))",
  "scripts/status.sh": "cd repo; git status --short; git ls-files -s | cut -c1-6",
  "scripts/commit.sh": "cd repo; git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m two",
};

test("git sees a repository as it is, and .git is never saved in place", (context) => {
  need(context, "git");
  const cwd = folder({ "repo/file": "", "repo/tool": "#!/bin/sh", "repo/sub/file": "" });
  const prepare = `cd repo; ln -s file to-file; ln -s sub to-folder; ln -s ../absent out
git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm one; echo more > file`;
  execFileSync("sh", ["-ec", prepare], { cwd });
  const flags = ["--skill-dir", writeSkill(folder(), "demo", scripts), "--fallback", "confined"];
  const run = (script: string, ...more: string[]) =>
    cli(["run", "demo", script, ...flags, "--input", "repo", "--input", "repo/.git", ...more], { cwd });

  const { stdout, stderr } = run("status.sh");
  expect(stdout, stderr).toBe(" M file\n100644\n120000\n100644\n120000\n120000\n100755\n");
  expect(readdirSync(cwd)).toEqual(["repo"]);
  const log = () => readFileSync(join(cwd, "repo/.git/logs/HEAD"), "utf8");
  const before = log();
  expect(run("commit.sh", "--output", ".", "--overwrite").stderr).toMatch(/saved .* in skillcell-output/);
  expect(log()).toBe(before);
});

test("a session's Bash runs a skill's shell and JavaScript, and never a model's", async () => {
  const options = { skillDirs: [writeSkill(folder(), "demo", scripts)], fallback: "confined" } as const;
  const runner = await createRunner(options);
  onTestFinished(() => runner.close());
  const session = createSession({ runner, registry: createRegistry(options), files: { "d/own.sh": "echo own" } });
  session.activate("demo");
  const bash = (command: string) => session.call("Bash", { command });

  const line =
    "bash scripts/a.sh x | node scripts/b.mjs; ./scripts/a.sh y; cd d; sh /skills/demo/scripts/a.sh z; cat made.txt";
  expect(await bash(line)).toEqual({ text: "X IN /WORK\ny in /work\nz in /work/d\nmade", isError: false });
  for (const command of [
    "bash own.sh",
    "./own.sh",
    "bash -c 'echo own'",
    "node -e 1",
    "python /skills/demo/scripts/a.sh",
  ]) {
    const { text, isError } = await bash(command);
    expect([isError, /^own$| in \/work\/d$/m.test(text)], text).toEqual([true, false]);
  }
});

test("MCP runs a shell script under --fallback", async () => {
  const client = new Client({ name: "test", version: "1" });
  const args = [
    packagePath("dist/cli.js"),
    "mcp",
    "--skill-dir",
    writeSkill(folder(), "demo", scripts),
    "--fallback",
    "confined",
  ];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, stderr: "ignore" }));
  onTestFinished(() => client.close());
  const result = await client.callTool({
    name: "run_skill_script",
    arguments: { skill: "demo", script: "a.sh", argv: ["m"] },
  });
  expect(result.isError).toBeFalsy();
  expect(JSON.stringify(result.content)).toContain("m in /work");
});

// The examples, with the real frameworks, and the packed package under bundlers and other runtimes.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { basename, join } from "node:path";
import { buildSync } from "esbuild";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { scratchFolder, writeTree } from "../support.ts";

const app = scratchFolder();
const env = {
  ...process.env,
  NODE_ENV: undefined,
  NEXT_TELEMETRY_DISABLED: "1",
  DENO_NO_UPDATE_CHECK: "1",
  DO_NOT_TRACK: "1",
};

function run(program: string, ...args: string[]) {
  const { status, stdout, stderr } = spawnSync(program, args, { cwd: app, env, encoding: "utf8", timeout: 200_000 });
  return { status, output: stdout + stderr };
}
const node = (...args: string[]) => run(process.execPath, ...args);
const scored = { status: 0, output: expect.stringContaining('"score": 70') };
const bundled = { status: 1, output: expect.stringContaining("Mark the package as external") };

const main = `import { createRunner } from "skillcell";
import { runSkillScriptTool } from "skillcell/tools";
const args = '{"subject": "Quick question about your AI strategy"}';
createRunner()
  .then((runner) => runSkillScriptTool(runner).call({ skill: "email-subject-scorer", script: "score_subject.py", args }))
  .then(({ text }) => console.log(text));`;

const types = `import { Agent } from "@openai/agents";
import type { ToolSet } from "ai";
import { createAgent, tool } from "langchain";
import { aiSdkTools, langChainTools, openAiAgentsTools } from "skillcell/tools";
export const tools: ToolSet = aiSdkTools([]);
new Agent({ name: "a", tools: openAiAgentsTools([]) });
createAgent({ model: "a", tools: langChainTools([], tool) });`;

beforeAll(() => {
  cpSync(packagePath("examples"), app, {
    recursive: true,
    filter: (path) => !/^(?:node_modules|\.next)$/.test(basename(path)),
  });
  writeTree(app, { "main.js": main, "types.ts": types });
  const npm = (...args: string[]) => execFileSync("npm", args, { cwd: app, stdio: "pipe" }).toString().trim();
  const packed = execFileSync("npm", ["pack", "--ignore-scripts", "--pack-destination", app], {
    cwd: packagePath(""),
    stdio: "pipe",
  });
  npm("pkg", "set", `dependencies.skillcell=file:${packed.toString().trim().split("\n").at(-1)}`);
  npm("install", "--prefer-offline", "--no-audit", "--no-fund", "webpack@5", "deno@2", "bun@1");
}, 600_000);

test.each(["ai-sdk.js", "openai-agents.js", "langchain.js"])("%s loads a skill and runs its script", (file) => {
  expect(node(file)).toEqual(scored);
});

test("each framework's types take the tools", () => {
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022"];
  expect(node(packagePath("node_modules/typescript/bin/tsc"), ...flags, "types.ts")).toEqual({ status: 0, output: "" });
});

test.each(["esm", "cjs"] as const)("esbuild's %s bundle works with the package external, or says so", (format) => {
  const outfile = join(app, format === "esm" ? "out/main.mjs" : "out/main.cjs");
  const results = [["skillcell"], []].map((external) => {
    const entryPoints = [join(app, "main.js")];
    buildSync({ entryPoints, outfile, format, external, bundle: true, platform: "node", logLevel: "error" });
    return node(outfile);
  });
  expect(results).toEqual([scored, bundled]);
});

test("webpack's bundle works with the package external, or says so", { timeout: 180_000 }, () => {
  const results = [String.raw`[/^skillcell(\/|$)/]`, "[]"].map((externals) => {
    const config = `{ mode: "none", target: "node20", entry: "./main.js", output: { filename: "main.cjs" },
      externalsType: "import", externals: ${externals} }`;
    expect(
      node("-e", `require("webpack")(${config}, (error, stats) => console.log(error ?? stats.hasErrors()))`).output,
    ).toBe("false\n");
    return node("dist/main.cjs");
  });
  expect(results).toEqual([scored, bundled]);
});

test.for([true, false])(
  "a Next.js route works, or says what to do (external: %s)",
  { timeout: 300_000 },
  async (external) => {
    if (!external)
      writeTree(app, { "next/next.config.js": `export default { turbopack: { root: ${JSON.stringify(app)} } };` });
    const next = "node_modules/next/dist/bin/next";
    const built = node(next, "build", "next");
    expect(built.status, built.output).toBe(0);
    const server = spawn(process.execPath, [next, "start", "next", "-H", "127.0.0.1", "-p", "0"], { cwd: app, env });
    const exited = once(server, "exit");
    onTestFinished(async () => void (server.kill("SIGKILL") && (await exited)));
    let log = "";
    for (const stream of [server.stdout, server.stderr]) {
      stream.on("data", (data) => {
        log += data;
      });
    }
    await expect.poll(() => log, { timeout: 60_000 }).toContain("Ready");
    const url = `${/http:\/\/127\.0\.0\.1:\d+/.exec(log)?.[0]}/api/score`;
    const response = await fetch(url, { method: "POST", body: '{"subject": "Hi"}' });
    if (external) expect(await response.json()).toMatchObject({ score: 40 });
    else await expect.poll(() => log).toContain('serverExternalPackages: ["skillcell"]');
  },
);

test.each([
  ["Deno", ["run", "-A"]],
  ["Bun", []],
])("%s is refused at once, with the reason", (name, args) => {
  expect(run(join(app, "node_modules/.bin", name.toLowerCase()), ...args, "main.js")).toEqual({
    status: 1,
    output: expect.stringContaining(`${name} cannot stop a thread`),
  });
});

import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, copyFileSync, cpSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { wheel } from "../packages/support.ts";
import { scratchFolder, writeTree } from "../support.ts";

const scratch = scratchFolder();
chmodSync(scratch, 0o755);
const npm = (cwd: string, ...args: string[]) => execFileSync("npm", args, { cwd, stdio: "pipe" }).toString();

/** A PATH that has Node and nothing else: no Python, and no shell. */
const bin = join(scratch, "bin");
mkdirSync(bin);
copyFileSync(process.execPath, join(bin, "node"));
const cache = join(scratch, "cache");
mkdirSync(cache);
chmodSync(cache, 0o777);

/** Root can write anywhere, so it runs the package as nobody, and in a network namespace with no interface up. */
const isRoot = process.getuid?.() === 0;
const confined = ["--net", "--setuid=65534", "--setgid=65534"];
const unshare = spawnSync("sh", ["-c", "command -v unshare"]).stdout.toString().trim();
const canConfine = isRoot && unshare !== "" && spawnSync(unshare, [...confined, "true"]).status === 0;

const library = `import { createRunner, type RunResult } from "skillcell";
import { createSession } from "skillcell/tools";
import { testSkill } from "skillcell/authoring";
import { createMcpHandler } from "skillcell/mcp";
const runner = await createRunner();
createMcpHandler().check({ name: "ana", runner });
const result: RunResult = await runner.run({ skill: "email-subject-scorer", script: "score_subject.py", args: { subject: "Hi" } });
// @ts-expect-error Only a failure has an error.
const _message: string = result.error?.message;
console.log(result.ok ? result.stdout : result.error.code, typeof createSession, typeof testSkill);
`;

const messages = [
  {
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "t", version: "1" } },
  },
  { method: "notifications/initialized" },
  {
    id: 2,
    method: "tools/call",
    params: {
      name: "run_skill_script",
      arguments: { skill: "email-subject-scorer", script: "score_subject.py", args: '{"subject": "Hi"}' },
    },
  },
];
const mcpClient = `import { spawn } from "node:child_process";
const server = spawn("node", ["node_modules/.bin/skillcell", "mcp"], { stdio: ["pipe", "pipe", "inherit"] });
for (const message of ${JSON.stringify(messages)}) server.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\\n");
for await (const line of (await import("node:readline")).createInterface(server.stdout)) {
  const { id, result } = JSON.parse(line);
  if (id === 2) { console.log(result.content[0].text); server.stdin.end(); }
}`;

const sources = {
  "the packed package, with --ignore-scripts": () => {
    const name = npm(packagePath(""), "pack", "--ignore-scripts", "--pack-destination", scratch)
      .trim()
      .split("\n")
      .at(-1);
    return ["--ignore-scripts", join(scratch, name)];
  },
  "a git URL": () => [
    `git+${pathToFileURL(packagePath(""))}#${execFileSync("git", ["rev-parse", "HEAD"]).toString().trim()}`,
  ],
};

describe.each(Object.entries(sources))("installed from %s, read-only and with no Python", (name, source) => {
  const app = join(scratch, `my app ${name.length}`);
  const node = (...args: string[]) => {
    const [program, ...rest] = [...(canConfine ? [unshare, ...confined] : []), join(bin, "node"), ...args];
    const env = { PATH: bin, HOME: app, XDG_CACHE_HOME: cache };
    const { status, stdout, stderr } = spawnSync(program, rest, { cwd: app, env, encoding: "utf8" });
    expect(status, stdout + stderr).toBe(0);
    return { stdout, stderr };
  };
  const skillcell = (...args: string[]) => node("node_modules/.bin/skillcell", ...args);

  beforeAll(() => {
    const compilerOptions = { strict: true, module: "nodenext", target: "es2022", types: ["node"] };
    writeTree(app, {
      "package.json": '{ "type": "module" }',
      "tsconfig.json": JSON.stringify({ compilerOptions, files: ["main.ts"] }),
      "main.ts": library,
      "client.js": mcpClient,
      ...Object.fromEntries(Object.entries(wheel("tiny")).map(([file, bytes]) => [`wheels/${file}`, bytes])),
    });
    npm(app, "install", "--prefer-offline", ...source(), "@types/node@20");
    execFileSync(process.execPath, [packagePath("node_modules/typescript/bin/tsc"), "-p", app], { stdio: "inherit" });
    execFileSync("chmod", ["-R", "a+rX,a-w", app]);
    return () => execFileSync("chmod", ["-R", "u+w", app]);
  }, 600_000);

  test("the library and its types work", () => {
    expect(node("main.js")).toEqual({ stdout: expect.stringMatching(/"score": 40.*function function/s), stderr: "" });
  });

  test("the command line works", () => {
    expect(skillcell("run", "email-subject-scorer", "score_subject.py", "--args", '{"subject": "Hi"}').stdout).toMatch(
      '"score": 40',
    );
    expect(skillcell("list").stdout).toMatch("lead-scoring-engine");
    expect(skillcell("audit", "email-subject-scorer").stdout).toMatch("score_subject.py");
  });

  test("code and a package run", () => {
    expect(skillcell("exec", "--packages", "wheels", "-c", "import tiny; print(tiny.version)").stdout).toBe("1.0\n");
  });

  test("a cell goes on from a saved state, with a package", () => {
    const program = `import { createRunner } from "skillcell";
const runner = await createRunner({ packages: "wheels" });
const saved = await (await runner.run({ cell: "import tiny; x = 41" })).state.save();
console.log((await runner.run({ cell: "x + 1, tiny.version", state: await runner.loadState(saved) })).value);`;
    expect(node("--input-type=module", "-e", program).stdout).toBe("(42, '1.0')\n");
  });

  test("a compiled package runs", (context) => {
    const built = process.env.SKILLCELL_TEST_WHEELS;
    if (!built) return context.skip("SKILLCELL_TEST_WHEELS is not set");
    cpSync(built, join(scratch, "wheels"), { recursive: true });
    execFileSync("chmod", ["-R", "a+rX", join(scratch, "wheels")]);
    const code = "import numpy; print(numpy.linalg.det(numpy.eye(2) * 3).round())";
    expect(skillcell("exec", "--packages", join(scratch, "wheels"), "-c", code).stdout).toBe("9.0\n");
  });

  test("the MCP server works", () => {
    expect(JSON.parse(node("client.js").stdout).score).toBe(40);
  });

  test.runIf(name.includes("packed") && (canConfine || !isRoot))(
    "a lost image is built again, in the user's cache",
    () => {
      const images = join(app, "node_modules/skillcell/pyodide-cache");
      execFileSync("chmod", ["-R", "u+w", join(images, "..")]);
      rmSync(images, { recursive: true });
      execFileSync("chmod", ["-R", "a-w", join(images, "..")]);
      expect(node("main.js").stderr).toMatch("building the runtime image");
      expect(readdirSync(join(cache, "skillcell")).filter((name) => /^[\da-f]{16}$/.test(name))).toHaveLength(1);
      expect(node("main.js").stderr).toBe("");
    },
    300_000,
  );
});

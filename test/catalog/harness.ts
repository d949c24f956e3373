import { execFile, spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, join, relative } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { createRunner, type Runner, type RunRequest, type RunResult } from "../../src/index.ts";
import { packagePath } from "../../src/paths.ts";
import { folder, need, text } from "../backends/process/support.ts";

type Context = Parameters<typeof need>[0];

export const skillsDir = packagePath("skills");
export const now = "2026-03-01T00:00:00Z";
export const daysAgo = (days: number) => new Date(Date.parse(now) - days * 86_400_000).toISOString();
export const seeded = { seed: 7, numRuns: 40 };
export const asset = (skill: string, name: string) => readFileSync(join(skillsDir, skill, "assets", name), "utf8");

/** A result whose files are text, and whose JSON can be read without casts. */
export function readable(result: RunResult) {
  const files = Object.fromEntries(Object.entries(result.files).map(([path, content]) => [path, text(content)]));
  return { ...result, files, json: result.json as ReturnType<typeof JSON.parse> };
}

/** A runner over the bundled skills, for the length of a test file. */
export function bundledRunner() {
  let runner: Runner;
  beforeAll(async () => {
    runner = await createRunner({ skillDirs: [skillsDir], workers: 1 });
  });
  afterAll(() => runner.close());
  return { run: (request) => runner.run(request), close: () => runner.close() } satisfies Runner;
}

/** Calls a script in the sandbox. An array is its argument list, and anything else its JSON argument. */
export function sandboxed(skill: string, script: string) {
  const runner = bundledRunner();
  return async (input: unknown, files?: RunRequest["files"]) => {
    const call = Array.isArray(input) ? { argv: input } : { args: input };
    return readable(await runner.run({ skill, script, files, now, ...call }));
  };
}

/** The run failed with a message that holds `cause`, not with a traceback, and changed no file. */
export function expectRefusal(result: ReturnType<typeof readable>, cause: string) {
  expect(result.json?.error ?? result.stdout + result.stderr).toContain(cause);
  expect(result.stderr).not.toContain("Traceback");
  expect([result.exitCode, result.files, result.deleted]).toEqual([1, {}, []]);
}

/** Runs the Python on PATH. It gets no proxy settings, so that loopback requests stay on this machine. */
export function python(
  context: Context,
  argv: readonly string[],
  { cwd = folder(), stdin = "" as string | Uint8Array, env = {} } = {},
) {
  const program = need(context, "python3");
  const clean = {
    PATH: process.env.PATH,
    HOME: process.env.HOME,
    PYTHONUTF8: "1",
    PYTHONDONTWRITEBYTECODE: "1",
    ...env,
  };
  return new Promise<{ exitCode: number | null; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(program, argv, { cwd, env: clean, maxBuffer: 2 ** 26 }, (_error, stdout, stderr) =>
      resolve({ exitCode: child.exitCode, stdout, stderr }),
    );
    child.stdin?.on("error", () => {}).end(stdin);
  });
}

/** Where the Python on PATH keeps these modules. Without one the test is skipped, or fails in CI. */
export function needModules(context: Context, ...names: string[]) {
  const code =
    "import sys, importlib.util as u\nfor s in map(u.find_spec, sys.argv[1:]): print((s.submodule_search_locations or [s.origin])[0])";
  const { status, stdout } = spawnSync(need(context, "python3"), ["-c", code, ...names], { encoding: "utf8" });
  if (status === 0) return stdout.trim().split("\n");
  if (process.env.CI === "true") throw new Error(`python3 lacks one of ${names}`);
  return context.skip(`python3 lacks one of ${names}`);
}

export const venvPackages: Record<string, string[]> = {
  "pdf-processor": ["pypdf", "typing_extensions"],
  "schema-extraction": ["pydantic", "pydantic_core", "annotated_types", "typing_extensions", "typing_inspection"],
};

/** A copy of a skill, with a venv that holds the real packages, and a runner that grants what the skill asks for. */
export async function installed(context: Context, skill: string) {
  const dir = join(folder(), skill);
  cpSync(join(skillsDir, skill), dir, { recursive: true, filter: (path) => !/^\.?venv$/.test(basename(path)) });
  if (venvPackages[skill]) {
    const modules = needModules(context, ...venvPackages[skill]);
    expect(await python(context, ["-m", "venv", "--without-pip", join(dir, "venv")])).toMatchObject({ exitCode: 0 });
    const [version = ""] = readdirSync(join(dir, "venv/lib"));
    for (const module of modules) {
      cpSync(module, join(dir, "venv/lib", version, "site-packages", basename(module)), { recursive: true });
    }
  }
  const allowProcess = ["schema-extraction", "company-deep-research"].includes(skill) ? [dir] : [];
  const runner = await createRunner({ skillDirs: [dir], workers: 1, allowProcess });
  onTestFinished(() => runner.close());
  return { dir, runner };
}

export function filesUnder(dir: string) {
  const entries = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries.map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [relative(dir, path), readFileSync(path, "utf8")]));
}

/** A loopback site, for the length of a test. */
export async function serve(listener: RequestListener) {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url ?? "");
    listener(request, response);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { createProcessBackend } from "../../../src/backends/process/backend.ts";
import type { ProcessJob } from "../../../src/backends/process/place.ts";
import { oldestMinor, programsNamed } from "../../../src/backends/process/python.ts";
import { Deadline } from "../../../src/contract/job.ts";
import { defaultLimits, type Limits } from "../../../src/contract/limits.ts";

type Context = { skip(note: string): never };

function lack(context: Context, note: string): never {
  if (process.env.CI === "true") throw new Error(note);
  return context.skip(note);
}

/** The path of a program that a test needs. Without it the test is skipped, or fails in CI. */
export function need(context: Context, name: string) {
  if (name === "python3") return needPython(context);
  return programsNamed(name).next().value ?? lack(context, `${name} is not on PATH`);
}

let pythonMinor: number | undefined;

/** The same for a Python of 3.`minor` or later. The one that comes with macOS is 3.9. */
export function needPython(context: Context, minor = oldestMinor) {
  const path = programsNamed(process.platform === "win32" ? "python" : "python3").next().value;
  pythonMinor ??= path ? Number(spawnSync(path, ["-c", "import sys; print(sys.version_info[1])"]).stdout) : 0;
  return pythonMinor >= minor ? path : lack(context, `python3 on PATH is missing, or older than 3.${minor}`);
}

/** A folder that lasts for one test. Files that start with `#!` are executable. */
export function folder(files: Record<string, string | Uint8Array> = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "process-test-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
  }
  return dir;
}

export const bytes = (text: string) => new TextEncoder().encode(text);
export const text = (data: Uint8Array) => new TextDecoder().decode(data);

type Overrides = Partial<ProcessJob> & { root?: string; script?: string; module?: string; timeoutMs?: number };

export function jobFor(source: string, overrides: Overrides = {}): ProcessJob {
  const { script: path = "scripts/main.py", root = folder({ [path]: source }), module, timeoutMs, ...rest } = overrides;
  return {
    skill: "demo",
    entry: module ? { kind: "module", path, name: module } : { kind: "script", path },
    mounts: { "/skills/demo": { kind: "disk", root } },
    argv: [],
    stdin: new Uint8Array(),
    env: {},
    files: new Map(),
    tmpFiles: new Map(),
    deadline: new Deadline(timeoutMs ?? 30_000),
    now: "2020-01-01T00:00:00.000Z",
    seed: 0,
    entropy: "00",
    ...rest,
  };
}

export function backendWith(limits: Partial<Limits> = {}, concurrency = 2) {
  const backend = createProcessBackend({ concurrency, limits: { ...defaultLimits, ...limits } });
  onTestFinished(() => backend.close());
  return backend;
}

export async function run(source: string, overrides: Overrides = {}, limits: Partial<Limits> = {}) {
  const outcome = await backendWith(limits).run(jobFor(source, overrides));
  const files = Object.fromEntries(outcome.files.map(([path, content]) => [path, text(content)]));
  return { ...outcome, stdout: text(outcome.stdout), stderr: text(outcome.stderr), files };
}

/** A zombie counts as dead: in a container nothing may be there to collect it. */
export function isAlive(pid: number) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).includes("Z");
  } catch (error) {
    if ((error as { status?: number }).status === 1) return false;
    throw error;
  }
}

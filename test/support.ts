import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { createRunner, type Runner, type RunnerOptions, type RunRequest } from "../src/index.ts";
import { packagePath } from "../src/paths.ts";

export const windows = process.platform === "win32";

export type Files = Record<string, string | Uint8Array>;

/** A folder that is removed after the calling file's tests. Call it at the top of the file. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "skillcell-test-")));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function writeTree(folder: string, files: Files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export const writeSkill = (root: string, name: string, files: Files) =>
  writeTree(join(root, name), { "SKILL.md": `---\nname: ${name}\ndescription: A test skill.\n---\n`, ...files });

/** A runner over an empty folder of skills, for the calling file's tests. */
export function useRunner(options: RunnerOptions = {}) {
  const root = scratchFolder();
  let runner: Runner;
  let count = 0;
  beforeAll(async () => {
    runner = await createRunner({ skillDirs: [root], workers: 1, ...options });
  });
  afterAll(() => runner.close());
  const add = (files: Files | string) => {
    const skill = `skill-${++count}`;
    writeSkill(root, skill, typeof files === "string" ? { "scripts/main.py": files } : files);
    return { skill, script: "main.py" };
  };
  return {
    root,
    add,
    run: (request: RunRequest) => runner.run(request),
    loadState: (bytes: Uint8Array) => runner.loadState(bytes),
    /** Runs a new skill: these files, or this `scripts/main.py`. */
    python: (files: Files | string, request: Partial<RunRequest> = {}) => runner.run({ ...add(files), ...request }),
  };
}

export function cli(args: string[], options: { cwd?: string; input?: string | Uint8Array; env?: object } = {}) {
  const env = { ...process.env, ...options.env };
  const done = spawnSync(process.execPath, [packagePath("dist/cli.js"), ...args], { ...options, env });
  return { code: done.status, stdout: done.stdout.toString(), stderr: done.stderr.toString(), bytes: done.stdout };
}

export const text = (bytes: Uint8Array | undefined) => bytes && new TextDecoder().decode(bytes);

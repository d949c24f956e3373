/** The cache folder, and running each step of a build in it once. */

import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, homedir } from "node:os";
import { dirname, join, resolve } from "node:path";

const CACHE = resolve(process.env.SKILLCELL_WHEELS_CACHE || join(homedir(), ".cache/skillcell-wheels"));

export const JOBS = String(availableParallelism());

export const cachePath = (...parts: string[]): string => join(CACHE, ...parts);

export type Env = Record<string, string>;

/** Runs a program with the toolchain first on PATH. */
export function run(command: string[], { cwd, env }: { cwd?: string; env?: Env } = {}): void {
  const [program = "", ...args] = command;
  const PATH = `${cachePath("toolchain/bin")}:${process.env.PATH}`;
  const { error, status, signal } = spawnSync(program, args, {
    cwd,
    env: { ...process.env, PATH, ...env },
    stdio: "inherit",
  });
  if (error) throw new Error(`Could not start ${program}: ${error.message}`);
  if (status !== 0) throw new Error(`${command.join(" ")} ended with ${signal ?? `exit code ${status}`}`);
}

/** Does a step unless it has been finished with the same `inputs`. An interrupted one is done again. */
export function once(name: string, inputs: unknown, step: () => void): void {
  const stamp = cachePath("done", name);
  const key = JSON.stringify(inputs);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === key) return;
  rmSync(stamp, { force: true });
  step();
  write(stamp, key);
}

export function write(path: string, content: string | Uint8Array, mode?: number): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
}

export function emptyFolder(path: string): string {
  rmSync(path, { recursive: true, force: true });
  mkdirSync(path, { recursive: true });
  return path;
}

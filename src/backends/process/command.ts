import { writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { type Job, skillFolder } from "../../contract/job.ts";
import { packagePath } from "../../paths.ts";
import { searchPath } from "./python.ts";
import type { Scratch } from "./scratch.ts";

export interface Command {
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

/** Well under every system's limit, even after quoting or as UTF-8: Windows allows 32,767 characters in all. */
const commandLineCharacters = 8000;

/**
 * How to start a job. A plain script is `python script.py args`. The launcher takes over for a module, for long
 * arguments, and for the request's variables: set after start-up, they cannot make the interpreter load other code.
 */
export function commandFor(job: Job, python: string, scratch: Scratch): Command {
  const { entry } = job;
  if (entry.kind === "code") throw new Error("code never runs as a process");
  const root = skillFolder(job) as string;
  const script = join(root, entry.path);
  const module = entry.kind === "module" ? entry.name : "";
  const variables = Object.entries(job.env).map(([name, value]) => `${name}=${value}`);
  const length = job.argv.reduce((sum, arg) => sum + arg.length + 3, 0);
  let args = [script, ...job.argv];
  if (module || variables.length > 0 || length > commandLineCharacters) {
    const fields = [root, script, module, String(job.argv.length), ...job.argv, ...variables];
    if (fields.some((field) => field.includes("\0"))) throw new Error("an argument or variable holds a NUL character");
    const path = join(scratch.dir, "launch");
    writeFileSync(path, fields.join("\0"));
    args = [packagePath("src/backends/process/launch.py"), path];
  }
  return { file: python, args, cwd: scratch.work, env: cleanEnvironment(python, scratch) };
}

function cleanEnvironment(python: string, { work, tmp }: Scratch): Record<string, string> {
  return {
    // The interpreter's folder is first, so that a script which starts `python3` gets the same one.
    PATH: [dirname(python), ...searchPath()].join(delimiter),
    HOME: work,
    TMPDIR: tmp,
    LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
    TZ: "UTC0",
    PYTHONUTF8: "1",
    PYTHONHASHSEED: "0",
    PYTHONDONTWRITEBYTECODE: "1",
    // HOME holds the request's files, which must not be taken for installed packages.
    PYTHONNOUSERSITE: "1",
    // What a script printed before it was killed is part of the result.
    PYTHONUNBUFFERED: "1",
    ...(process.platform === "win32" && { USERPROFILE: work, TEMP: tmp, TMP: tmp, PATHEXT: ".COM;.EXE;.BAT;.CMD" }),
  };
}

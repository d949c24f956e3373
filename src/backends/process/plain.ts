/** A plain process, with all the rights of the host's user. */

import { type ChildProcess, type IOType, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import type { Readable } from "node:stream";
import type { Ending, Job } from "../../contract/job.ts";
import { packagePath } from "../../paths.ts";
import type { Interpreters } from "./interpreters.ts";
import { ownStdin } from "./own-stdin.ts";
import type { Command, Places, Started } from "./place.ts";
import { searchPath } from "./python.ts";
import { killGroup, Reaper } from "./reaper.ts";
import { createScratch, removeScratch, type Scratch } from "./scratch.ts";

export function plainPlaces(interpreters: Interpreters): Places {
  let reaper: Reaper | undefined;

  async function start(command: Command, stdin: Job["stdin"], scratch: Scratch): Promise<Started> {
    reaper ??= new Reaper(dirname(scratch.dir));
    const child = await spawnInGroup(command, stdin, scratch);
    const group = child.pid ?? 0;
    reaper.add(group, basename(scratch.dir));
    const exited = new Promise<Ending>((resolve) =>
      child.once("exit", (code, signal) => {
        killGroup(child);
        reaper?.delete(group);
        resolve(
          code === null ? { kind: "crashed", cause: "process_signal", detail: `${signal}` } : { kind: "exit", code },
        );
      }),
    );
    const [stdout, stderr] = [child.stdout as Readable, child.stderr as Readable];
    return { stdin: child.stdin, stdout, stderr, exited, kill: () => killGroup(child) };
  }

  return {
    async open(job, script) {
      const python = await interpreters.python(script);
      const program = interpreters.program(script, python, searchPath());
      const scratch = createScratch();
      const paths = { work: scratch.work, tmp: scratch.tmp, control: scratch.dir };
      const launcher = packagePath("src/backends/process/launcher");
      // Node and zsh load code from the home folder, so theirs does not hold the request's files.
      const home = script.interpreter === "python" ? scratch.work : join(scratch.dir, "home");
      mkdirSync(home, { recursive: true });
      return {
        paths,
        seen: { ...paths, skill: script.root, home, launcher },
        program,
        // The interpreter's folder is first, so that a script which starts `python3` gets the same one.
        env: { PATH: [...(python ? [dirname(python)] : []), ...searchPath()].join(delimiter) },
        start: (command) => start(command, job.stdin, scratch),
        refused: () => [],
        dispose: () => removeScratch(scratch),
      };
    },
    close: () => reaper?.close(),
  };
}

async function spawnInGroup(
  { file, args, cwd, env }: Command,
  stdin: Job["stdin"],
  scratch: Scratch,
): Promise<ChildProcess> {
  let input: number | IOType = stdin instanceof Uint8Array ? "ignore" : "pipe";
  if (stdin === ownStdin) input = "inherit";
  if (stdin instanceof Uint8Array && stdin.length > 0) {
    // From a file, because Node's pipes are sockets, which Linux cannot open again as /dev/stdin.
    const path = join(scratch.dir, "stdin");
    writeFileSync(path, stdin);
    input = openSync(path, "r");
  }
  try {
    const detached = process.platform !== "win32";
    const child = spawn(file, args, {
      cwd,
      env,
      detached,
      windowsHide: true,
      stdio: [input, "pipe", "pipe"],
    });
    if (child.pid === undefined) await once(child, "spawn");
    return child;
  } finally {
    if (typeof input === "number") closeSync(input);
  }
}

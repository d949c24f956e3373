import { type ChildProcess, type IOType, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { onAbort } from "../../contract/abort.ts";
import type { Outcome } from "../../contract/backend.ts";
import type { Ending, Job } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import type { Command } from "./command.ts";
import { ownStdin } from "./own-stdin.ts";
import { killGroup, type Reaper } from "./reaper.ts";
import type { Scratch } from "./scratch.ts";

export interface ChildContext {
  limits: Limits;
  reaper: Reaper;
  scratch: Scratch;
  signal: AbortSignal | undefined;
}

export type ChildOutcome = Pick<Outcome, "ending" | "stdout" | "stderr">;
type Stop = (ending: Ending) => void;

/** How long to wait for the pipes to close after the exit. Only a process that left the group holds them open. */
const drainMs = 250;

/** Runs a command in its own process group, which is killed at the end. Rejects only if it cannot start. */
export async function runChild(command: Command, job: Job, context: ChildContext): Promise<ChildOutcome> {
  const { limits, reaper, scratch, signal } = context;
  const child = await start(command, job.stdin, scratch);
  const group = child.pid ?? 0;
  reaper.add(group, basename(scratch.dir));

  let cause: Ending | undefined;
  const stop: Stop = (ending) => {
    if (!cause) killGroup(child);
    cause ??= ending;
  };
  const unlisten = onAbort(signal, () => stop({ kind: "aborted" }));
  let timer = setTimeout(stop, job.deadline.remainingMs(), { kind: "timeout" });
  child.once("exit", () => {
    killGroup(child);
    unlisten();
    clearTimeout(timer);
    // After one more turn of the event loop, so that a busy host still reads what is waiting.
    timer = setTimeout(setImmediate, drainMs, () => {
      child.stdout?.destroy();
      child.stderr?.destroy();
    });
  });

  let room = limits.outputBytes;
  const collect = (stream: Readable | null): Buffer[] => {
    const chunks: Buffer[] = [];
    stream?.on("data", (chunk: Buffer) => {
      if (room > 0) chunks.push(chunk.subarray(0, room));
      room -= chunk.length;
      if (room < 0) stop({ kind: "limit", limit: "outputBytes" });
    });
    return chunks;
  };
  const stdout = collect(child.stdout);
  const stderr = collect(child.stderr);
  if (child.stdin && !(job.stdin instanceof Uint8Array)) void feed(job.stdin, child.stdin, limits.inputBytes, stop);

  const [code, killer] = (await once(child, "close")) as [number | null, string | null];
  clearTimeout(timer);
  reaper.delete(group);
  cause ??= code === null ? { kind: "crashed", cause: "process_signal", detail: `${killer}` } : { kind: "exit", code };
  return { ending: cause, stdout: concat(stdout), stderr: concat(stderr) };
}

async function start({ file, args, cwd, env }: Command, stdin: Job["stdin"], scratch: Scratch): Promise<ChildProcess> {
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
    const child = spawn(file, args, { cwd, env, detached, windowsHide: true, stdio: [input, "pipe", "pipe"] });
    if (child.pid === undefined) await once(child, "spawn");
    return child;
  } finally {
    if (typeof input === "number") closeSync(input);
  }
}

/** Takes the next chunk only when the pipe has accepted the last. The run never waits for the source to end. */
async function feed(source: AsyncIterable<Uint8Array>, pipe: Writable, room: number, stop: Stop): Promise<void> {
  // A script may exit, or close its input, without reading it.
  pipe.on("error", () => {});
  try {
    for await (const chunk of source) {
      if (pipe.destroyed) return;
      room -= chunk.length;
      if (room < 0) return stop({ kind: "limit", limit: "inputBytes" });
      if (await new Promise((resolve) => pipe.write(chunk, resolve))) return;
    }
    pipe.end();
  } catch (error) {
    if (!pipe.destroyed) stop({ kind: "crashed", cause: "stdin", detail: (error as Error).message });
  }
}

/** Into memory of its own: a small Buffer would share its `.buffer` with unrelated data of the host. */
function concat(chunks: Buffer[]): Uint8Array {
  return new Uint8Array(Buffer.concat(chunks));
}

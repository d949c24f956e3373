import type { Readable, Writable } from "node:stream";
import { onAbort } from "../../contract/abort.ts";
import type { Outcome } from "../../contract/backend.ts";
import type { Ending, Job } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import { ownStdin } from "./own-stdin.ts";
import type { Command, Place, Started } from "./place.ts";

export type ChildOutcome = Pick<Outcome, "ending" | "stdout" | "stderr">;
type Stop = (ending: Ending) => void;

/** How long to wait for the pipes to close after the exit. Only a plain process that left the group holds them open. */
const drainMs = 250;

/** Runs a command to its end, with its time and output limited. Rejects only if it cannot start. */
export async function runChild(command: Command, job: Job, place: Place, limits: Limits): Promise<ChildOutcome> {
  let child: Started | undefined;
  let cause: Ending | undefined;
  const stop: Stop = (ending) => {
    if (!cause) child?.kill();
    cause ??= ending;
  };
  child = await place.start(command, stop);
  const { stdin, stdout, stderr } = child;
  const stopListening = onAbort(job.signal, () => stop({ kind: "aborted" }));
  const deadline = setTimeout(stop, job.deadline.remainingMs(), { kind: "timeout" });

  let room = limits.outputBytes;
  const collect = (name: "stdout" | "stderr", stream: Readable): Promise<Uint8Array> => {
    const chunks: Buffer[] = [];
    stream.on("error", () => {});
    stream.on("data", (chunk: Buffer) => {
      const kept = chunk.subarray(0, Math.max(room, 0));
      room -= chunk.length;
      if (room < 0) stop({ kind: "limit", limit: "outputBytes" });
      if (kept.length === 0) return;
      chunks.push(kept);
      job.onOutput?.(name, new Uint8Array(kept));
    });
    // Into memory of its own: a small Buffer would share its `.buffer` with unrelated data of the host.
    return new Promise((resolve) => stream.once("close", () => resolve(new Uint8Array(Buffer.concat(chunks)))));
  };
  const output = Promise.all([collect("stdout", stdout), collect("stderr", stderr)]);
  if (stdin) void feed(job.stdin, stdin, limits, stop);

  const exit = await child.exited;
  stopListening();
  clearTimeout(deadline);
  stdin?.destroy();
  // After one more turn of the event loop, so that a busy host still reads what is waiting.
  const drain = setTimeout(setImmediate, drainMs, () => {
    stdout.destroy();
    stderr.destroy();
  });
  const [out, err] = await output;
  clearTimeout(drain);
  cause ??= exit;
  return { ending: cause, stdout: out, stderr: err };
}

/**
 * Takes the next chunk only when the pipe has accepted the last, so a source may refill one buffer. The run never
 * waits for the source to end.
 */
async function feed(input: Job["stdin"], pipe: Writable, limits: Limits, stop: Stop): Promise<void> {
  // A script may exit, or close its input, without reading it.
  pipe.on("error", () => {});
  let room = input === ownStdin ? Number.POSITIVE_INFINITY : limits.inputBytes;
  try {
    for await (const chunk of input instanceof Uint8Array ? [input] : input === ownStdin ? ownStdin.peek() : input) {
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

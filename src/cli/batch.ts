/** `skillcell run --batch`. */

import { constants } from "node:buffer";
import { once } from "node:events";
import { createReadStream, fstatSync, openSync } from "node:fs";
import { availableParallelism } from "node:os";
import { addAbortSignal } from "node:stream";
import { showProgress, type Tally } from "../batch/progress.ts";
import { runBatch } from "../batch/run.ts";
import type { RunRequest } from "../contract/types.ts";
import type { HostFolder } from "../files/host-folder.ts";
import { quoted } from "../files/quote.ts";
import { createRunner, type RunnerOptions } from "../run/create.ts";
import { defaultWorkers, withoutWaitingBytes } from "../run/options.ts";

export async function batch(
  file: string,
  defaults: Partial<RunRequest>,
  options: RunnerOptions,
  here: HostFolder,
): Promise<void> {
  const fd = file === "-" ? 0 : openSync(file, "r");
  const stats = fstatSync(fd);
  if (stats.isDirectory()) throw new Error(`--batch takes a file of JSON lines, but ${file} is a folder.`);
  const runner = await createRunner(withoutWaitingBytes(options));
  const { limits } = runner;

  // The first signal ends the reading, and the lines in hand are finished. A second one ends the process.
  const interrupt = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interrupt.abort());
  const input = addAbortSignal(interrupt.signal, file === "-" ? process.stdin : createReadStream(file, { fd }));

  const { stdout, stderr } = process;
  let lost: Error | undefined;
  stdout.once("error", (error) => {
    lost = error;
  });
  const tally: Tally = { done: 0, failed: 0, bytes: 0, missingModules: new Set() };
  const progress = stderr.isTTY ? showProgress(stderr, tally, stats.isFile() ? stats.size : undefined) : undefined;
  try {
    await runBatch(input, {
      runner,
      defaults,
      check: (request) => here.refuseAmbiguous(request),
      // Enough to keep each worker's next run ready, and never so many that the runner answers `busy`.
      concurrency: Math.min(
        4 * (options.workers ?? defaultWorkers(availableParallelism(), limits)),
        limits.waitingRuns + 1,
      ),
      // Room for base64 and escapes.
      maxLineBytes: Math.min(2 * limits.inputBytes + 65_536, constants.MAX_STRING_LENGTH),
      tally,
      signal: interrupt.signal,
      async write(text) {
        if (stdout.isTTY) progress?.clear();
        if (lost) throw lost;
        if (!stdout.write(text)) await once(stdout, "drain");
      },
    });
  } catch (error) {
    // `main.ts` speaks of an output that cannot be written.
    if (lost) return;
    if (!interrupt.signal.aborted) throw error;
  } finally {
    progress?.stop();
    await runner.close();
  }
  const { aborted } = interrupt.signal;
  if (progress || aborted || tally.failed > 0) {
    stderr.write(`skillcell: ${aborted ? "interrupted after " : ""}${tally.done} runs, ${tally.failed} failed\n`);
  }
  if (tally.missingModules.size > 0) {
    const names = quoted([...tally.missingModules]);
    stderr.write(`skillcell: some runs could not import ${names}, so they may have skipped some of their work\n`);
  }
  if (tally.firstFailure) {
    const { line, message } = tally.firstFailure;
    // It can quote the file.
    const summary = message.replace(/\p{Cc}/gu, " ");
    stderr.write(`skillcell: the first failure is line ${line}: ${summary}\n`);
  }
  process.exitCode = aborted ? 130 : tally.failed > 0 ? 1 : 0;
}

import { onAbort } from "../../contract/abort.ts";
import { emptyOutcome, type Outcome } from "../../contract/backend.ts";
import type { Answer, Ending, Fetch, Job, Question } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import type { Refused } from "../../contract/types.ts";
import type { Report } from "../../sandbox/engine/report.ts";
import { DISPLAYS, REFUSALS, STDERR, STDOUT, type Track } from "../../sandbox/kernel/kernel.ts";
import { fetchInput } from "./file-parcel.ts";
import { missingIn } from "./missing.ts";
import { drain } from "./stdin.ts";
import type { Thread } from "./thread.ts";

/** How long a run that was told to stop may take to do so, before its thread is killed. */
const GRACE_MS = 250;

/** Runs a job on a thread, and answers its questions. `lost` means that the thread died, or did not stop when told. */
export function supervise(thread: Thread, job: Job, limits: Limits): Promise<{ outcome: Outcome; lost: boolean }> {
  return new Promise((resolve) => {
    /** Made with the first question, since most runs ask none. Its reason is the run's ending. */
    let asking: AbortController | undefined;
    let cause: Ending | undefined;

    const finish = (report: Report, lost: boolean): void => {
      clearTimeout(timer);
      unlisten();
      asking?.abort(report.ending);
      resolve({ outcome: outcomeOf(report, thread), lost });
    };
    const lose = (ending: Ending): void => finish({ ending }, true);
    // The grace has a timer of its own, so that an answer held up by a busy event loop is read before it ends.
    const stop = (ending: Ending): void => {
      if (cause) return;
      cause = ending;
      clearTimeout(timer);
      if (ending.kind === "aborted") thread.abort();
      asking?.abort(ending);
      timer = setTimeout(lose, GRACE_MS, ending);
    };

    const untilEnd = (answer: (signal: AbortSignal) => Promise<Answer>): Promise<Answer> =>
      new Promise<Answer>((settle) => {
        if (cause) return settle(cause);
        asking ??= new AbortController();
        const { signal } = asking;
        const done = onAbort(signal, () => settle(signal.reason));
        void answer(signal).then(settle).finally(done);
      });
    const ask = (question: Question): Promise<Answer> => untilEnd((signal) => consult(job, question, limits, signal));
    const fetch = (wanted: Fetch): Answer | Promise<Answer> =>
      wanted.path.endsWith("/") ? untilEnd((signal) => listFolder(job, wanted, signal)) : fetchInput(job, wanted);
    const { onOutput, onRefused } = job;
    const output =
      (onOutput || onRefused) &&
      ((track: Track, bytes: Uint8Array): void => {
        if (track === STDOUT || track === STDERR) onOutput?.(track === STDOUT ? "stdout" : "stderr", bytes);
        else if (track === REFUSALS && onRefused) for (const refused of refusalsIn(bytes)) onRefused(refused);
      });

    let timer = setTimeout(stop, job.deadline.remainingMs(), { kind: "timeout" });
    thread.run(job, { ask, fetch, output }).then(
      (report) => finish(report, false),
      (error: Error) => lose({ kind: "crashed", cause: "worker_death", detail: error.message }),
    );
    const unlisten = onAbort(job.signal, () => stop({ kind: "aborted" }));
  });
}

async function consult(job: Job, question: Question, limits: Limits, signal: AbortSignal): Promise<Answer> {
  if (question.kind === "stdin") return drain(job.stdin as AsyncIterable<Uint8Array>, limits.inputBytes, signal);
  try {
    if (question.kind === "part" && job.cell) return job.cell.supply.readPart(question.payload[0] as number);
    // Our guest code asks nothing of a job that has no outside, so the script has forged the question.
    return (await job.outside?.(question, signal)) ?? { kind: "crashed", cause: "corruption" };
  } catch (error) {
    return { kind: "crashed", cause: "outside", detail: (error as Error).message };
  }
}

async function listFolder(job: Job, wanted: Fetch, signal: AbortSignal): Promise<Answer> {
  await job.cell?.supply.scan(wanted.path);
  return signal.aborted ? signal.reason : fetchInput(job, wanted);
}

function refusalsIn(bytes: Uint8Array): Refused[] {
  const lines = bytes.length === 0 ? [] : new TextDecoder().decode(bytes).trimEnd().split("\n");
  return lines.map((line) => JSON.parse(line));
}

function outcomeOf(report: Report, thread: Thread): Outcome {
  return Object.assign(emptyOutcome(report.ending), report, {
    stdout: thread.recorded(STDOUT),
    stderr: thread.recorded(STDERR),
    displays: thread.recorded(DISPLAYS),
    missing: missingIn(report),
    refused: refusalsIn(thread.recorded(REFUSALS)),
  });
}

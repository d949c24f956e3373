/** `fallback: "confined"`: the sandbox first, and a confined process for what that cannot do. Nothing happens twice. */

import { onAbort } from "../contract/abort.ts";
import type { Backend, Outcome } from "../contract/backend.ts";
import type { Job } from "../contract/job.ts";
import { languageOf } from "../contract/languages.ts";
import type { Denial, OutputListener } from "../contract/types.ts";
import { isAtOrBelow, resolvePath, TMP, WORK } from "../files/paths.ts";

/** Not the network: confinement has no host that the sandbox lacks. */
const CURED: readonly Denial[] = ["subprocess", "threads", "native_code"];

export const fitsSandbox = ({ entry }: Job): boolean => entry.kind !== "script" || languageOf(entry.path) === "python";

/**
 * Runs a job in the sandbox. The result is its outcome, or else the job to run in confinement, of which the caller has
 * then seen nothing. A request or a call settles the job in the sandbox, since it cannot be taken back.
 */
export async function trySandbox(job: Job, sandbox: (job: Job) => Promise<Outcome>): Promise<Outcome | Job> {
  const { onOutput, outside } = job;
  const stop = new AbortController();
  const unlisten = onAbort(job.signal, () => stop.abort());
  const stdin = job.stdin instanceof Uint8Array ? undefined : new HeldStream(job.stdin);
  const held: Parameters<OutputListener>[] = [];
  let state = "open" as "open" | "settled" | "leaving";
  const settle = (): void => {
    state = "settled";
    for (const piece of held.splice(0)) onOutput?.(...piece);
  };

  const outcome = await sandbox({
    ...job,
    signal: stop.signal,
    stdin: stdin ?? job.stdin,
    onOutput: onOutput && ((...piece) => (state === "settled" ? onOutput(...piece) : void held.push(piece))),
    onRefused({ kind }) {
      if (state !== "open" || !CURED.includes(kind)) return;
      state = "leaving";
      stop.abort();
    },
    outside:
      outside &&
      (async (question, signal) => {
        if (state === "leaving") return { kind: "aborted" };
        settle();
        return outside(question, signal);
      }),
  }).finally(unlisten);

  if (state !== "settled" && !job.signal?.aborted && isCurable(outcome)) {
    return { ...job, stdin: stdin?.touched ? stdin : job.stdin, home: homeOf(job) };
  }
  settle();
  stdin?.release();
  return outcome;
}

/** The sandbox's home folder, if it is one that lasts. */
export function homeOf({ env }: Job): string | undefined {
  const home = resolvePath(env.HOME ?? WORK, WORK);
  return [WORK, TMP].some((folder) => isAtOrBelow(home, folder)) ? home : undefined;
}

function isCurable({ ending, refused, fatalModule }: Outcome): boolean {
  if (refused.some(({ kind }) => CURED.includes(kind))) return true;
  if (ending.kind !== "exit" || refused.some(({ kind }) => kind === "network")) return false;
  // The host's Python, or the compiled part of the skill's venv, may have it.
  return (ending.code !== 0 && fatalModule !== undefined) || refused.some(({ kind }) => kind === "package");
}

/** Whether a fallback failed for want of a package that the sandbox did not miss. */
export function lacksMore({ ending, fatalModule, exception, missingModules }: Outcome, sandbox: Outcome): boolean {
  const absent = fatalModule ?? (exception ? undefined : missingModules?.at(-1));
  return (
    ending.kind === "exit" && ending.code !== 0 && absent !== undefined && !sandbox.missingModules?.includes(absent)
  );
}

/** Runs a job in the sandbox once more, unheard. It is aborted if it reaches outside, or for a stream that is spent. */
export function runWithoutEffects(job: Job, sandbox: Backend): Promise<Outcome> {
  const stop = new AbortController();
  const unlisten = onAbort(job.signal, () => stop.abort());
  const spent: AsyncIterable<Uint8Array> = {
    [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => stop.abort()) }),
  };
  const stdin = job.stdin instanceof Uint8Array ? job.stdin : spent;
  const outside: Job["outside"] = job.outside && (async () => ({ kind: "aborted" }));
  return sandbox.run({ ...job, signal: stop.signal, stdin, outside, onOutput: undefined }).finally(unlisten);
}

/** A stream that can be read again from its start, even while the first reader still waits for a chunk. */
class HeldStream implements AsyncIterable<Uint8Array> {
  readonly #source: AsyncIterable<Uint8Array>;
  readonly #chunks: Promise<Uint8Array | undefined>[] = [];
  #iterator: AsyncIterator<Uint8Array> | undefined;
  #readers = 0;

  constructor(source: AsyncIterable<Uint8Array>) {
    this.#source = source;
  }

  get touched(): boolean {
    return this.#iterator !== undefined;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Uint8Array> {
    const isLast = ++this.#readers > 1;
    this.#iterator ??= this.#source[Symbol.asyncIterator]();
    try {
      for (let index = 0; ; index++) {
        // A copy, since the source may fill the same buffer again.
        this.#chunks[index] ??= this.#iterator.next().then(({ done, value }) => (done ? undefined : copyOf(value)));
        const chunk = await this.#chunks[index];
        if (chunk === undefined) return;
        yield chunk;
      }
    } finally {
      if (isLast) this.release();
    }
  }

  release(): void {
    this.#iterator?.return?.().catch(() => {});
  }
}

const copyOf = (chunk: Uint8Array | string): Uint8Array =>
  typeof chunk === "string" ? new TextEncoder().encode(chunk) : new Uint8Array(chunk);

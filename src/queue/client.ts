import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { onAbort } from "../contract/abort.ts";
import { dataOf, type InputFile, type InputFiles } from "../contract/job.ts";
import { defaultLimits, type Limits } from "../contract/limits.ts";
import type { InstalledPackage } from "../contract/packages.ts";
import { invalid, Refusal } from "../contract/refusal.ts";
import type { FileValue, RunError, Runner, RunRequest, RunResult } from "../contract/types.ts";
import { keptIn } from "../files/kept.ts";
import { isObserved } from "../files/times.ts";
import { checker } from "../run/check.ts";
import { ABORTED } from "../run/failure.ts";
import { recordTimes } from "../run/input-times.ts";
import { harmless } from "../run/job.ts";
import { isReplay } from "../run/replay.ts";
import { readRequest } from "../run/request.ts";
import { notStarted } from "../run/result.ts";
import { requestToJson } from "../run/serialize.ts";
import { nodeHome } from "../states/node-home.ts";
import { Calls } from "./calls.ts";
import { addressFields, connect, type QueueAddress } from "./connection.ts";
import type { Reply, Work } from "./protocol.ts";
import { encodeState, loadOnWorker, withState } from "./states.ts";
import { watch } from "./watch.ts";

export interface QueueClientOptions extends QueueAddress {
  /** How long calls wait while there is no worker (then `busy`) or no Redis (then `crashed`). Default 30,000. */
  waitMs?: number;
  /** Larger requests are refused before they are sent. Default 256 MiB. The worker's own limits apply too. */
  inputBytes?: number;
}

const problemWith = checker(
  "The options object",
  {
    ...addressFields,
    waitMs: [z.number().check(z.gte(100)), "100 or more milliseconds"],
    inputBytes: [z.int().check(z.gte(0)), "a number of bytes"],
  },
  ["redis"],
);

/** Each worker has its own folder, so only a run can tell. */
const LIST_PACKAGES = `
import json, re, glob
found = [path[len("/packages/"):-len(".dist-info")].split("-", 1) for path in glob.glob("/packages/*.dist-info")]
found = sorted((re.sub("[_.]+", "-", name).lower(), version) for name, version in found)
print(json.dumps([{"name": name, "version": version} for name, version in found]))`;

const aborted: RunError = { code: "aborted", message: ABORTED };
const closed: RunError = { code: "closed", message: "The queue client is closed. Create a new one." };

/** A runner whose runs happen on `skillcell worker` processes. It keeps the process alive until it is closed. */
export async function createQueueClient(options: QueueClientOptions): Promise<Runner> {
  const problem = problemWith(options);
  if (problem) throw new TypeError(problem);
  const { waitMs = 30_000, inputBytes = defaultLimits.inputBytes } = options;
  const limits = { ...defaultLimits, inputBytes, maxTimeoutMs: Number.POSITIVE_INFINITY };
  const connection = await connect(options);
  // A worker may have higher limits than the defaults, and its states must open here.
  const home = nodeHome({ ...limits, memoryBytes: 2 ** 31 });
  const calls = new Calls(connection);
  const endWatch = watch(calls, connection, waitMs);
  let closing: Promise<void> | undefined;

  const run = (request: RunRequest): Promise<RunResult> =>
    request?.cell === undefined ? send(request) : send(request).then((reply) => withState(reply, request, home));

  async function send(request: RunRequest, how?: Pick<Work, "onlyLoad">): Promise<Reply> {
    if (closing) return notStarted({ ...closed });
    const call = calls.start();
    const signal = request?.signal instanceof AbortSignal ? request.signal : undefined;
    const unlisten = onAbort(signal, () => calls.cancel(call, { ...aborted }));
    prepare(request, limits, () => calls.open.has(call.id)).then(
      (json) => calls.send(call, { ...json, ...how }),
      (error: Error) =>
        calls.cancel(
          call,
          error instanceof Refusal
            ? { code: error.code, message: error.message }
            : { code: "crashed", message: `The run could not start: ${error.message}` },
        ),
    );
    const result = await call.result;
    unlisten();
    // Output comes back with the result, so a listener gets it all at once.
    const listener = typeof request?.onOutput === "function" ? harmless(request.onOutput) : undefined;
    if (result.stdoutBytes.length > 0) listener?.("stdout", result.stdoutBytes.slice());
    if (result.stderrBytes.length > 0) listener?.("stderr", result.stderrBytes.slice());
    return result;
  }

  async function close(): Promise<void> {
    const open = [...calls.open.values()];
    // Should this fail, the workers or the watch still answer each call.
    calls.withdraw(open, closed).catch(() => {});
    await Promise.all(open.map((call) => call.result));
    endWatch();
    await Promise.race([calls.tidy().catch(() => {}), sleep(1000, undefined, { ref: false })]);
    calls.disconnect();
  }

  const closeOnce = (): Promise<void> => {
    closing ??= close();
    return closing;
  };
  return {
    limits: Object.freeze({ ...defaultLimits, inputBytes }),
    run,
    loadState: (bytes, { signal, caller, timeoutMs } = {}) =>
      loadOnWorker(bytes, home, { signal, caller }, (state) =>
        send({ cell: "", state, signal, caller, timeoutMs }, { onlyLoad: true }),
      ),
    async packages() {
      const result = await run({ code: LIST_PACKAGES });
      if (!result.ok) throw new Error(`A worker's packages could not be listed: ${result.error.message}`);
      return result.json as InstalledPackage[];
    },
    close: closeOnce,
    [Symbol.asyncDispose]: closeOnce,
  };
}

/** Checks a request, reads its stream if it has one, and pins its clock and entropy. */
async function prepare(request: RunRequest, limits: Limits, isWanted: () => boolean): Promise<Work> {
  const { argv, stdin, files, tmpFiles, budget, replay } = readRequest(request, limits);
  if (request.bash) invalid('"bash" cannot go through a queue. Run it with a runner from createRunner.');
  const saving = request.state && encodeState(request.state);
  // It is awaited after the stream, which may throw first.
  saving?.catch(() => {});
  const { skill, script, module, code, cell, main, cwd, timeoutMs, journal, caller, session } = request;
  const given = {
    skill,
    script,
    module,
    code,
    cell,
    main,
    cwd,
    replaceFiles: request.replaceFiles ?? (cell !== undefined && keptIn(request.files) ? true : undefined),
    timeoutMs,
    journal,
    caller,
    session,
    ...(request.args === undefined ? { argv } : { args: argv[0] }),
  };
  const chunks = stdin instanceof Uint8Array ? [stdin] : [];
  if (!(stdin instanceof Uint8Array)) {
    for await (const chunk of stdin) {
      if (!isWanted()) break;
      budget.spend(chunk.length);
      chunks.push(Buffer.from(chunk));
    }
  }
  const content = {
    stdin: Buffer.concat(chunks),
    files: valuesOf(files),
    tmpFiles: valuesOf(tmpFiles),
  };
  const { seed, entropy, timeZone, fileTimes } = request;
  const pinned = { now: request.now && replay.now, seed, entropy, timeZone, fileTimes };
  // Without `fileTimes`, the worker would take the job for a replay that records no times.
  const fresh = { ...replay, fileTimes: isReplay(request) ? undefined : recordTimes(files, tmpFiles) };
  return {
    request: requestToJson({ ...given, ...content, env: { ...request.env }, ...pinned }),
    fresh,
    state: await saving,
  };
}

/** A time that no caller chose travels in `fresh`, which a deterministic worker ignores. */
function valuesOf(files: InputFiles): Record<string, FileValue> {
  const toValue = (file: InputFile): FileValue => {
    if (file instanceof Uint8Array || "link" in file) return file;
    const [data, { mode, mtimeMs }] = [dataOf(file) as Uint8Array, file];
    return { data, mode, mtime: mtimeMs === undefined || isObserved(file) ? undefined : new Date(mtimeMs) };
  };
  return Object.fromEntries(Array.from(files, ([path, file]) => [path, toValue(file)]));
}

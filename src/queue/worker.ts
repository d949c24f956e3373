import { availableParallelism } from "node:os";
import type { Job } from "bullmq";
import * as z from "zod/mini";
import { Refusal } from "../contract/refusal.ts";
import type { BackendName, RunRequest, RunResult } from "../contract/types.ts";
import { checker } from "../run/check.ts";
import { type RunnerOptions, startRunner } from "../run/create.ts";
import { defaultWorkers, withoutWaitingBytes } from "../run/options.ts";
import { notStarted } from "../run/result.ts";
import { requestFromJson } from "../run/serialize.ts";
import { listenForAborts } from "./aborts.ts";
import { addressFields, connect, type QueueAddress } from "./connection.ts";
import { drain } from "./drain.ts";
import { sendResult } from "./inbox.ts";
import { toMessage } from "./message.ts";
import { type JobData, processInterrupted } from "./protocol.ts";
import { serveCell } from "./states.ts";

export interface QueueWorkerOptions extends QueueAddress, RunnerOptions {
  /** Jobs held at once, running or next in line. Default: four for each of `workers`. */
  concurrency?: number;
  /** How long after a worker's last sign of life its jobs go to the others. Default 10,000. */
  leaseMs?: number;
  /** Told of trouble with Redis, which the worker outlives. Default: `console.error`. */
  onError?: (error: Error) => void;
}

export interface QueueWorker {
  /** Takes no more jobs, and finishes those that it holds. Idempotent. */
  close(): Promise<void>;
}

const problemWith = checker(
  "The options object",
  {
    ...addressFields,
    concurrency: [z.int().check(z.gte(1)), "a whole number from 1"],
    leaseMs: [z.int().check(z.gte(500), z.lte(3_600_000)), "a whole number of milliseconds from 500 to 3,600,000"],
  },
  ["redis"],
);

/** So that a job which kills its worker does not kill them all. */
const maxStarts = 4;
/** A process mark outlives any wait for a retry, and then for a while guards against a job that is added twice. */
const markSeconds = { unfinished: 30 * 86_400, finished: 600 };

/** Serves a queue with this machine's skills, limits and grants. A job can change none of them. */
export async function createQueueWorker(options: QueueWorkerOptions): Promise<QueueWorker> {
  const { redis: url, queue, concurrency, leaseMs = 10_000, onError = console.error, ...runnerOptions } = options;
  const problem = problemWith({ redis: url, queue, concurrency, leaseMs });
  if (problem) throw new TypeError(problem);
  const runner = await startRunner(withoutWaitingBytes(runnerOptions), { beforeEffect: atMostOnce });
  const { bullmq, redis, name, keys, label } = await connect(options).catch(async (error: unknown) => {
    await runner.close();
    throw error;
  });
  const jobs = new WeakMap<RunRequest, Job>();
  const marked = new WeakMap<Job, BackendName>();
  const aborts = await listenForAborts(redis, keys.aborts);

  /** Marks a job in Redis before its first effect, and refuses one that has the mark. */
  async function atMostOnce(request: RunRequest, backend: BackendName): Promise<void> {
    const job = jobs.get(request) as Job;
    if (marked.has(job)) return;
    marked.set(job, backend);
    const first = await redis.set(keys.processMark(String(job.id)), backend, "EX", markSeconds.unfinished, "NX");
    if (!first) throw new Refusal("crashed", processInterrupted(backend).error.message);
  }

  async function attempt(job: Job<JobData>, id: string): Promise<RunResult> {
    const given = { ...(options.deterministic ? {} : job.data.fresh), ...requestFromJson(job.data.request) };
    // Another worker may have had a grant that this one lacks.
    const mark = job.attemptsStarted > 1 ? await redis.get(keys.processMark(id)) : null;
    if (mark !== null) {
      const result = processInterrupted(mark);
      marked.set(job, result.backend);
      return result;
    }
    if (job.attemptsStarted > maxStarts) throw new Error(`${maxStarts} workers in turn were lost while they held it`);
    return aborts.during(id, (signal) => {
      const request: RunRequest = { ...given, signal };
      jobs.set(request, job);
      if (request.cell === undefined) return runner.run(request);
      return serveCell(runner, job.data, request, (state) => runner.run(Object.assign(request, { state })));
    });
  }

  const held = new Set<Job>();
  async function serve(job: Job<JobData>): Promise<void> {
    held.add(job);
    const id = String(job.id);
    const reply = (result: RunResult): Promise<void> =>
      sendResult(redis, keys.inbox(job.data.client), id, toMessage(result));
    try {
      await reply(await attempt(job, id));
    } catch (error) {
      const message = `The job failed on the queue: ${(error as Error).message}`;
      await reply(notStarted({ code: "crashed", message }, marked.get(job)));
    } finally {
      held.delete(job);
    }
  }

  let lastError = "";
  const report = (error: NodeJS.ErrnoException): void => {
    // Every attempt to reconnect fails in the same way.
    const message = `${label}: ${error.message || error.code}`;
    if (message !== lastError) onError(new Error(message, { cause: error }));
    lastError = message;
  };
  const beat = (): Promise<unknown> => redis.set(keys.heartbeat, "", "PX", leaseMs).catch(report);
  const heartbeat = setInterval(() => redis.status === "ready" && beat(), leaseMs / 3);
  redis.on("ready", () => {
    lastError = "";
  });
  const worker = new bullmq.Worker(name, serve, {
    connection: redis,
    concurrency: concurrency ?? 4 * (options.workers ?? defaultWorkers(availableParallelism(), runner.limits)),
    lockDuration: leaseMs,
    stalledInterval: Math.ceil(leaseMs / 4),
    // BullMQ would drop the job without a word to its client, so `attempt` does the counting.
    maxStalledCount: Number.MAX_SAFE_INTEGER,
    runRetryDelay: 1000,
  })
    .on("error", report)
    .on("failed", (_job, error) => report(error))
    .on("completed", (job) => {
      if (marked.has(job)) redis.expire(keys.processMark(String(job.id)), markSeconds.finished).catch(report);
    });
  await Promise.all([worker.waitUntilReady(), beat()]);

  let closing: Promise<void> | undefined;
  async function close(): Promise<void> {
    await drain(worker, redis, () => held.size, leaseMs);
    clearInterval(heartbeat);
    redis.disconnect();
    // What is left goes to other workers, but for a job that may have had effects, which is let finish.
    for (const job of held) if (!marked.has(job)) aborts.abort(String(job.id));
    aborts.close();
    await runner.close();
  }
  return {
    close() {
      closing ??= close();
      return closing;
    },
  };
}

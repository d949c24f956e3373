import { randomUUID } from "node:crypto";
import type { Queue } from "bullmq";
import type { RunError, RunResult } from "../contract/types.ts";
import { notStarted } from "../run/result.ts";
import { type Connection, gatherWrites } from "./connection.ts";
import { Inbox } from "./inbox.ts";
import { fromMessage } from "./message.ts";
import { type JobData, processInterrupted, type Work } from "./protocol.ts";

export interface Call {
  /** Also its job's id. */
  readonly id: string;
  readonly result: Promise<RunResult>;
  readonly resolve: (result: RunResult) => void;
  /** Held here only while Redis is away, so that a call which is given up meanwhile never runs. */
  unsent?: Work;
  /** Resolves when Redis has answered the attempt to add the job. */
  sent?: Promise<void>;
  stored?: true;
}

/** A client's unanswered calls and their jobs. The first answer to a call wins. */
export class Calls {
  /** Oldest first. */
  readonly open = new Map<string, Call>();
  readonly #client = randomUUID();
  readonly #connection: Connection;
  readonly #queue: Queue;
  readonly #inbox: Inbox;
  readonly #cancelling = new Set<Promise<unknown>>();
  #count = 0;

  constructor(connection: Connection) {
    const { bullmq, redis, name, keys } = connection;
    this.#connection = connection;
    const defaultJobOptions = { removeOnComplete: true, removeOnFail: true };
    this.#queue = new bullmq.Queue(name, { connection: redis, defaultJobOptions }).on("error", () => {});
    this.#inbox = new Inbox(redis, keys.inbox(this.#client), (id, message) => {
      const call = this.open.get(id);
      if (call) this.answer(call, fromMessage(message));
    });
    redis.on("ready", () => {
      for (const call of this.open.values()) if (call.unsent) this.send(call, call.unsent);
    });
  }

  start(): Call {
    let resolve: Call["resolve"] = () => {};
    const result = new Promise<RunResult>((settle) => {
      resolve = settle;
    });
    const call = { id: `${this.#client}-${++this.#count}`, result, resolve };
    this.open.set(call.id, call);
    return call;
  }

  send(call: Call, work: Work): void {
    const { redis, label } = this.#connection;
    if (!this.open.has(call.id)) return;
    call.unsent = redis.status === "ready" ? undefined : work;
    if (call.unsent) return;
    gatherWrites(redis);
    call.sent = this.#queue.add("run", { client: this.#client, ...work } satisfies JobData, { jobId: call.id }).then(
      () => {
        call.stored = true;
      },
      (error: Error) => this.cancel(call, { code: "crashed", message: `${label} refused the job: ${error.message}` }),
    );
  }

  answer(call: Call, result: RunResult): void {
    if (this.open.delete(call.id)) call.resolve(result);
  }

  /** Answers at once. Then it removes the job, or tells the worker that has it to stop. */
  cancel(call: Call, error: RunError): void {
    if (!this.open.has(call.id)) return;
    this.answer(call, notStarted(error));
    if (!call.sent) return;
    const { redis, keys } = this.#connection;
    const cancelling = call.sent
      .then(async () => (await this.#queue.remove(call.id)) || redis.publish(keys.aborts, call.id))
      .catch(() => {})
      .finally(() => this.#cancelling.delete(cancelling));
    this.#cancelling.add(cancelling);
  }

  /** Takes back those of the calls that no worker holds, and answers them with `error`. */
  async withdraw(calls: Call[], error: RunError): Promise<void> {
    const { redis, keys } = this.#connection;
    const takeBack = async (call: Call): Promise<[Call, RunResult] | undefined> => {
      if (!call.sent) return void this.answer(call, notStarted(error));
      await call.sent;
      if (!(await this.#queue.remove(call.id))) return undefined;
      const mark = await redis.get(keys.processMark(call.id));
      return [call, mark === null ? notStarted(error) : processInterrupted(mark)];
    };
    const answers = await Promise.all(calls.map(takeBack));
    // A job is also gone when it has just finished.
    await this.#inbox.catchUp();
    for (const answer of answers) if (answer) this.answer(...answer);
  }

  /** Those of the calls whose jobs were stored, and are no longer in Redis. */
  async vanished(calls: Call[]): Promise<Call[]> {
    const stored = calls.filter((call) => call.stored);
    const found = await Promise.all(stored.map(({ id }) => this.#connection.redis.exists(this.#queue.toKey(id))));
    return stored.filter((_, index) => !found[index]);
  }

  /** Finishes the cancellations, and removes the inbox. It waits for as long as Redis is away. */
  async tidy(): Promise<void> {
    await Promise.all(this.#cancelling);
    await this.#connection.redis.del(this.#connection.keys.inbox(this.#client));
  }

  disconnect(): void {
    this.#inbox.close();
    this.#connection.redis.disconnect();
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { another, gatherWrites } from "./connection.ts";

/** How long results wait for a client that has gone. */
const keepSeconds = 3600;

export async function sendResult(redis: Redis, inbox: string, jobId: string, result: Buffer): Promise<void> {
  gatherWrites(redis);
  await Promise.all([redis.xadd(inbox, "*", jobId, result), redis.expire(inbox, keepSeconds)]);
  // BullMQ now marks the job as finished.
  gatherWrites(redis);
}

/**
 * One client's results. BullMQ's own events would send every result to every client, keep the last 10,000 in memory
 * and drop older ones unread. Here a result is removed when, and only when, it has been read.
 */
export class Inbox {
  readonly #redis: Redis;
  readonly #reader: Redis;
  readonly #key: string;
  readonly #deliver: (jobId: string, result: Buffer) => void;
  #closed = false;

  /** `deliver` can be called twice for one job. */
  constructor(redis: Redis, key: string, deliver: (jobId: string, result: Buffer) => void) {
    this.#redis = redis;
    this.#reader = another(redis);
    this.#key = key;
    this.#deliver = deliver;
    void this.#listen();
  }

  /** Resolves when every result that was sent before this call has been delivered. */
  async catchUp(): Promise<void> {
    this.#take(await this.#redis.xrangeBuffer(this.#key, "-", "+"));
  }

  close(): void {
    this.#closed = true;
    this.#reader.disconnect();
  }

  async #listen(): Promise<void> {
    let after = "0";
    while (!this.#closed) {
      try {
        const streams = await this.#reader.xreadBuffer("COUNT", 256, "BLOCK", 10_000, "STREAMS", this.#key, after);
        const entries = streams?.[0]?.[1] ?? [];
        after = entries.at(-1)?.[0].toString() ?? after;
        this.#take(entries);
      } catch {
        if (!this.#closed) await sleep(200);
      }
    }
  }

  #take(entries: [id: Buffer, fields: Buffer[]][]): void {
    if (entries.length === 0) return;
    gatherWrites(this.#redis);
    this.#redis.xdel(this.#key, ...entries.map(([id]) => id)).catch(() => {});
    for (const [, [jobId, result]] of entries) if (result) this.#deliver(String(jobId), result);
  }
}

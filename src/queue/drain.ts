import { setTimeout as sleep } from "node:timers/promises";
import type { Worker } from "bullmq";
import type { Redis } from "ioredis";

const LOOK_MS = 20;
const IDLE_PATIENCE_MS = 1000;

/**
 * Closes a BullMQ worker once its jobs are handed over, or once Redis has been silent for a lease, after which they
 * belong to other workers. BullMQ's own graceful close waits for Redis without end.
 */
export async function drain(worker: Worker, redis: Redis, held: () => number, leaseMs: number): Promise<void> {
  await worker.pause(true);
  // An answer also shows that every earlier command, such as one that takes or finishes a job, is done.
  const answers = (ms: number): Promise<boolean> =>
    Promise.race([redis.ping().then(Boolean, () => false), sleep(ms, false, { ref: false })]);
  for (let calmLooks = 0; calmLooks < 2; calmLooks = held() > 0 ? 0 : calmLooks + 1) {
    if (!(await answers(held() > 0 ? leaseMs : IDLE_PATIENCE_MS))) break;
    await sleep(LOOK_MS);
  }
  await worker.close(true);
}

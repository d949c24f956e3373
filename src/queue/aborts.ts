import type { Redis } from "ioredis";
import { another } from "./connection.ts";

export interface Aborts {
  /** Calls `work` with a signal that fires when the job's client aborts it. */
  during<T>(jobId: string, work: (signal: AbortSignal) => Promise<T>): Promise<T>;
  abort(jobId: string): void;
  close(): void;
}

/** News of an abort can overtake the job itself, which comes on another connection. */
const rememberMs = 10_000;

export async function listenForAborts(redis: Redis, channel: string): Promise<Aborts> {
  const running = new Map<string, AbortController>();
  const recent = new Set<string>();
  const subscriber = another(redis).on("message", (_channel, jobId: string) => {
    running.get(jobId)?.abort();
    recent.add(jobId);
    setTimeout(() => recent.delete(jobId), rememberMs).unref();
  });
  await subscriber.subscribe(channel);
  return {
    during(jobId, work) {
      const controller = new AbortController();
      if (recent.has(jobId)) controller.abort();
      running.set(jobId, controller);
      return work(controller.signal).finally(() => running.delete(jobId));
    },
    abort: (jobId) => running.get(jobId)?.abort(),
    close: () => subscriber.disconnect(),
  };
}

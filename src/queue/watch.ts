import type { Redis } from "ioredis";
import type { Call, Calls } from "./calls.ts";
import { another, type Connection } from "./connection.ts";

/** How many of the oldest jobs each look checks. */
const sampleSize = 500;

/**
 * Makes sure that every call is answered when Redis is away, no worker is alive, or a job is lost. A long backlog is
 * none of those, so calls have no deadline of their own. Returns a function that ends the watch.
 */
export function watch(calls: Calls, { redis, keys, name, label }: Connection, waitMs: number): () => void {
  const tickMs = Math.min(1000, waitMs / 4);
  const waited = `${waitMs / 1000} s`;
  // Counted in ticks, so that time in which this process was suspended or busy is not held against the others.
  let silentMs = 0;
  let desertedMs = 0;
  let looking = false;
  let probe: Redis | undefined;
  let probing = false;

  /** A look waits behind the jobs that are being uploaded. Only another connection can tell slow from away. */
  async function askBeside(): Promise<void> {
    probing = true;
    probe ??= another(redis);
    await probe.ping();
    probing = false;
    if (redis.status === "ready") silentMs = 0;
  }

  async function look(): Promise<void> {
    const served = await redis.exists(keys.heartbeat);
    silentMs = 0;
    desertedMs = served ? 0 : desertedMs + tickMs;
    if (desertedMs >= waitMs) {
      desertedMs = 0;
      const message = `No worker has served the queue "${name}" on ${label} for ${waited}. Start one: skillcell worker --redis URL`;
      await calls.withdraw([...calls.open.values()], { code: "busy", message });
    }
    let lost: Call[];
    do {
      lost = await calls.vanished(oldest(calls));
      const message = `The job was lost from ${label}. Was the server restarted without persistence, or out of memory?`;
      if (lost.length > 0) await calls.withdraw(lost, { code: "crashed", message });
    } while (lost.length === sampleSize);
  }

  const timer = setInterval(() => {
    if (calls.open.size === 0) {
      silentMs = desertedMs = 0;
      return;
    }
    silentMs += tickMs;
    if (silentMs > waitMs) {
      for (const call of calls.open.values()) {
        const fate = call.sent ? "The job may have run." : "The job was not sent.";
        calls.cancel(call, { code: "crashed", message: `${label} has been unreachable for ${waited}. ${fate}` });
      }
    }
    if (looking) {
      if (!probing && isUploading(calls)) askBeside().catch(() => {});
      return;
    }
    looking = true;
    look()
      .catch(() => {})
      .finally(() => {
        looking = false;
      });
  }, tickMs);
  return () => {
    clearInterval(timer);
    probe?.disconnect();
  };
}

const isUploading = (calls: Calls): boolean => [...calls.open.values()].some(({ sent, stored }) => sent && !stored);

function oldest(calls: Calls): Call[] {
  const sample: Call[] = [];
  for (const call of calls.open.values()) if (sample.push(call) === sampleSize) break;
  return sample;
}

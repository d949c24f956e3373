import { isIP } from "node:net";
import type { Redis } from "ioredis";
import * as z from "zod/mini";
import type { Fields } from "../run/check.ts";

export interface QueueAddress {
  /** A `redis://` or `rediss://` URL. */
  redis: string;
  /** Clients and workers meet by this name. Default `skillcell`. */
  queue?: string;
}

export const addressFields: Fields = {
  // Its form is checked apart, so that no message repeats a password.
  redis: [z.string(), "a redis:// or rediss:// URL"],
  queue: [z.string().check(z.regex(/^[\w.-]+$/)), 'letters, digits, "_", "." and "-"'],
};

/** The Redis keys that skillcell keeps beside BullMQ's own. */
export interface Keys {
  /** A stream of results for one client. */
  inbox(clientId: string): string;
  /** Exists once a job has been started as a process. */
  processMark(jobId: string): string;
  /** Exists while some worker is alive. */
  heartbeat: string;
  /** A channel of the ids of aborted jobs. */
  aborts: string;
}

export interface Connection {
  bullmq: typeof import("bullmq");
  redis: Redis;
  name: string;
  keys: Keys;
  /** `Redis at host:port`, for messages. Never the URL, which can hold a password. */
  label: string;
}

const connectMs = 5000;

/** Connects, or throws an error that says why not. Once connected, it reconnects by itself. */
export async function connect({ redis: url, queue: name = "skillcell" }: QueueAddress): Promise<Connection> {
  if (!URL.canParse(url) || !/^rediss?:\/\/./.test(url)) {
    throw new Error("The Redis address must be a URL such as redis://localhost:6379 or rediss://host:6380.");
  }
  const [bullmq, ioredis] = await Promise.all([import("bullmq"), import("ioredis")]).catch((cause: unknown) => {
    throw new Error("The queue needs two optional packages: npm install bullmq ioredis", { cause });
  });

  const { protocol, hostname } = new URL(url);
  const isNamed = protocol === "rediss:" && !isIP(hostname.replace(/^\[|\]$/g, ""));
  const redis = new ioredis.Redis(url, {
    // Hosted Redis routes by SNI, which Node sends only when asked to. An address may not be sent as a name.
    ...(isNamed && { tls: { servername: hostname } }),
    // Commands wait for the connection to come back, as BullMQ requires. The client keeps its own deadline.
    maxRetriesPerRequest: null,
    retryStrategy: (attempt) => Math.min(100 * attempt, 1000),
    disconnectTimeout: 0,
  });
  const label = `Redis at ${redis.options.host}:${redis.options.port}`;
  let timer: NodeJS.Timeout | undefined;
  try {
    await new Promise((resolve, reject) => {
      redis.on("error", reject).ping().then(resolve, reject);
      timer = setTimeout(reject, connectMs, new Error(`no answer in ${connectMs / 1000} s`));
    });
  } catch (error) {
    redis.disconnect();
    const { message, code } = error as NodeJS.ErrnoException;
    throw new Error(
      `Cannot use ${label}: ${(message || code || "").replace(/\.$/, "")}. Check the server and the URL.`,
    );
  } finally {
    clearTimeout(timer);
  }

  const prefix = `skillcell:${name}`;
  const keys: Keys = {
    inbox: (clientId) => `${prefix}:inbox:${clientId}`,
    processMark: (jobId) => `${prefix}:process:${jobId}`,
    heartbeat: `${prefix}:heartbeat`,
    aborts: `${prefix}:aborts`,
  };
  return { bullmq, redis, name, keys, label };
}

/** A second connection, for a command that blocks or a subscription. It reconnects in silence. */
export function another(redis: Redis): Redis {
  return redis.duplicate().on("error", () => {});
}

/** Sends the commands of this turn of the event loop in one write. Under load, writes are the largest cost of a job. */
export function gatherWrites({ stream }: Redis): void {
  if (stream.writableCorked) return;
  stream.cork();
  setImmediate(() => stream.uncork());
}

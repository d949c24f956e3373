/** A run's clock, seed and entropy. */

import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { invalid } from "../contract/refusal.ts";
import type { Replay, RunRequest } from "../contract/types.ts";

export const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?$/;

/** The defaults of a runner that is `deterministic`. */
const FIXED = { now: "2025-01-01T00:00:00.000Z", entropy: "deterministic" };

/** The request's `now`, `seed` and `entropy`, with defaults for those that it leaves out. */
export function pinReplay(request: Pick<RunRequest, "now" | "seed" | "entropy">, deterministic = false): Replay {
  const { now = deterministic ? FIXED.now : new Date(), entropy = deterministic ? FIXED.entropy : undefined } = request;
  const chance = entropy === undefined ? fresh() : { entropy, seed: request.seed ?? seedOf(entropy) };
  return { now: readTime("now", now).toISOString(), seed: request.seed ?? chance.seed, entropy: chance.entropy };
}

/** Hashed, because what `random` gives reveals its seed, and `secrets` must not follow from that. */
function seedOf(entropy: string): number {
  const digest = new DataView(sha256(`seed ${entropy}`).buffer);
  return (digest.getUint32(0) >>> 11) * 2 ** 32 + digest.getUint32(4);
}

/** Whether a request pins the clock and all chance, as a replay does. What else it leaves out is then fixed, and not taken from the host. */
export const isReplay = ({ now, entropy }: RunRequest): boolean => now !== undefined && entropy !== undefined;

/** Reads the time in a request's `field`. Throws a `Refusal`. */
export function readTime(field: string, time: Date | string): Date {
  let date = time as Date;
  if (typeof time === "string") {
    const [, day = "", zone] = ISO_TIME.exec(time) ?? [];
    // Without a zone, JavaScript would use the host's. It would also take 30 February.
    const real = new Date(day).getUTCDate() === Number(day.slice(-2));
    date = new Date(!real ? Number.NaN : zone || time === day ? time.replace(" ", "T") : `${time.replace(" ", "T")}Z`);
  }
  const year = date.getUTCFullYear();
  return year >= 1970 && year <= 2261
    ? date
    : invalid(`"${field}" must be a real time from 1970 to 2261, but is ${time}.`);
}

type Chance = Pick<Replay, "entropy" | "seed">;

/** They are made in batches, which is several times quicker. A process that has run little makes few. */
const spare: Chance[] = [];
let batchSize = 1;

export const freshEntropy = (): string => fresh().entropy;

function fresh(): Chance {
  if (spare.length > 0) return spare.pop() as Chance;
  const digits = bytesToHex(crypto.getRandomValues(new Uint8Array(32 * batchSize)));
  for (const [entropy] of digits.matchAll(/.{64}/g)) spare.push({ entropy, seed: seedOf(entropy) });
  batchSize = Math.min(2 * batchSize, 32);
  return spare.pop() as Chance;
}

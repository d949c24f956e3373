/** `replay.journal`: what a run asked and was answered, as plain JSON. */

import { strFromU8, strToU8 } from "fflate";
import * as z from "zod/mini";
import type { Ending } from "../../contract/job.ts";
import type { Arrival, JournalEntry } from "../../contract/types.ts";
import { answerHead, type Reply } from "./wire.ts";

const count = z.int().check(z.gte(0), z.lte(2 ** 30));
const entrySchema = z.object({
  asked: z.string(),
  digest: z.string(),
  answer: answerHead,
  body: z.optional(z.union([z.string(), z.object({ base64: z.string() })])),
  arrived: z.optional(z.union([z.literal(false), z.object({ waits: count, tookMs: count })])),
});

type Asked = Pick<JournalEntry, "asked" | "digest">;
type Recorded = Asked & Pick<JournalEntry, "arrived"> & { reply: Reply };

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const encoder = new TextEncoder();

function textOf(body: Uint8Array): JournalEntry["body"] {
  try {
    return utf8.decode(body);
  } catch {
    return { base64: btoa(strFromU8(body, true)) };
  }
}

export function writeEntry({ asked, digest }: Asked, { body, ...answer }: Reply, arrived?: Arrival): JournalEntry {
  const entry: JournalEntry = { asked, digest, answer };
  if (body) entry.body = textOf(body);
  if (arrived) entry.arrived = arrived;
  return entry;
}

/** Gives nothing if the entry is malformed. */
function readEntry(entry: unknown): Recorded | undefined {
  try {
    const { answer, body, ...rest } = entrySchema.parse(entry);
    if (body === undefined) return { ...rest, reply: answer };
    const bytes = typeof body === "string" ? encoder.encode(body) : strToU8(atob(body.base64), true);
    return { ...rest, reply: { ...answer, body: bytes } };
  } catch {
    return undefined;
  }
}

/** The entry at `index` of a journal that is being replayed. That comes from the caller, so nothing in it is taken on trust. */
export function recall(replayed: readonly unknown[], index: number, { asked, digest }: Asked): Recorded | Ending {
  const entry = readEntry(replayed[index]);
  if (entry?.digest === digest) return entry;
  return {
    kind: "replay",
    index,
    asked,
    recorded: entry?.asked.slice(0, 300),
    malformed: !entry && index < replayed.length,
  };
}

/**
 * Whether a journal is of release 0.1.0, where an event loop stood still for each request. Its replay must do the same,
 * since the order in which a client takes its answers decides what it asks next.
 */
export const isSerial = (replayed: readonly unknown[] | undefined): boolean =>
  Boolean(replayed?.length) && (replayed?.[0] as JournalEntry | null)?.overlapping === undefined;

/** More than the questions that a run may ask over HTTP by default. */
const MAX_SEARCHED = 4096;

/**
 * Moves the next entry that has this digest up to `index`. It is for a serial journal of an event loop: `as_completed`
 * starts tasks in the order of their addresses, which no other release has the same.
 */
export function bringForward(replayed: unknown[], index: number, digest: string): void {
  const next = replayed.slice(index, index + MAX_SEARCHED) as (JournalEntry | null)[];
  const found = next.findIndex((entry) => entry?.digest === digest);
  if (found > 0) replayed.copyWithin(index + 1, index, index + found)[index] = next[found];
}

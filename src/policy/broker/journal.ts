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

/** More than the questions that a run may ask over HTTP by default. */
const MAX_SEARCHED = 4096;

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

/** A journal that is being replayed. It comes from the caller, so nothing in it is taken on trust. */
export class Recording {
  readonly #entries: readonly (Partial<JournalEntry> | null | undefined)[];
  readonly #used = new Set<number>();
  #next = 0;
  /** Release 0.1.0 asked for an event loop's requests one at a time, and so in another order than they come now. */
  #anyOrder: boolean | undefined;

  constructor(entries: readonly unknown[]) {
    this.#entries = entries as Partial<JournalEntry>[];
  }

  recall({ asked, digest }: Asked, overlaps: boolean): Recorded | Ending {
    if (overlaps) this.#anyOrder ??= this.#entries.every((entry) => entry?.arrived === undefined);
    const index = (this.#anyOrder ? this.#search(digest) : undefined) ?? this.#next;
    const entry = readEntry(this.#entries[index]);
    if (entry?.digest !== digest) {
      const malformed = !entry && index < this.#entries.length;
      return { kind: "replay", index, asked, recorded: entry?.asked.slice(0, 300), malformed };
    }
    this.#used.add(index);
    while (this.#used.delete(this.#next)) this.#next++;
    return entry;
  }

  #search(digest: string): number | undefined {
    for (let index = this.#next; index < this.#next + MAX_SEARCHED; index++) {
      if (this.#entries[index]?.digest === digest && !this.#used.has(index)) return index;
    }
    return undefined;
  }
}

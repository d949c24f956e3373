/** A run's journal stays on the server. It may be large, and one that a model wrote could forge a host's answers. */

import { LRUCache } from "lru-cache";
import * as z from "zod";
import type { Limits } from "../contract/limits.ts";
import type { JournalEntry, Replay } from "../contract/types.ts";
import { invalid } from "../run/refusal.ts";
import { HOUR_MS } from "./outputs.ts";

export const replaySchema = z.object({
  now: z.string(),
  seed: z.number(),
  entropy: z.string(),
  journal: z.string().optional().describe("The id of a run whose network and function answers the server keeps."),
});

/** By run id. */
export type JournalStore = LRUCache<string, JournalEntry[]>;

export function createJournalStore({ httpBytes, functionBytes, functionCalls }: Limits): JournalStore {
  const overhead = 600;
  return new LRUCache({
    max: 1000,
    ttl: HOUR_MS,
    ttlAutopurge: true,
    // The largest run fits.
    maxSize: 2 * (httpBytes + functionBytes) + overhead * functionCalls + 2 ** 24,
    sizeCalculation: (journal) =>
      journal.reduce((sum, { answer, body = "" }) => {
        const { length } = typeof body === "string" ? body : body.base64;
        return sum + overhead + length + JSON.stringify(answer).length;
      }, 1),
  });
}

/** Throws a `Refusal`: to go on without the journal would repeat the run's effects. */
export function withJournal({ journal: id, ...rest }: z.output<typeof replaySchema>, store: JournalStore): Replay {
  if (!id) return rest;
  const journal = store.get(id);
  if (journal) return { ...rest, journal };
  return invalid('This server keeps no journal of that run, or no longer. Leave out "journal" to run it live.');
}

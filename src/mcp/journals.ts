/** A run's journal stays on the server. It may be large, and one that a model wrote could forge a host's answers. */

import { LRUCache } from "lru-cache";
import * as z from "zod";
import type { Limits } from "../contract/limits.ts";
import { invalid } from "../contract/refusal.ts";
import type { Replay } from "../contract/types.ts";
import { HOUR_MS } from "./outputs.ts";

export const replaySchema = z.object({
  now: z.string(),
  seed: z.number(),
  entropy: z.string(),
  timeZone: z.string().optional(),
  fileTimes: z
    .string()
    .optional()
    .describe("The times of the inputs, or the id of a run whose times the server keeps."),
  journal: z.string().optional().describe("The id of a run whose network and function answers the server keeps."),
});

/** By run id, the parts of its replay that no result holds. */
export type JournalStore = LRUCache<string, Pick<Replay, "journal" | "fileTimes">>;

/** The times of a few files go in the result, where they outlast the server. */
const MAX_TIMES_LENGTH = 400;

export function createJournalStore({ httpBytes, functionBytes, functionCalls }: Limits): JournalStore {
  const overhead = 600;
  return new LRUCache({
    max: 1000,
    ttl: HOUR_MS,
    ttlAutopurge: true,
    // The largest run fits.
    maxSize: 2 * (httpBytes + functionBytes) + overhead * functionCalls + 2 ** 24,
    sizeCalculation: ({ journal = [], fileTimes = {} }) =>
      JSON.stringify(fileTimes).length +
      journal.reduce((sum, { answer, body = "" }) => {
        const { length } = typeof body === "string" ? body : body.base64;
        return sum + overhead + length + JSON.stringify(answer).length;
      }, 1),
  });
}

/** A replay as a model sees it. What it leaves out is kept under the run's `id`. */
export function keepReplay(
  { journal, fileTimes, ...rest }: Replay,
  id: string,
  store: JournalStore,
): z.output<typeof replaySchema> {
  const times = fileTimes && JSON.stringify(fileTimes);
  const keepsTimes = times !== undefined && times.length > MAX_TIMES_LENGTH;
  if (journal || keepsTimes) store.set(id, { journal, fileTimes });
  return { ...rest, fileTimes: keepsTimes ? id : times, journal: journal && id };
}

/** Throws a `Refusal`: to go on without the journal would repeat the run's effects. */
export function restoreReplay(
  { journal, fileTimes, ...rest }: z.output<typeof replaySchema>,
  store: JournalStore,
): Replay {
  const replay: Replay = { ...rest, timeZone: rest.timeZone || undefined };
  if (journal) {
    replay.journal =
      store.get(journal)?.journal ??
      invalid('This server keeps no journal of that run, or no longer. Leave out "journal" to run it live.');
  }
  if (fileTimes) {
    replay.fileTimes =
      store.get(fileTimes)?.fileTimes ??
      parseTimes(fileTimes) ??
      invalid('This server does not know those "fileTimes", or no longer. Leave them out to date inputs 2025-01-01.');
  }
  return replay;
}

/** The runner checks what is in them. */
function parseTimes(text: string): Replay["fileTimes"] {
  try {
    return text.startsWith("{") ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

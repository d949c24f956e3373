/** `replay.journal`: what a run asked and was answered, as plain JSON. */

import { strFromU8, strToU8 } from "fflate";
import * as z from "zod/mini";
import type { JournalEntry } from "../../contract/types.ts";
import { answerHead, type Reply } from "./wire.ts";

const entrySchema = z.object({
  asked: z.string(),
  digest: z.string(),
  answer: answerHead,
  body: z.optional(z.union([z.string(), z.object({ base64: z.string() })])),
});

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const encoder = new TextEncoder();

export function writeEntry(asked: string, digest: string, { body, ...answer }: Reply): JournalEntry {
  if (!body) return { asked, digest, answer };
  try {
    return { asked, digest, answer, body: utf8.decode(body) };
  } catch {
    return { asked, digest, answer, body: { base64: btoa(strFromU8(body, true)) } };
  }
}

/** A journal comes from the caller, so nothing in it is taken on trust. Gives nothing if the entry is malformed. */
export function readEntry(entry: unknown): { asked: string; digest: string; reply: Reply } | undefined {
  try {
    const { asked, digest, answer, body } = entrySchema.parse(entry);
    if (body === undefined) return { asked, digest, reply: answer };
    const bytes = typeof body === "string" ? encoder.encode(body) : strToU8(atob(body.base64), true);
    return { asked, digest, reply: { ...answer, body: bytes } };
  } catch {
    return undefined;
  }
}

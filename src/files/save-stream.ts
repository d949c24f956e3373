/** Saves one file that arrives in pieces, under the rules for what a run wrote. */

import { chmodSync, mkdirSync, renameSync, statSync } from "node:fs";
import { open, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { hiddenBeside } from "./host-names.ts";
import type { Protected } from "./protected.ts";
import { ENTRY_BYTES } from "./quota.ts";
import { inTurn, passesFor, withoutJournals } from "./save.ts";
import { Obstacle, type Plan, type PlannedFile, planSave, protectorOf } from "./save-plan.ts";

/** Enough to recognise a database, whose old journals must go. */
const HEADER_BYTES = 100;

export interface Stored {
  bytes: number;
  replaced: boolean;
}

/**
 * A reader sees the old file or the new one, whole, and a failure leaves the old one. `folder` is a real path. An
 * `Obstacle` is thrown before any chunk is read, unless it appears meanwhile. `reserve` is that of a `Quota`.
 */
export async function saveStream(
  path: string,
  chunks: AsyncIterable<Uint8Array>,
  folder: string,
  protect: () => Promise<readonly Protected[]>,
  reserve?: (bytes: number) => Promise<void>,
): Promise<Stored> {
  // In a folder that is gone, `planSave` would allow any name.
  statSync(folder);
  async function plan(start: Uint8Array): Promise<Pick<Plan, "folders"> & PlannedFile> {
    const places = await protect();
    // This is also asked about the journals that a new database would remove.
    const keep = async (file: string) => protectorOf(join(folder, file), places) && "is protected";
    const rules = { protect: places, keep };
    const wishes = new Map([[path, { keepsMode: true, isPartial: true }]]);
    const { folders, files, renamed } = await planSave({ [path]: start }, folder, rules, wishes);
    for (const [from, to] of renamed) throw new Obstacle(from, `is no name for a file on this system. Use "${to}"`);
    return { folders, ...(files[0] as PlannedFile) };
  }

  const early = await plan(new Uint8Array());
  await reserve?.(ENTRY_BYTES * (early.folders.length + (early.replaces ? 0 : 1)));
  const draft = hiddenBeside(early.folders[0]?.target ?? early.target);
  const file = await open(draft, "wx+", early.mode);
  try {
    for await (const chunk of chunks) {
      await reserve?.(chunk.length);
      await file.writeFile(chunk);
    }
    await file.sync();
    const { size } = await file.stat();
    const { buffer, bytesRead } = await file.read(new Uint8Array(HEADER_BYTES), 0, HEADER_BYTES, 0);
    await file.close();
    return await inTurn(async () => {
      const { target, mode, replaces, stale } = await plan(buffer.subarray(0, bytesRead));
      mkdirSync(dirname(target), { recursive: true });
      if (replaces && !passesFor(draft, replaces, mode)) chmodSync(draft, mode);
      await withoutJournals(stale, async () => renameSync(draft, target));
      return { bytes: size, replaced: replaces !== undefined };
    });
  } catch (error) {
    await file.close();
    await rm(draft, { force: true });
    throw error;
  }
}

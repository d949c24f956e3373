/** Bounds what is saved in one folder of the host. */

import { type Dirent, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isDraft } from "./protected.ts";
import { eachInSlices } from "./slices.ts";

/** What a file or a folder counts for besides its content, so that empty ones are bounded too. */
export const ENTRY_BYTES = 4096;
/** Other replicas and the folder's owner write there too, so a measurement holds only this long. */
const REMEASURE_MS = 60_000;

export class QuotaExceeded extends Error {
  constructor(maxBytes: number) {
    const remedy = "To make room, PUT an empty file in place of a large one";
    super(`your folder would hold more than the ${maxBytes} bytes of limits.workspaceBytes. ${remedy}`);
  }
}

export class Quota {
  readonly #folder: string;
  readonly #maxBytes: number;
  /** The last measurement, and all that has been saved since it began. It errs on the high side. */
  #heldBytes = 0;
  #measuredAt = Number.NEGATIVE_INFINITY;
  #measuring: Promise<void> | undefined;
  /** What the saves that are under way have reserved. */
  #reservedBytes = 0;

  constructor(folder: string, maxBytes: number) {
    this.#folder = folder;
    this.#maxBytes = maxBytes;
  }

  /** `save` calls `reserve` before it writes. That throws `QuotaExceeded`. */
  async during<T>(save: (reserve: (bytes: number) => Promise<void>) => Promise<T>): Promise<T> {
    let reserved = 0;
    const reserve = async (bytes: number): Promise<void> => {
      if (bytes === 0) return;
      const fits = (): boolean => this.#heldBytes + this.#reservedBytes + bytes <= this.#maxBytes;
      if (!fits() || performance.now() - this.#measuredAt > REMEASURE_MS) await this.#remeasure();
      if (!fits()) throw new QuotaExceeded(this.#maxBytes);
      reserved += bytes;
      this.#reservedBytes += bytes;
    };
    try {
      return await save(reserve);
    } finally {
      this.#reservedBytes -= reserved;
      this.#heldBytes += reserved;
    }
  }

  #remeasure(): Promise<void> {
    const before = this.#heldBytes;
    this.#measuring ??= measure(this.#folder)
      .then((bytes) => {
        this.#heldBytes += bytes - before;
        this.#measuredAt = performance.now();
      })
      .finally(() => {
        this.#measuring = undefined;
      });
    return this.#measuring;
  }
}

/** It follows no link, and leaves out drafts, whose room is reserved. */
async function measure(top: string): Promise<number> {
  let bytes = 0;
  const folders = [top];
  await eachInSlices(folders, (folder) =>
    eachInSlices(entriesIn(folder), (entry) => {
      if (isDraft(entry.name)) return;
      const path = join(folder, entry.name);
      if (entry.isDirectory()) folders.push(path);
      bytes += ENTRY_BYTES + (entry.isFile() ? (lstatSync(path, { throwIfNoEntry: false })?.size ?? 0) : 0);
    }),
  );
  return bytes;
}

function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // It is gone, or it is not ours.
    return [];
  }
}

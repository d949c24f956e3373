/** A SQLite database is up to three files, and apart they lose committed rows or show ones that never were. */

import type { LazyBytes } from "../contract/job.ts";
import { sameBytes } from "./bytes.ts";

const HEADER = new TextEncoder().encode("SQLite format 3\0");

/** What is added to a database's name for the files that hold part of its content. */
export const JOURNALS: readonly string[] = ["-wal", "-journal"];
/** The same for the index of a `-wal`, which SQLite builds again when it is missing. */
export const WAL_INDEX = "-shm";

export const isDatabase = (content: unknown): content is Uint8Array =>
  content instanceof Uint8Array && sameBytes(HEADER, content.subarray(0, HEADER.length));

/** The path of the database that a journal or an index of this name would belong to. */
export const databaseOf = (path: string): string | undefined => /^(.+)-(?:wal|journal|shm)$/.exec(path)?.[1];

/** Adds to what a run wrote the parts of each changed database that it left as they were, and takes out the indexes. */
export function withWholeDatabases(
  written: ReadonlyMap<string, Uint8Array>,
  deleted: readonly string[],
  inputs: ReadonlyMap<string, Uint8Array | LazyBytes>,
): Map<string, Uint8Array> {
  const gone = new Set(deleted);
  // No part of a database is read lazily.
  const given = (path: string): Uint8Array | undefined => [inputs.get(path)].find((file) => file instanceof Uint8Array);
  const left = (path: string): Uint8Array | undefined =>
    written.get(path) ?? (gone.has(path) ? undefined : given(path));
  const whole = new Map(written);
  for (const [path, content] of written) {
    const database = [databaseOf(path), path].find((name) => name !== undefined && isDatabase(left(name)));
    if (database === undefined) continue;
    // Merely reading a database makes its index, and an empty `-wal`.
    if (path === database + WAL_INDEX || (content.length === 0 && !given(path)?.length)) {
      whole.delete(path);
      continue;
    }
    for (const part of [database, ...JOURNALS.map((suffix) => database + suffix)]) {
      const kept = left(part);
      if (kept?.length) whole.set(part, kept);
    }
  }
  return whole;
}

import type { Outcome } from "../contract/backend.ts";
import { type Attributes, contentOf, type Tree } from "./files.ts";

/** What SQLite keeps beside a database that is open. */
export const isSideFile = (path: string): boolean => /-(journal|wal|shm)$/.test(path);

/**
 * A database in the middle of a transaction is of no use to anyone else. This leaves those that are `withheld` out of a
 * cell's outcome, and adds those that were withheld `before` and are whole again.
 */
export function withhold(outcome: Outcome, withheld: readonly string[], before: readonly string[], files: Tree): void {
  if (withheld.length + before.length === 0) return;
  const isGiven = ([path]: [string, unknown]): boolean => !withheld.includes(path) && !before.includes(path);
  outcome.files = outcome.files.filter(isGiven);
  outcome.attributes = outcome.attributes?.filter(isGiven) ?? [];
  outcome.deleted = outcome.deleted.filter((path) => !(isSideFile(path) && before.includes(path)));
  for (const path of new Set(before)) {
    const content = contentOf(files.get(path));
    if (!content || withheld.includes(path) || ("partial" in content && content.partial)) continue;
    const { mode, mtimeMs } = files.get(path) as Attributes;
    outcome.files.push([path, content.read(0, content.size)]);
    outcome.attributes.push([path, { mode, mtimeMs: Math.floor(mtimeMs) }]);
  }
}

/** Changes to a package's released source. */

import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** For each file, by its path in the release: what to find, and what to put in its place wherever it occurs. */
export type Edits = Record<string, [find: string | RegExp, replacement: string][]>;

/** Starts from the released text each time, and leaves a file that is right alone, so that it is not compiled again. */
export function applyEdits(source: string, edits: Edits): void {
  for (const [file, changes] of Object.entries(edits)) {
    const path = join(source, file);
    const released = `${path}.released`;
    if (!existsSync(released)) copyFileSync(path, released);
    let text = readFileSync(released, "utf8");
    for (const [find, replacement] of changes) {
      const edited = text.replaceAll(find, replacement);
      if (edited === text) throw new Error(`${path} does not hold ${find}, which its recipe changes.`);
      text = edited;
    }
    if (text !== readFileSync(path, "utf8")) writeFileSync(path, text);
  }
}

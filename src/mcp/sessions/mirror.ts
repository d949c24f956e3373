/** The shell works on a `Workspace` in memory. This makes one hold a state's files, and tells what a line did to them. */

import { keptIn } from "../../files/kept.ts";
import { TMP, WORK } from "../../files/paths.ts";
import { sharedCopy } from "../../files/shared-copy.ts";
import { eachInSlices } from "../../files/slices.ts";
import type { TreeEntry } from "../../files/tree.ts";
import type { Changes, Workspace } from "../../files/workspace.ts";
import { Chunk } from "../../states/chunks.ts";
import { contentOf, type Entry, FIELDS, type Field, NO_BYTES, type Tree } from "../../states/files.ts";
import { infoOf } from "./session.ts";

export const TOPS: Record<Field, string> = { files: WORK, tmpFiles: TMP };

/** What a line changed in one of the two folders, by relative path. */
export interface Difference {
  /** `isRewritten` is false where only a mode or a time is new. */
  changed: [path: string, entry: TreeEntry, isRewritten: boolean][];
  removed: string[];
}

/** Equal for two entries only if they are the same in every way, even if they are of different states. */
function identityOf(entry: Entry): string {
  if ("link" in entry) return `link ${entry.link}`;
  const content = contentOf(entry);
  return `${entry.mode} ${entry.mtimeMs} ${content instanceof Chunk ? content.id : content?.version}`;
}

/** It is used again for its caller's next line, of any session, which then pays only for the files that differ. */
export class Mirror {
  readonly workspace: Workspace;
  /** By absolute path, what each file stood for before the last line, and what the workspace had for it. */
  #given = new Map<string, { identity: string; entry: TreeEntry | undefined }>();

  constructor(workspace: Workspace) {
    this.workspace = workspace;
  }

  get bytes(): number {
    return FIELDS.reduce((sum, field) => sum + (keptIn(this.workspace.input[field])?.bytes ?? 0), 1);
  }

  #held(field: Field): ReadonlyMap<string, TreeEntry> {
    return keptIn(this.workspace.input[field])?.all as ReadonlyMap<string, TreeEntry>;
  }

  /** Makes it hold exactly these files. Throws if they are too many, or `read` does. */
  async show(trees: Record<Field, Tree>, read: (entry: Entry) => Uint8Array | undefined): Promise<void> {
    const changes: Required<Changes> = { written: [], deleted: [], described: [] };
    for (const field of FIELDS) {
      const held = this.#held(field);
      for (const path of held.keys()) if (!trees[field].has(path)) changes.deleted.push(`${TOPS[field]}/${path}`);
      await eachInSlices(trees[field], ([path, entry]) => {
        const whole = `${TOPS[field]}/${path}`;
        const given = this.#given.get(whole);
        if (given?.identity === identityOf(entry) && given.entry === held.get(path)) return;
        changes.written.push([whole, "link" in entry ? { link: entry.link } : sharedCopy(read(entry) ?? NO_BYTES)]);
        if (!("link" in entry)) changes.described.push([whole, infoOf(entry)]);
      });
    }
    this.workspace.apply(changes);
    this.#given = new Map();
    for (const field of FIELDS) {
      const held = this.#held(field);
      for (const [path, entry] of trees[field]) {
        this.#given.set(`${TOPS[field]}/${path}`, { identity: identityOf(entry), entry: held.get(path) });
      }
    }
  }

  /** Since `show`. */
  difference(field: Field): Difference {
    const [held, top] = [this.#held(field), `${TOPS[field]}/`];
    const changed = [...held].flatMap(([path, entry]): Difference["changed"] => {
      const before = this.#given.get(top + path)?.entry;
      const isSame = before && "data" in before && "data" in entry && before.data === entry.data;
      return before === entry ? [] : [[path, entry, !isSame]];
    });
    const given = [...this.#given.keys()].flatMap((path) => (path.startsWith(top) ? path.slice(top.length) : []));
    return { changed, removed: given.filter((path) => !held.has(path)) };
  }
}

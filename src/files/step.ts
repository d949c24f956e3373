/** What one run changed in a workspace, which its host may have edited in the meantime. */

import type { FileInfo, RunResult } from "../contract/types.ts";
import { sameBytes } from "./bytes.ts";
import { foldersOf, isSessionPath, TMP, WORK } from "./paths.ts";
import { quoted } from "./quote.ts";
import { type Link, type TreeEntry, unlessLink } from "./tree.ts";

/** Absolute paths. One that ends in `/` is a folder. */
export interface Changes {
  written: [path: string, content: Uint8Array | Link][];
  deleted: string[];
  /** A written file that has none keeps its mode, and is dated now. */
  described?: [path: string, info: Partial<FileInfo>][];
}

/** By absolute path, what the run was given at each path that has been edited since. */
export type Edits = Map<string, TreeEntry | undefined>;

function holds(entry: TreeEntry | undefined, content: Uint8Array | Link): boolean {
  if (entry && "link" in entry) return "link" in content && content.link === entry.link;
  return !("link" in content) && sameBytes(content, entry?.data);
}

/** `tmp` is what the workspace's `/tmp` holds now. A result lists all that was left there, changed or not. */
export function changesOf(result: RunResult, tmp: ReadonlyMap<string, TreeEntry>, edits: Edits): Changes {
  const { files, deleted, fileInfo, tmpFiles, tmpFileInfo, tmpLinks = {}, bash, backend } = result;
  const changes: Required<Changes> = {
    written: Object.entries(files).map(([path, content]) => [`${WORK}/${path}`, content]),
    deleted: deleted.map((path) => `${WORK}/${path}`),
    described: Object.entries(fileInfo).map(([path, info]) => [`${WORK}/${path}`, info]),
  };
  for (const [path, link] of Object.entries(bash?.links ?? {})) changes.written.push([`${WORK}/${path}`, { link }]);
  const given = (path: string): TreeEntry | undefined =>
    edits.has(`${TMP}/${path}`) ? edits.get(`${TMP}/${path}`) : tmp.get(path);
  const left = new Map<string, Uint8Array | Link>(Object.entries(tmpFiles));
  for (const [path, link] of Object.entries(tmpLinks))
    if (bash || holds(given(path), { link })) left.set(path, { link });
  const folders = foldersOf(left.keys());
  for (const path of tmp.keys()) {
    if (given(path) && !left.has(path) && !folders.has(path)) changes.deleted.push(`${TMP}/${path}`);
  }
  const rewritten = new Map([...left].filter(([path, content]) => !holds(given(path), content)));
  for (const [path, data] of rewritten) changes.written.push([`${TMP}/${path}`, data]);
  for (const [path, info] of Object.entries(tmpFileInfo)) {
    const { mode, mtimeMs } = unlessLink(given(path)) ?? {};
    const differs = rewritten.has(path) || info.mode !== mode || info.mtime.getTime() !== mtimeMs;
    if (differs) changes.described.push([`${TMP}/${path}`, info]);
  }
  if (backend !== "process") return changes;
  // A plain process has the host's own /tmp.
  const lasts = (path: string): boolean => path.startsWith(`${WORK}/`) || isSessionPath(path);
  return {
    written: changes.written.filter(([path]) => lasts(path)),
    deleted: changes.deleted.filter(lasts),
    described: changes.described.filter(([path]) => lasts(path)),
  };
}

/**
 * Where the host and the run both changed a file, the host's stays, and the run's goes beside it. `read` gives what the
 * workspace holds now. The notes say what was done.
 */
export function yieldToEdits(
  changes: Changes,
  edits: Edits,
  read: (path: string) => TreeEntry | undefined,
): { changes: Changes; notes: string[] } {
  const isEdited = (path: string): boolean => {
    if (!edits.has(path) || path.endsWith("/")) return false;
    const [given, now] = [edits.get(path), read(path)];
    if (!now || !given) return now !== given;
    return unlessLink(now)?.mode !== unlessLink(given)?.mode || !holds(given, "link" in now ? now : now.data);
  };
  const taken = new Set(changes.written.map(([path]) => path));
  const moved = new Map<string, string>();
  for (const [path, content] of changes.written) {
    if (!isEdited(path) || holds(read(path), content)) continue;
    let beside = `${path}.conflict`;
    for (let count = 2; read(beside) || taken.has(beside); count++) beside = `${path}.conflict${count}`;
    moved.set(path, beside);
  }
  const spared = changes.deleted.filter((path) => isEdited(path) && read(path));
  const notes = [
    moved.size > 0 &&
      `The host changed ${quoted([...moved.keys()])} while the step ran, and that change stays. ` +
        `What the step wrote is in ${quoted([...moved.values()])}.`,
    spared.length > 0 && `The host changed ${quoted(spared)} while the step ran, so it was not removed.`,
  ];
  return {
    changes: {
      written: changes.written.map(([path, content]) => [moved.get(path) ?? path, content]),
      deleted: changes.deleted.filter((path) => !isEdited(path)),
      described: changes.described?.flatMap(([path, info]) =>
        moved.has(path) || !isEdited(path) ? [[moved.get(path) ?? path, info]] : [],
      ),
    },
    notes: notes.filter((note) => note !== false),
  };
}

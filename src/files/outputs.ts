/** Which of a run's files are to be saved, and with what modes and times. */

import type { FileInfo, RunResult } from "../contract/types.ts";
import { withWholeDatabases } from "./database.ts";
import type { Staged } from "./host-folder.ts";
import { wholeOf } from "./lazy-file.ts";
import type { Files, Wishes } from "./save-plan.ts";

/** What a run gives a new file, unless the script asks for something else. */
const DEFAULT_MODE = 0o644;
/** A time from the start of a run to this much later is taken for one from its clock, which skips ahead in a sleep. */
const CLOCK_SPAN_MS = 24 * 3_600_000;
/** A file system's clock is coarser than the host's. */
const CLOCK_LAG_MS = 2000;

export interface Outputs {
  files: Files;
  wishes: Wishes;
}

/** A time that the script chose, as `shutil.copy2` does. A file that has any other is dated when it is saved. */
function chosenTime({ mtime }: FileInfo, { replay }: RunResult, { stagedMs }: Staged): Date | undefined {
  const since = mtime.getTime() - (replay ? Date.parse(replay.now) : stagedMs - CLOCK_LAG_MS);
  return since < 0 || since > CLOCK_SPAN_MS ? mtime : undefined;
}

/** Even `git status` rewrites the index of a copied repository. By itself that is no output, and holds no content. */
function dropRefreshedIndex(files: Map<string, Uint8Array>): void {
  const inGit = [...files.keys()].filter((path) => /(?:^|\/)\.git\//.test(path));
  if (inGit.every((path) => /(?:^|\/)\.git\/index$/.test(path))) for (const path of inGit) files.delete(path);
}

export function workOutputs(result: RunResult, staged: Staged): Outputs {
  const { files: inputs, info: given } = staged.inputs;
  const written = new Map(Object.entries(result.files));
  // The folders on the way to an output are as private as they were.
  const wishes: Wishes = new Map(Array.from(given, ([path, { mode }]) => [path, { mode }]));
  for (const [path, info] of Object.entries(result.fileInfo)) {
    const [content, before] = [inputs.get(path), given.get(path)];
    const mtime = chosenTime(info, result, staged);
    // A script that writes a file which it never saw has said nothing about that file's mode.
    wishes.set(path, { mode: info.mode, mtime, keepsMode: !content && info.mode === DEFAULT_MODE });
    if (content && !written.has(path) && !path.endsWith("/") && (mtime || info.mode !== before?.mode)) {
      // A file that has changed on the disk since is no longer the one that the script described.
      const bytes = wholeOf(content);
      if (bytes) written.set(path, bytes);
    }
  }
  const files = withWholeDatabases(written, result.deleted, inputs);
  dropRefreshedIndex(files);
  return { files: Object.fromEntries(files), wishes };
}

/** These paths of `/tmp`, under `tmp/`. */
export function tmpOutputs(paths: Iterable<string>, result: RunResult, staged: Staged): Outputs {
  const wishes: Wishes = new Map();
  for (const [path, info] of Object.entries(result.tmpFileInfo)) {
    const { mode } = info;
    wishes.set(`tmp/${path}`, { mode, mtime: chosenTime(info, result, staged), keepsMode: mode === DEFAULT_MODE });
  }
  const files = Array.from(paths, (path) => [`tmp/${path}`, result.tmpFiles[path] as Uint8Array]);
  return { files: Object.fromEntries(files), wishes };
}

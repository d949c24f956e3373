/** Gives a run's inputs their modification times, and records those for a replay. */

import type { InputFile, InputFiles } from "../contract/job.ts";
import type { Replay } from "../contract/types.ts";
import { TMP } from "../files/paths.ts";
import { isObserved, timeOf } from "../files/times.ts";
import { readTime } from "./replay.ts";

type FileTimes = NonNullable<Replay["fileTimes"]>;

/** What stands before a path of `tmpFiles` in `fileTimes`. */
export const IN_TMP = `${TMP}/`;

/** A worker is sent a workspace's file again only when it is another object, so each has one undated twin. */
const undated = new WeakMap<InputFile, InputFile>();

export function dropObservedTimes(files: Map<string, InputFile>): void {
  for (const [path, file] of files) {
    if (!isObserved(file)) continue;
    const twin = undated.get(file) ?? { ...file, mtimeMs: undefined, observed: undefined };
    undated.set(file, twin);
    files.set(path, twin);
  }
}

/** Throws a `Refusal`. */
export function restoreTimes(files: Map<string, InputFile>, prefix: string, times: Readonly<FileTimes>): void {
  for (const [path, file] of files) {
    if ("link" in file || !Object.hasOwn(times, prefix + path)) continue;
    const mtimeMs = readTime("fileTimes", times[prefix + path] as string).getTime();
    files.set(path, { ...(file instanceof Uint8Array ? { data: file } : { ...file, observed: false }), mtimeMs });
  }
}

/** The times of the inputs that have their own. */
export function recordTimes(files: InputFiles, tmpFiles: InputFiles): FileTimes {
  const times: [string, string][] = [];
  const add = (inputs: InputFiles, prefix: string): void => {
    for (const [path, file] of inputs) {
      const time = timeOf(file);
      if (time !== undefined) times.push([prefix + path, new Date(time).toISOString()]);
    }
  };
  add(files, "");
  add(tmpFiles, IN_TMP);
  return Object.fromEntries(times);
}

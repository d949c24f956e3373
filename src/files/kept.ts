/** Files that last from run to run. A run takes them without checking or copying each, and a worker gets only what is new. */

import type { InputFile, InputFiles } from "../contract/job.ts";

export interface KeptFiles {
  /** By normalised paths that never conflict, with every folder named. Nobody changes the arrays. */
  readonly all: InputFiles;
  /** What they count for against `limits.inputBytes`. */
  readonly bytes: number;
  /** Where the clock of the next run starts, so that what it writes is newer than these. */
  now(): number;
}

/** By the object that stands for them in a request. */
export const keptFiles = new WeakMap<object, KeptFiles>();

/** For a job's files that were taken from kept ones: which those are, and their size. */
export const origins = new WeakMap<InputFiles, { id: number; bytes: number }>();

const ids = new WeakMap<KeptFiles, number>();
let count = 0;

/** The files as they are now. */
export function takeKept(kept: KeptFiles): Map<string, InputFile> {
  const files = new Map(kept.all);
  const id = ids.get(kept) ?? ++count;
  ids.set(kept, id);
  origins.set(files, { id, bytes: kept.bytes });
  return files;
}

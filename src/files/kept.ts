/** Files that last from run to run. A run takes them without checking or copying each, and a worker gets only what is new. */

import type { InputFiles } from "../contract/job.ts";

export interface KeptFiles {
  /** A job has it as its `workspace`. */
  readonly id: number;
  /** By normalised paths that never conflict, with every folder named. Nobody changes the arrays. */
  readonly all: InputFiles;
  /** What they count for against `limits.inputBytes`. */
  readonly bytes: number;
  /** Where the clock of the next run starts, so that what it writes is newer than these. */
  now(): number;
}

/** The property of a request's `files` that has them. It is not enumerable, so a changed copy of `files` lacks it. */
export const KEPT: unique symbol = Symbol.for("skillcell.keptFiles");

export const keptIn = (files: object | undefined): KeptFiles | undefined =>
  (files as { [KEPT]?: KeptFiles } | undefined)?.[KEPT];

let count = 0;
export const newWorkspaceId = (): number => ++count;

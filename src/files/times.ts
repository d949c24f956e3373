/** The modification times of files, in whole milliseconds since 1970. */

import type { InputFile } from "../contract/job.ts";

/** The time of every input in a run that must give the same bytes on any day. Zip files reject times before 1980. */
export const FIXED_TIME_MS: number = Date.UTC(2025, 0);

const LAST_TIME_MS = Date.UTC(2262, 0) - 1;

/** The nearest time that a run can hold, which is one from 1970 to 2261. */
export const clampTime = (timeMs: number): number => Math.min(Math.max(Math.round(timeMs), 0), LAST_TIME_MS);

/** A time that was read from the host's disk or clock, and that no caller chose. A deterministic run ignores it. */
export class ObservedTime extends Date {}

/** An input with more than its bytes. `observed` says that its time was an `ObservedTime`. */
export type DescribedFile = Extract<InputFile, { data: Uint8Array }> & { observed?: boolean };

export const timeOf = (file: InputFile): number | undefined => (file as DescribedFile).mtimeMs;

export const isObserved = (file: InputFile): file is DescribedFile => (file as DescribedFile).observed === true;

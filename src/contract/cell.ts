/** What a job has besides when it is a notebook's cell, and what it leaves for the next. */

import type { InputAttributes, SentFile } from "./job.ts";
import type { SavedProcess } from "./process.ts";

/** The shared checkpoint that a state's own memory lies over. Any worker can make it again. */
export interface Base {
  /** Those that were imported ahead of the first cell. */
  modules: string[];
  /** Of the runtime and of that checkpoint's memory. A worker that comes to another cannot continue the state. */
  fingerprint: string;
}

/** An interpreter between two cells, but for its memory and its files. */
export interface Paused {
  base: Base;
  process: SavedProcess;
  /** In whole nanoseconds. */
  times: Record<"wall" | "monotonic" | "cpu", string>;
  /** How often entropy has been drawn, so that no cell draws what an earlier one did. */
  draws: number;
  /** The highest number that a file has been given. */
  inodes: number;
}

export interface Resumed extends Paused {
  /** The ids of the parts of its memory. Each is a checkpoint over the one before. An id never stands for other bytes. */
  parts: number[];
  /** The digests of the wheels and fonts that there were at the first cell, if others have been added since. */
  baseWheels?: string[] | undefined;
}

export interface Cell {
  /** Absent for a first cell. */
  from?: Resumed | undefined;
  /** The highest number that an input has. */
  inodes: number;
  /** The id for the part that the cell adds. Without one nothing runs, and the job only tells whether `from` fits. */
  newPart?: number | undefined;
}

/** How a job's own thread answers a worker about a cell. Each may throw an `Error` that says why it cannot. */
export interface CellSupply {
  /** Whether any state in the process still has a part. */
  readonly partExists: (id: number) => boolean;
  readPart(index: number): Uint8Array;
  /** Makes `list` quick, however large the folder is. It changes nothing. */
  scan(path: string): Promise<void>;
  /** What an `unlisted` folder holds, by name. A folder's name ends in `/`, as its absolute `path` does. */
  list(path: string): [name: string, file: SentFile][];
  /** Reads one of the job's files, or one that a listing has named. */
  read(path: string, offset: number, length: number): Uint8Array;
}

/**
 * What a cell has left at a path, exactly. A file's bytes are among the outcome's files if they changed. Nothing means
 * that the path is gone, with all below it.
 */
export type NodeChange = [path: string, node?: Required<Omit<InputAttributes, "unlisted">> | { link: string }];

export interface Captured extends Paused {
  /** How many of the earlier parts still lie under the new one. It has taken in the rest. */
  keptParts: number;
  part: Uint8Array;
  changes: Record<"files" | "tmpFiles", NodeChange[]>;
}

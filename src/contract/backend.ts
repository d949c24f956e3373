/** What a backend gives back: facts, which `run/` then words. */

import type { Captured } from "./cell.ts";
import type { LoggedRequests } from "./events.ts";
import type { Ending, Job } from "./job.ts";
import type { BashResult, Refused, ScriptException } from "./types.ts";

export type WrittenFiles = [path: string, content: Uint8Array][];

/** Permission bits, which never include set-user-ID, set-group-ID or sticky, and the time of the last modification. */
export type FileAttributes = [path: string, attributes: { mode: number; mtimeMs: number }][];

/** What the interpreter found out about the script. A script can forge any of it, which misleads only its own caller. */
export interface Diagnosis {
  /** Top-level modules that the skill's own code failed to import. */
  missingModules?: string[];
  /** The module whose absence ended the script. */
  fatalModule?: string;
  exception?: ScriptException;
  /** The script failed because it was not run as part of its package. */
  wantsPackage?: boolean;
}

export interface Outcome extends Diagnosis {
  ending: Ending;
  stdout: Uint8Array;
  stderr: Uint8Array;
  /** What a sandbox run showed, as the guest encoded it. */
  displays?: Uint8Array;
  refused: Refused[];
  /** A process's interpreter, the programs that it is known to have started, and the hosts that it reached through the proxy. */
  used?: Refused[];
  /** What a confined process sent through the proxy. */
  requests?: LoggedRequests[];
  files: WrittenFiles;
  tmpFiles: WrittenFiles;
  /** Of each of `files`, of each new folder, and of each input whose mode or time the run changed. */
  attributes?: FileAttributes;
  /** Of everything in `/tmp`. */
  tmpAttributes?: FileAttributes;
  tmpLinks?: [path: string, target: string][];
  deleted: string[];
  missing?: string[];
  listed?: string[];
  /** The interpreter after a cell, if it can go on. A cell's `tmpFiles` are only those that it changed. */
  captured?: Captured;
  /** Of a fallback that lacked a package: how the same job ended in the sandbox. */
  inSandbox?: Outcome;
  bash?: BashResult;
}

export interface Backend {
  /** Always resolves. */
  run(job: Job): Promise<Outcome>;
  /** Lets started jobs finish, and ends waiting ones as `closed`. */
  close(): Promise<void>;
}

/** The outcome of a job that produced nothing. */
export function emptyOutcome(ending: Ending): Outcome {
  const [stdout, stderr] = [new Uint8Array(), new Uint8Array()];
  return { ending, stdout, stderr, refused: [], files: [], tmpFiles: [], deleted: [] };
}

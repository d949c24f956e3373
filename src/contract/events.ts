/** What a runner tells its host of each run, and the grants that this names. */

import type { BackendName, Denial, ErrorCode, Refused } from "./types.ts";

/** An item of a policy's `network` that allows only some requests to its host. */
export interface NarrowHost {
  host: string;
  /** In capitals. Default: all. */
  methods?: readonly string[];
  /** Globs over the decoded, normalised path, such as `/contacts/**`. Default: all. */
  paths?: readonly string[];
}

export type NetworkItem = string | NarrowHost;

/** The requests of a run that had the same method, host and grant. A confined run's tunnel has the method `CONNECT`. */
export interface LoggedRequests {
  method: string;
  host: string;
  /** The item of `network` that allowed them. */
  grant: NetworkItem;
  count: number;
}

/** One finished run, safe to log: it holds no arguments, output, entropy or secret. */
export interface RunEvent {
  runId: string;
  caller?: string;
  /** SHA-256 of the request's `session`, in hex. */
  sessionDigest?: string;
  /** SHA-256 of the request's `code` or `cell`, in hex. */
  codeDigest?: string;
  skill: string;
  script: string;
  /** SHA-256 of the script file, in hex. Absent when the script was not found. */
  scriptDigest?: string;
  /** The digest of all of the skill's files, as a policy pins it. */
  skillDigest?: string;
  policyDigest?: string;
  /** The wheels that the run could import, as `name==version`. */
  packages: string[];
  backend: BackendName;
  outcome: "ok" | ErrorCode;
  exitCode: number | null;
  durationMs: number;
  /** The request brought a journal, so what it `used` was not really reached. */
  replayed: boolean;
  /** Set on a cell that was run again to rebuild a state. */
  rebuild?: true;
  /** Each host and function that the run reached, and for a process, its interpreter and the programs it was seen to start. */
  used: Refused[];
  requests: LoggedRequests[];
  denied: Denial[];
  refused: Refused[];
}

/** What clients and workers agree on. */

import type { Replay, RunFailure, RunResult } from "../contract/types.ts";
import { notStarted } from "../run/result.ts";
import type { RequestJson } from "../run/serialize.ts";

export interface JobData {
  /** Whose inbox gets the result. */
  client: string;
  request: RequestJson;
  /** For the parts of a replay that the request leaves out, so that every attempt gives the same bytes. */
  fresh: Replay;
  /** A cell's saved state, in base64. */
  state?: string | undefined;
  /** No cell runs. The state is only loaded, and comes back if it had to be rebuilt. */
  onlyLoad?: boolean;
}

/** A result as it travels. `differsAt` is the cell at which a rebuild failed. */
export type Reply = RunResult & { stateBytes?: Uint8Array | undefined; differsAt?: number };

export type Work = Omit<JobData, "client">;

/** `backend` is what the job's mark holds: where it had its first effect. */
export function processInterrupted(backend: string | null): RunFailure {
  const message =
    "The job was handed to a process, or made a request or a call, and then its worker or its result was lost. It " +
    "may have run, in part or in full, so it is not run again. Check its effects before you repeat it.";
  return notStarted(
    { code: "crashed", message },
    backend === "sandbox" || backend === "confined" ? backend : "process",
  );
}

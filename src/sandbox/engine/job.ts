import type { Job } from "../../contract/job.ts";
import type { Source } from "../../files/source.ts";
import type { InputTree } from "../kernel/fs/inputs.ts";

/** The part of a job that the engine needs, with its mounts opened. A `stdin` that is `undefined` is asked for. */
export type SandboxJob = Omit<
  Job,
  "mounts" | "files" | "tmpFiles" | "packages" | "stdin" | "deadline" | "signal" | "onOutput" | "outside" | "journal"
> & {
  /** Whether the job has an `outside`. */
  granted?: boolean;
  mounts: Record<string, Source>;
  files: InputTree;
  tmpFiles: InputTree;
  stdin: Uint8Array | undefined;
};

import type { Job } from "../../contract/job.ts";
import { PACKAGES_PATH } from "../../contract/packages.ts";
import type { Source } from "../../files/source.ts";
import { WheelSource } from "../../files/wheels.ts";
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

export function wheelsOf({ mounts }: SandboxJob): WheelSource | undefined {
  const source = mounts[PACKAGES_PATH];
  return source instanceof WheelSource ? source : undefined;
}

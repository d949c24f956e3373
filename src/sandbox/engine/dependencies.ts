import type { Volume } from "../kernel/fs/volume.ts";
import type { SandboxJob } from "./job.ts";

/** As in the guest's `watching.py`, for an import that went through all of the variables. */
const EVERY_VARIABLE = "=";

/** What a checkpoint's imports looked at that a request can change. */
export interface Dependencies {
  /** Paths directly in `/work` and `/tmp` that were looked for. */
  absent: string[];
  /** Those that were read or set. */
  variables: string[];
  knowsFolder: boolean;
  knowsZone: boolean;
}

export const noDependencies = (): Dependencies => ({ absent: [], variables: [], knowsFolder: false, knowsZone: false });

/** Whether a request differs in none of them, and so can start from the checkpoint. `volume` has its files. */
export function suit(
  { absent, variables, knowsFolder, knowsZone }: Dependencies,
  job: SandboxJob,
  volume: Volume,
): boolean {
  const { env, cwd = "/work", timeZone = "UTC" } = job;
  if ((knowsFolder && cwd !== "/work") || (knowsZone && (env.TZ ?? timeZone) !== "UTC")) return false;
  for (const name in env) {
    if (variables.includes(name.toWellFormed()) || variables.includes(EVERY_VARIABLE)) return false;
  }
  // A name in `/work` may have been a relative one.
  return !absent.some((path) => volume.has(path) || (cwd !== "/work" && volume.has(path.replace("/work", () => cwd))));
}

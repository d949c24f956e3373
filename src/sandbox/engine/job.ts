import type { Cell } from "../../contract/cell.ts";
import { type Job, skillPath } from "../../contract/job.ts";
import { PACKAGES_PATH } from "../../contract/packages.ts";
import { WheelSource } from "../../files/wheels.ts";
import type { Given } from "../kernel/kernel.ts";
import { message } from "../machine/message.ts";

type Plain = "entry" | "skill" | "argv" | "env" | "cwd" | "now" | "seed" | "sealed";

/** The part of a job that the engine needs, with its mounts opened. */
export type SandboxJob = Pick<Job, Plain> &
  Given & {
    /** Whether the job has an `outside`. */
    granted?: boolean;
    cell?: Cell | undefined;
    /** Parts of states that are gone. */
    freedParts?: number[] | undefined;
  };

export function wheelsOf({ mounts }: Pick<Given, "mounts">): WheelSource | undefined {
  const source = mounts[PACKAGES_PATH];
  return source instanceof WheelSource ? source : undefined;
}

/** The mount that a job's entry belongs to, if it has a skill, and the path of its script there. */
export function entryPath({ entry, skill }: SandboxJob): { root: string; path: string } {
  const root = (entry.kind === "script" && entry.inPlugin) || (skill === undefined ? "" : skillPath(skill));
  return { root, path: entry.kind === "script" ? entry.path : "" };
}

/** Gives the guest its request. `guest/_skillcell/startup.py` is the other end. */
export function startMessage(job: SandboxJob, mayMove: boolean): Uint8Array {
  const { entry, env, argv, seed, cwd = "" } = job;
  const { root, path } = entryPath(job);
  const [main = [job.cell ? "cell" : "code", ""]] = Object.entries((entry.kind === "code" && entry.main) || {});
  const what =
    entry.kind === "code"
      ? main
      : entry.kind === "module"
        ? ["skill module", entry.name]
        : ["script", `${root}/${path}`];
  const flags = `${job.granted ? "granted" : ""} ${job.sealed ? "sealed" : ""} ${mayMove ? "move" : ""}`;
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const source = "source" in entry ? new TextEncoder().encode(entry.source) : undefined;
  const fields = [...what, root, flags, cwd, `${seed}`, `${variables.length}`];
  return message(["start", ...fields, ...variables, ...argv], source);
}

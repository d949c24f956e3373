/** What differs between a plain process and a confined one. The rest of the backend is the same for both. */

import { basename } from "node:path";
import type { Readable, Writable } from "node:stream";
import type { Outcome } from "../../contract/backend.ts";
import type { LoggedRequests } from "../../contract/events.ts";
import type { Ending, Job } from "../../contract/job.ts";
import type { Refused } from "../../contract/types.ts";
import type { NetworkRule } from "../../policy/narrow.ts";
import type { Mirror } from "./confined/mirror.ts";

/** How many names of programs are taken from the launcher, and how many from the watcher. */
export const MAX_PROGRAMS = 100;

export interface ProcessJob extends Job {
  /** Absent for a plain process. */
  confinement?: { network: readonly NetworkRule[] };
}

export interface Paths {
  work: string;
  tmp: string;
  /** For the files through which the host and the launcher talk. */
  control: string;
}

export interface Command {
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

export interface Started {
  /** Absent if the process has its input already. */
  stdin: Writable | null;
  stdout: Readable;
  stderr: Readable;
  /** When the script is dead, and what it started has been killed. */
  exited: Promise<Ending>;
  kill(): void;
}

/** Where one job runs. */
export interface Place {
  /** As the host reaches them. */
  paths: Paths;
  /** As the script does. */
  seen: Paths & { skill: string; home: string; launcher: string };
  /** For a line of bash, whose folders may hold its workspace already. */
  mirrors?: Record<"work" | "tmp", Mirror>;
  /** The interpreter for the job's script. */
  program: string;
  /** `PATH`, and whatever else this place adds to the environment. */
  env: Record<string, string>;
  /** Rejects if the command cannot start. `stop` ends the run, when it passes a limit. */
  start(command: Command, stop: (ending: Ending) => void): Promise<Started>;
  refused(): Refused[];
  /** The programs and hosts that the host saw it use, where it looks. */
  used?(): { programs: string[]; hosts: string[]; requests?: LoggedRequests[] };
  dispose(): Promise<void> | void;
}

/** For a run's record. `named` are the programs that the script says it started. */
export function usedBy(place: Place, named: readonly string[]): Pick<Outcome, "used" | "requests"> {
  const { programs = [], hosts = [], requests } = place.used?.() ?? {};
  const started = new Set([basename(place.program), ...named, ...programs]);
  const used = [
    ...Array.from(started, (target) => ({ kind: "subprocess", target }) as const),
    ...hosts.map((target) => ({ kind: "network", target }) as const),
  ];
  return { used, requests };
}

/** A job cannot start, for a reason that the caller can mend. */
export class CannotStart extends Error {
  readonly ending: Ending;

  constructor(ending: Ending) {
    super(ending.kind);
    this.ending = ending;
  }
}

export interface Places {
  open(job: ProcessJob, script: Script): Promise<Place>;
  close(): Promise<void> | void;
}

export interface Script {
  /** The real path of the skill's folder. */
  root: string;
  /** The skill's plugin: its real path, where the sandbox has it, and the real paths of folders to leave out. */
  plugin?: { from: string; to: string; without: string[] };
  /** Inside the skill, or with `inPlugin` the plugin. */
  path: string;
  inPlugin?: boolean;
  /** `python`, `node`, or the name of a shell. */
  interpreter: string;
  /** It stands for a line of bash, which has no skill of its own and no path. */
  isLine?: boolean;
  /** The shell's options, from the script's first line. */
  options: string[];
}

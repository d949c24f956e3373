import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { type Backend, emptyOutcome, type Outcome } from "../../contract/backend.ts";
import { type Ending, type Job, skillFolder } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import { Gate } from "../gate.ts";
import { type ChildOutcome, runChild } from "./child.ts";
import { commandFor } from "./command.ts";
import { readChanges, writeInputs } from "./files.ts";
import { findSystemPython, type Python } from "./python.ts";
import { Reaper } from "./reaper.ts";
import { createScratch, removeScratch, type Scratch } from "./scratch.ts";
import { findVenv } from "./venv.ts";

export interface ProcessBackendOptions {
  /** How many scripts run at once. */
  concurrency: number;
  /** All apply but `memoryBytes`. */
  limits: Limits;
}

/**
 * Runs scripts as host processes, with all the rights of the host's user. It is no sandbox: the caller must have
 * checked the job against the host's grants. Nothing is started or looked up before the first job.
 */
export function createProcessBackend({ concurrency, limits }: ProcessBackendOptions): Backend {
  const gate = new Gate(concurrency, limits.waitingRuns);
  let systemPython: Promise<Python> | undefined;
  let reaper: Reaper | undefined;

  async function interpreterFor(job: Job): Promise<string | Ending> {
    const venv = findVenv(skillFolder(job) as string);
    if (venv && existsSync(venv.python)) return venv.python;
    if (venv) return { kind: "not_found", cause: "venv", detail: venv.python };
    systemPython ??= findSystemPython().catch((error: unknown) => {
      systemPython = undefined;
      throw error;
    });
    return (await systemPython).path;
  }

  async function execute(job: Job): Promise<Outcome> {
    const { signal } = job;
    let python: string | undefined;
    let scratch: Scratch | undefined;
    try {
      const found = await interpreterFor(job);
      if (typeof found !== "string") return emptyOutcome(found);
      python = found;
      scratch = createScratch();
      reaper ??= new Reaper(dirname(scratch.dir));
      await writeInputs(scratch.work, job.files);
      const command = commandFor(job, python, scratch);
      if (signal?.aborted) return emptyOutcome({ kind: "aborted" });
      return await withChanges(await runChild(command, job, { limits, reaper, scratch, signal }), job, scratch);
    } catch (error) {
      const { message } = error as Error;
      if (!python) return emptyOutcome({ kind: "not_found", cause: "python", detail: message });
      return emptyOutcome({ kind: "crashed", cause: "process_start", detail: `${python}: ${message}` });
    } finally {
      if (scratch) await removeScratch(scratch);
    }
  }

  async function withChanges(child: ChildOutcome, job: Job, { work }: Scratch): Promise<Outcome> {
    const outcome = { ...emptyOutcome(child.ending), ...child };
    let ending: Ending;
    try {
      const changes = await readChanges(work, job.files, limits);
      if (typeof changes !== "string") return { ...outcome, ...changes };
      ending = { kind: "limit", limit: changes };
    } catch (error) {
      ending = {
        kind: "crashed",
        cause: "process_files",
        detail: (error as Error).message,
      };
    }
    return child.ending.kind === "exit" ? { ...outcome, ending } : outcome;
  }

  return {
    run: (job) => gate.pass(() => execute(job), job.signal),
    async close() {
      await gate.close();
      reaper?.close();
    },
  };
}

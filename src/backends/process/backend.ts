import { lstatSync } from "node:fs";
import { type Backend, emptyOutcome, type Outcome } from "../../contract/backend.ts";
import type { Ending } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import { isNarrowed, type NetworkRule } from "../../policy/narrow.ts";
import { Gate } from "../gate.ts";
import { runChild } from "./child.ts";
import { commandFor } from "./command.ts";
import type { ConfinementOptions } from "./confined/places.ts";
import { Facts } from "./facts.ts";
import { listTree, passedLimit, readChanges, roomFor, writeInputs } from "./files.ts";
import { Interpreters } from "./interpreters.ts";
import { runLine } from "./line.ts";
import { CannotStart, type Place, type Places, type ProcessJob, usedBy } from "./place.ts";
import { plainPlaces } from "./plain.ts";
import { scriptOf } from "./script.ts";
import { withholding } from "./withheld.ts";

export interface ProcessBackendOptions extends ConfinementOptions {
  /** How many scripts run at once, plain and confined together. */
  concurrency: number;
}

export interface ProcessBackend extends Backend {
  run(job: ProcessJob): Promise<Outcome>;
  /** The same backend, for jobs that run confined and may reach these hosts, less those that are narrowed. */
  confined(network: readonly NetworkRule[]): Backend;
}

/**
 * Runs scripts as host processes. A job without `confinement` has all the rights of the host's user, so the caller must
 * have checked it against the host's grants. One with it runs confined or not at all.
 */
export function createProcessBackend(options: ProcessBackendOptions): ProcessBackend {
  const { concurrency, limits } = options;
  const gate = new Gate(concurrency, limits);
  const interpreters = new Interpreters();
  const plain = plainPlaces(interpreters);
  let confined: Promise<Places> | undefined;

  function placesFor(job: ProcessJob): Places | Promise<Places> {
    if (!job.confinement) return plain;
    confined ??= import("./confined/places.ts").then(({ confinedPlaces }) => confinedPlaces(interpreters, options));
    return confined;
  }

  async function execute(job: ProcessJob): Promise<Outcome> {
    let place: Place | undefined;
    let facts: Facts | undefined;
    try {
      const script = scriptOf(job);
      place = await (await placesFor(job)).open(job, script);
      if (job.entry.kind === "code") return await runLine(job.entry.source, job, place, limits);
      await writeInputs(place.paths.work, job.files, job.inputTimeMs);
      await writeInputs(place.paths.tmp, job.tmpFiles, job.inputTimeMs);
      const command = commandFor(job, script, place);
      facts = new Facts(place.paths.control);
      if (job.signal?.aborted) return emptyOutcome({ kind: "aborted" });
      const child = await runChild(command, job, place, limits);
      const { starved, programs, ...diagnosis } = facts.read();
      const outcome = { ...emptyOutcome(child.ending), ...child, ...diagnosis, refused: place.refused() };
      Object.assign(outcome, usedBy(place, programs));
      if (starved && job.confinement && child.ending.kind === "exit" && child.ending.code !== 0) {
        outcome.ending = { kind: "limit", limit: "processMemoryBytes" };
      }
      return await withFiles(outcome, job, place, limits);
    } catch (error) {
      if (error instanceof CannotStart) return emptyOutcome(error.ending);
      return emptyOutcome({ kind: "crashed", cause: "process_start", detail: (error as Error).message });
    } finally {
      facts?.close();
      await place?.dispose();
    }
  }

  const backend: ProcessBackend = {
    run: (job) => gate.pass(() => withholding(job, execute), job),
    confined(rules) {
      const network = rules.filter((rule) => !isNarrowed(rule));
      return { ...backend, run: (job) => backend.run({ ...job, confinement: { network } }) };
    },
    async close() {
      await gate.close();
      plain.close();
      await (await confined)?.close();
    },
  };
  return backend;
}

async function withFiles(outcome: Outcome, job: ProcessJob, { paths, seen }: Place, limits: Limits): Promise<Outcome> {
  // A plain process can remove its folders, or put links in their place. A confined one cannot: they are mounts.
  const standing = (path: string): string | undefined =>
    job.confinement || lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ? path : undefined;
  let ending: Ending;
  try {
    const room = roomFor(limits, job.files, job.tmpFiles);
    const work = await readChanges(
      paths.work,
      seen.work,
      await listTree(standing(paths.work), room),
      job.files,
      room,
      job.inputTimeMs,
    );
    const tmpTree = await listTree(standing(paths.tmp), room);
    const tmpLinks = [...tmpTree.links];
    tmpTree.links.clear();
    const tmp = await readChanges(paths.tmp, seen.tmp, tmpTree, new Map(), room);
    const limit = passedLimit(room);
    if (!limit) return { ...outcome, ...work, tmpFiles: tmp.files, tmpAttributes: tmp.attributes, tmpLinks };
    ending = { kind: "limit", limit };
  } catch (error) {
    ending = { kind: "crashed", cause: "process_files", detail: (error as Error).message };
  }
  return outcome.ending.kind === "exit" ? { ...outcome, ending } : outcome;
}

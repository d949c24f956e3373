/** Decides whether a run succeeded. */

import type { Outcome } from "../contract/backend.ts";
import type { Job } from "../contract/job.ts";
import type { BackendName, Replay, RunResult } from "../contract/types.ts";
import type { Source } from "../files/source.ts";
import { describeFailure } from "./failure.ts";
import type { Terms } from "./needs.ts";
import type { PackageRemedy, Setting } from "./package-remedy.ts";
import { resultOf } from "./result.ts";

/** A script that goes on without a package that its skill asks for is not the script that its author tested. */
export async function refuseDeclared(outcome: Outcome, skill: Source): Promise<void> {
  const { declaredModules } = await import("../packages/declared.ts");
  for (const target of declaredModules(skill, outcome.missingModules ?? [])) {
    outcome.refused.push({ kind: "package", target });
  }
}

/** For the missing modules that count against a run, if any do. */
export async function findWheels(
  outcome: Outcome,
  backend: BackendName,
  setting: Setting,
): Promise<PackageRemedy | undefined> {
  const { missingModules = [], fatalModule, refused, exception } = outcome;
  const lacked = missingModules.filter(
    (name) => name === fatalModule || refused.some(({ kind, target }) => kind === "package" && target === name),
  );
  if (backend === "process" || (backend === "sandbox" && lacked.length === 0)) return undefined;
  const { packageRemedy, confinedRemedy } = await import("./package-remedy.ts");
  if (backend === "sandbox") return packageRemedy(lacked, setting);
  // Many scripts catch the failed import, print advice and exit.
  return confinedRemedy(outcome, lacked.length > 0 || exception ? lacked : missingModules.slice(-1), setting);
}

export function judge(outcome: Outcome, job: Job, terms: Terms, replay: Replay): RunResult {
  const { ending } = outcome;
  // An attempt that names no target, such as making a socket, says nothing more once another of its kind has one.
  outcome.refused = outcome.refused.filter(
    ({ kind, target }, _, all) => target !== "" || !all.some((other) => other.kind === kind && other.target !== ""),
  );
  // A write to the skill's own folder is most often a cache, which the script can do without.
  const needs = outcome.refused.filter(({ kind }) => kind !== "skill_write");
  const exitCode = ending.kind === "exit" ? ending.code : null;
  const ok = exitCode === 0 && (needs.length === 0 || terms.onRefusal === "report");
  const result = resultOf(
    outcome,
    terms.backend,
    exitCode,
    ok ? undefined : describeFailure(outcome, needs, job, terms),
  );
  if (terms.backend === "sandbox" && ending.kind !== "busy" && ending.kind !== "closed") {
    result.replay = replay;
  }
  return result;
}

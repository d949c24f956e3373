import type { Outcome } from "../contract/backend.ts";
import { Errno } from "../contract/errno.ts";
import { type Job, skillFolder } from "../contract/job.ts";
import { Refusal } from "../contract/refusal.ts";
import type { RunResult } from "../contract/types.ts";
import type { Admitted } from "../policy/admission.ts";
import { mountSkills } from "./bash.ts";
import type { CellRun } from "./cell.ts";
import { dispatch } from "./dispatch.ts";
import { admit, makeJob, mountPlugin } from "./job.ts";
import { findWheels, judge } from "./judge.ts";
import type { Terms } from "./needs.ts";
import type { Run } from "./platform.ts";
import { type Inputs, readRequest } from "./request.ts";
import { notStarted } from "./result.ts";
import { addNamedFiles, explainBareNames, explainLinks } from "./script.ts";
import { findPackages, findSkill, findTarget, type Target, verifySkill } from "./target.ts";

/**
 * Carries out a request, and always resolves. A step is awaited only when it has something to wait for, so an ordinary
 * job is with its backend before this returns.
 */
export async function execute(run: Run, cell?: CellRun): Promise<RunResult> {
  try {
    const inputs = readRequest(run.request, run.limits, run.options);
    const found = findSkill(run);
    const verified = found && verifySkill(run, found);
    const skill = verified instanceof Promise ? await verified : verified;
    const target = findTarget(run, skill);
    const fromSkill = target.owner && run.request.argv?.length ? addNamedFiles(target.owner.source, inputs) : undefined;
    const packages = findPackages(run);
    const job = makeJob(run, inputs, target, packages instanceof Promise ? await packages : packages);
    if (skill?.plugin) await mountPlugin(run, job, skill);
    if (run.request.bash) await mountSkills(run, job);
    const admitted = admit(run, job, target);
    cell?.begin(run, inputs, job);

    const outcome = await dispatch(run, job, target);

    admitted.broker?.addRefusals(outcome.refused);
    const terms = termsOf(run, target);
    if (outcome.missingModules?.length || (run.backend === "confined" && (outcome.bash || outcome.stderr.length > 0)))
      terms.wheels = await remedyFor(run, outcome, job, target);
    const conclude = (): RunResult => {
      const result = judge(outcome, job, terms, inputs.replay);
      recordUse(run, result, outcome, admitted);
      return result;
    };
    const result = cell ? cell.end(outcome, job, conclude) : conclude();
    explainFiles(result, inputs, target, fromSkill);
    return result;
  } catch (error) {
    return failureOf(run, error);
  }
}

const termsOf = ({ backend, limits, options, platform }: Run, { grant }: Target): Terms => ({
  backend,
  limits,
  network: grant.network,
  hasBash: platform.grants.hasBash,
  onRefusal: grant.onRefusal ?? options.onRefusal ?? "fail",
});

/** How to get the modules that a run lacked. */
async function remedyFor(
  { backend, platform }: Run,
  outcome: Outcome,
  job: Job,
  { owner }: Target,
): Promise<Terms["wheels"]> {
  const skill = owner && { source: owner.source, dir: skillFolder(job) };
  const { packagesCommand: command, grants } = platform;
  return findWheels(outcome, backend, { command, skill, packages: job.packages, hasBash: grants.hasBash });
}

/** What a run reached outside itself goes in its replay, and in its record. */
function recordUse({ event }: Run, result: RunResult, { used, requests }: Outcome, { broker }: Admitted): void {
  const journal = broker?.journal;
  if (result.replay && journal?.length) result.replay.journal = journal;
  if (event && broker) Object.assign(event, broker.account(result.refused));
  if (event && used) Object.assign(event, { used, requests: requests ?? [] });
}

/** Says which of its skill's files a script got, and which it may have missed. */
function explainFiles(result: RunResult, inputs: Inputs, { skill }: Target, fromSkill: string[] | undefined): void {
  if (!skill) return;
  if (result.backend === "sandbox") explainLinks(result, skill.source);
  if (fromSkill) explainBareNames(result, inputs, skill.source);
  if (fromSkill?.length) result.fromSkill = fromSkill;
}

function failureOf({ request, backend }: Run, error: unknown): RunResult {
  if (error instanceof Refusal) return notStarted({ code: error.code, message: error.message }, backend);
  if (error instanceof Errno) {
    const message = `The files of "${request.skill}" cannot be read. Check their permissions.`;
    return notStarted({ code: "not_found", message });
  }
  return notStarted({ code: "crashed", message: `The run could not start: ${(error as Error).message}` }, backend);
}

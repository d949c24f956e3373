/** Hands a job to its backend. */

import type { Backend, Outcome } from "../contract/backend.ts";
import type { Job } from "../contract/job.ts";
import { invalid, Refusal } from "../contract/refusal.ts";
import type { BackendName } from "../contract/types.ts";
import { checkNoClutter } from "../policy/pins.ts";
import { fitsSandbox, homeOf, lacksMore, runWithoutEffects, trySandbox } from "./fallback.ts";
import { refuseDeclared } from "./judge.ts";
import { describeLanguage } from "./needs.ts";
import type { Run } from "./platform.ts";
import type { Target } from "./target.ts";

/** Where the host allows it, a job that the sandbox is not enough for goes on to confinement. Throws a `Refusal`. */
export function dispatch(run: Run, job: Job, { grant, owner }: Target): Promise<Outcome> {
  const { request, platform } = run;

  async function attempt(name: BackendName, backend: Backend, job: Job): Promise<Outcome> {
    run.backend = name;
    if (name !== "sandbox" && platform.beforeEffect) await platform.beforeEffect(request, name);
    const outcome = await backend.run(job);
    if (owner && outcome.missingModules?.length) await refuseDeclared(outcome, owner.source);
    return outcome;
  }

  const { name, backend, fallback } = platform.backendFor(job, grant, request);
  if (request.bash && name !== "confined") throw new Refusal("needs_process", "Bash can run only in Node, on Linux.");
  if (name !== "sandbox" && request.journal) invalid('"journal" replays a sandbox run, but this is a process.');
  if (name === "sandbox" && !fitsSandbox(job))
    throw new Refusal("needs_process", describeLanguage(job, platform.grants.hasBash));
  if (name === "process" && owner) checkNoClutter(owner.name, owner.unpinned ?? []);
  // The scripts of a session share a home folder, whichever way they come to be confined.
  if (name === "confined" && job.workspace !== undefined && !request.bash) job.home = homeOf(job);
  if (!fallback || request.journal) return attempt(name, backend, job);
  return withFallback(fallback);

  async function withFallback(confined: Backend): Promise<Outcome> {
    let first: Outcome | undefined;
    const next = await trySandbox(job, async (trial) => (first = await attempt(name, backend, trial)));
    if ("ending" in next) return next;
    const outcome = await attempt("confined", confined, next);
    if (!first || !lacksMore(outcome, first)) return outcome;
    // The first try is stopped at its first refusal, and may not yet have said what it found.
    const whole = first.ending.kind === "aborted" ? await runWithoutEffects(job, backend) : first;
    if (!lacksMore(outcome, whole)) return outcome;
    return { ...outcome, inSandbox: whole.ending.kind === "exit" ? whole : first };
  }
}

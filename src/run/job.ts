/** Makes the job that a backend gets. */

import { type Job, skillPath } from "../contract/job.ts";
import type { Packages } from "../contract/packages.ts";
import type { OutputListener } from "../contract/types.ts";
import { holdsSecrets } from "../files/private.ts";
import { type Admitted, applyGrant } from "../policy/admission.ts";
import type { FoundSkill, Run } from "./platform.ts";
import { addPlugin } from "./plugin.ts";
import { isReplay } from "./replay.ts";
import type { Inputs } from "./request.ts";
import type { Target } from "./target.ts";

export function makeJob({ request }: Run, inputs: Inputs, target: Target, packages: Packages | undefined): Job {
  const { entry, skill, owner } = target;
  // Field by field, since V8 is slow to add to an object that began as a copy.
  const { argv, env, stdin, files, tmpFiles, deadline, inputTimeMs, workspace } = inputs;
  const { now, timeZone, seed, entropy } = inputs.replay;
  return {
    argv,
    env,
    cwd: request.cwd,
    stdin,
    files,
    tmpFiles,
    workspace,
    inputTimeMs,
    deadline,
    now,
    timeZone,
    seed,
    entropy,
    entry,
    skill: skill?.name,
    mounts: skill ? { [skillPath(skill.name)]: owner ? skill.mount : { ...skill.mount, publicOnly: true } } : {},
    packages,
    caller: request.caller,
    signal: request.signal,
    onOutput: request.onOutput && harmless(request.onOutput),
  };
}

/** Shows a job its skill's plugin, less the other skills there that the policy does not allow. */
export async function mountPlugin({ platform }: Run, job: Job, { root, plugin }: FoundSkill): Promise<void> {
  if (plugin) addPlugin(job, plugin, platform.policy && (await platform.refusedBeside?.(root, plugin)));
}

/** Gives a job what the policy grants it. Throws a `Refusal`. */
export function admit({ request, platform, limits, options }: Run, job: Job, { grant, owner }: Target): Admitted {
  const { digest, openTransport } = platform;
  const { functions = {} } = options;
  const beforeEffect = (): Promise<void> | undefined => platform.beforeEffect?.(request, "sandbox");
  const hasPythonPath = Boolean(job.env.PYTHONPATH);
  // A queue's job pins as much as a replay does, but it always has `fileTimes`.
  const instant = options.deterministic === true || (isReplay(request) && !request.fileTimes);
  const admitted = applyGrant(job, request, { grant, functions, limits, digest, openTransport, beforeEffect, instant });
  // Otherwise a request's own module would run as the script, and read what `code` may not.
  if (hasPythonPath && owner) job.sealed ||= holdsSecrets(owner.source);
  return admitted;
}

/** A listener that throws or rejects is still given the rest, and its first error is logged. */
export function harmless(listener: OutputListener): OutputListener {
  let logged = false;
  const log = (error: unknown): void => {
    if (!logged) console.error("skillcell: onOutput threw:", error);
    logged = true;
  };
  return (stream, bytes) => void (async () => listener(stream, bytes))().catch(log);
}

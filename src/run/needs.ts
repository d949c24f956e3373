/** Words what a run was refused, and the remedies, the narrowest first. */

import type { Job } from "../contract/job.ts";
import { type Denial, denials, type Refused } from "../contract/types.ts";

const MAX_NAMED = 5;

/** Without targets, and before one or more of them. */
const nouns: Record<Denial, [none: string, one: string, more: string]> = {
  network: ["the network", "the network, for", "the network, for"],
  subprocess: ["another process", "another process, for", "other processes, for"],
  threads: ["threads", "threads", "threads"],
  native_code: ["native code", "the native library", "the native libraries"],
  package: ["a package", "the module", "the modules"],
  skill_write: ["to write to its skill", "to write to", "to write to"],
};

const targetsOf = (needs: readonly Refused[], wanted: Denial): string[] =>
  needs.flatMap(({ kind, target }) => (kind === wanted && target !== "" ? target : []));

function describeKind(needs: readonly Refused[], kind: Denial): string {
  const targets = targetsOf(needs, kind);
  const noun = nouns[kind][Math.min(targets.length, 2)] as string;
  // The script chose these names, so they are quoted.
  const named = targets.slice(0, MAX_NAMED).map((target) => JSON.stringify(target));
  return targets.length === 0 ? noun : `${noun} ${named.join(", ")}${targets.length > MAX_NAMED ? ", ..." : ""}`;
}

function remediesFor(needs: readonly Refused[], { entry, skill }: Job): string[] {
  if (entry.kind === "code") return ["Code always runs in the sandbox, so do without."];
  const grant = `grant the skill a real process, with allowProcess or --allow-process ${skill}.`;
  if (targetsOf(needs, "package").length === 0) return [`If you trust it, ${grant}`];
  return [
    `If it is pure Python, put it in the skill's venv (skillcell setup ${skill}).`,
    `Otherwise, if you trust it, ${grant}`,
  ];
}

/** `wentOn` means that the script exited with code 0 all the same. */
export function describeNeeds(subject: string, needs: readonly Refused[], job: Job, wentOn: boolean): string {
  const kinds = denials.filter((kind) => needs.some((need) => need.kind === kind));
  const what = kinds.map((kind) => describeKind(needs, kind)).join(", and ");
  const doubt = wentOn ? ["It went on without, so its result may be wrong."] : [];
  const waiver = wentOn ? ['To accept such results, set onRefusal or --on-refusal to "report".'] : [];
  const cause = `${subject} needs ${what}, which the sandbox does not have.`;
  return [cause, ...doubt, ...remediesFor(needs, job), ...waiver].join(" ");
}

/** Words what a run was refused, and the remedies, the narrowest first. */

import { type Job, skillFolder } from "../contract/job.ts";
import { languageOf } from "../contract/languages.ts";
import type { Limits } from "../contract/limits.ts";
import { type BackendName, type Denial, denials, type Refused } from "../contract/types.ts";
import { shellWord } from "../packages/shell-word.ts";
import { covers, parseRule } from "../policy/hosts.ts";
import { isNarrowed, type NetworkRule } from "../policy/narrow.ts";
import { grantRemedy, hasRemedy } from "../policy/remedy.ts";
import type { PackageRemedy } from "./package-remedy.ts";

/** What a run is judged and worded by, besides its job. */
export interface Terms {
  backend: BackendName;
  limits: Limits;
  onRefusal: "fail" | "report";
  /** The hosts of its grant. */
  network?: readonly NetworkRule[];
  /** Whether the policy gives sessions real bash. */
  hasBash?: boolean;
  /** How to get the packages that a run lacked. */
  wheels?: PackageRemedy;
}

/** Whether this system has confined processes at all. A browser has no `process`. */
export const canConfine = (): boolean => globalThis.process?.platform === "linux";
export const GRANT_BASH =
  'To make Bash and run_command real bash, with the programs and Python of the host, add to the policy: "code": {"process":"confined"}.';

const MAX_NAMED = 5;
/** The modules through which code that is written for Pyodide reaches JavaScript. */
const BRIDGE = /^(?:js|_?pyodide(?:_js|_core)?)$/;

/** Without targets, and before one or more of them. */
const nouns: Record<Denial, [none: string, one: string, more: string]> = {
  network: ["the network", "the network, for", "the network, for"],
  function: ["a host function", "the host function", "the host functions"],
  subprocess: ["another process", "another process, for", "other processes, for"],
  threads: ["threads that run side by side", "threads", "threads"],
  native_code: ["native code", "the native library", "the native libraries"],
  package: ["a package", "the module", "the modules"],
  skill_write: ["to write to its skill", "to write to", "to write to"],
};

const targetsOf = (needs: readonly Refused[], wanted: Denial): string[] =>
  needs.flatMap(({ kind, target }) => (kind === wanted && target !== "" ? target : []));

function describeKind(needs: readonly Refused[], kind: Denial): string {
  const targets = targetsOf(needs, kind);
  const isBridge = kind === "native_code" && targets.length > 0 && targets.every((target) => BRIDGE.test(target));
  const noun = isBridge ? "Pyodide's bridge to JavaScript, for" : (nouns[kind][Math.min(targets.length, 2)] as string);
  // The script chose these names, so they are quoted.
  const named = targets.slice(0, MAX_NAMED).map((target) => JSON.stringify(target));
  return targets.length === 0 ? noun : `${noun} ${named.join(", ")}${targets.length > MAX_NAMED ? ", ..." : ""}`;
}

/** The skill as a word of a command. Its name may have spaces. */
export const skillWord = ({ skill = "" }: Job): string => shellWord(skill);

/** Confinement, and only then a plain process. */
function processRemedies(job: Job, hasBash: boolean | undefined, how?: string): string[] {
  if (skillFolder(job) === undefined) return ["Only a skill on disk can run as a process, and only in Node."];
  if (job.sandboxOnly)
    return ["No process can have the secrets, functions or narrowed hosts that the policy grants it."];
  const usual = `${hasBash ? "from Bash or run_command, or " : ""}with fallback or --fallback confined`;
  return [
    `Run it in a confined process, ${how ?? usual}.`,
    `Failing that, if you trust it, grant the skill a real process, with allowProcess or --allow-process ${skillWord(job)}.`,
  ];
}

function remediesFor(needs: readonly Refused[], job: Job, { backend, wheels, hasBash }: Terms): string[] {
  const { entry } = job;
  const has = (wanted: Denial): boolean => needs.some(({ kind }) => kind === wanted);
  if (entry.kind === "code" && backend === "sandbox") {
    if (has("function") || !(hasBash || canConfine())) return ["Code always runs in the sandbox, so do without."];
    return hasBash
      ? ["Code always runs in the sandbox. For a confined process, start it with python in Bash or run_command."]
      : ["Code always runs in the sandbox.", GRANT_BASH];
  }
  if (backend !== "sandbox") {
    const hosts = `It reaches only the hosts under its "network" in the policy, and only through the proxy in https_proxy.`;
    return [...(has("package") && !wheels ? [setupRemedy(job)] : []), ...(has("network") ? [hosts] : [])];
  }
  const inPolicy = `with "process": "confined" and its hosts under "network" in the policy`;
  // After a request there is no fallback.
  const fromStart = job.outside && `with "process": "confined" in its entry of the policy`;
  return processRemedies(job, hasBash, has("network") ? inPolicy : fromStart);
}

export const setupRemedy = (job: Job): string =>
  `With its package in the skill's requirements.txt, build the skill's venv: skillcell setup ${skillWord(job)}.`;

/** For a shell or JavaScript script that has no process. */
export function describeLanguage(job: Job, hasBash: boolean): string {
  const path = job.entry.kind === "code" ? "" : job.entry.path;
  const language = languageOf(path) === "shell" ? "a shell" : "a JavaScript";
  return [`${path} is ${language} script, and the sandbox runs only Python.`, ...processRemedies(job, hasBash)].join(
    " ",
  );
}

/** Such as `another process, for "git"`. */
export const listNeeds = (needs: readonly Refused[]): string =>
  denials
    .filter((kind) => needs.some((need) => need.kind === kind))
    .map((kind) => describeKind(needs, kind))
    .join(", and ");

/** `wentOn` means that the script exited with code 0 all the same. */
export function describeNeeds(
  subject: string,
  needs: readonly Refused[],
  job: Job,
  wentOn: boolean,
  terms: Terms,
): string {
  const { backend, wheels, network = [] } = terms;
  const kinds = denials.filter((kind) => needs.some((need) => need.kind === kind));
  const what = listNeeds(needs);
  const doubt = wentOn ? ["It went on without, so its result may be wrong."] : [];
  const waiver = wentOn ? ['To accept such results, set onRefusal or --on-refusal to "report".'] : [];
  const cause = `${subject} needs ${what}, which ${backend === "sandbox" ? "the sandbox" : `its ${backend === "confined" ? "confined " : ""}process`} does not have.`;
  // Bash goes without the narrowed hosts, and a wider item for one of them would be an error in the policy.
  const isLeftOut = ({ target }: Refused): boolean =>
    backend === "confined" &&
    parseRule(target).some((host) => network.some((rule) => isNarrowed(rule) && covers(rule, host)));
  const hosts = grantRemedy(
    needs.filter((need) => !isLeftOut(need)),
    job,
  );
  for (const { target } of needs.filter(isLeftOut)) {
    hosts.push(
      `The policy allows only some requests to ${target}, which only the sandbox can enforce. Use Python there.`,
    );
  }
  // Whoever has a policy, or cannot have a process, needs no wider remedy than a grant.
  const settled = backend === "sandbox" && (job.outside || job.entry.kind === "code" || kinds.includes("function"));
  const others =
    (settled && needs.every(hasRemedy)) || (wheels?.enough && kinds.length === 1) ? [] : remediesFor(needs, job, terms);
  return [cause, ...doubt, ...(wheels?.sentences ?? []), ...hosts, ...others, ...waiver].join(" ");
}

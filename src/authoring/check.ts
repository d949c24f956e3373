/** Holds what a skill's scripts need against what a policy grants them. */

import { languageOf } from "../contract/languages.ts";
import type { Packages, Wheel } from "../contract/packages.ts";
import { DiskSource } from "../files/disk.ts";
import { modulesOf } from "../packages/names.ts";
import type { Grant, GrantSubject, Grants } from "../policy/grants.ts";
import { covers, parseRule } from "../policy/hosts.ts";
import type { Finding, ScriptAudit } from "./audit.ts";
import { canRun, type SkillAudit } from "./draft.ts";
import { needsOf } from "./needs.ts";

/** Whether a finding is of a package that the script would not find where it runs. */
function isAbsent({ kind, name, file }: Finding, isConfined: boolean, packages: Packages | undefined): boolean {
  if (!kind.endsWith("_package")) return false;
  if (!isConfined || languageOf(file) !== "python") return kind === "missing_package";
  const hasIt = (wheel: Wheel): boolean => modulesOf(wheel).includes(name);
  if (packages?.native?.wheels.some(hasIt)) return false;
  // A wheel that is compiled for the sandbox does not serve a process.
  return kind === "missing_package" || packages?.wheels.find(hasIt)?.file.endsWith("-any.whl") === false;
}

/** Each completes a sentence about the script. */
function shortfalls(audit: ScriptAudit, grant: Grant, packages: Packages | undefined): string[] {
  if (grant.process === "unconfined") return [];
  const { process, http, hosts, functions, callsLoopback, notHttp } = needsOf(audit);
  const isGranted = (host: string): boolean =>
    parseRule(host).some((target) => grant.network.some((rule) => covers(rule, target)));
  // A script also names hosts that it never calls, so one of them is enough.
  const isCutOff = hosts.length > 0 ? !hosts.some(isGranted) : grant.network.length === 0;
  const uncalled = functions.filter((name) => !grant.functions.includes(name));
  const absent = audit.findings.filter((one) => !one.optional && isAbsent(one, process || !!grant.process, packages));
  const flag = process || grant.process ? " --native" : "";
  const modules = [...new Set(absent.map(({ name }) => name))].join(", ");
  return [
    process && !grant.process && 'needs "process": "confined"',
    notHttp.length > 0 && `needs "process": "unconfined", for ${notHttp.join(", ")}`,
    (http === "needed" || callsLoopback) &&
      isCutOff &&
      `needs "network", for ${hosts.join(", ") || "the hosts that it calls"}`,
    uncalled.length > 0 && `needs "functions": ${JSON.stringify(uncalled)}`,
    modules && `lacks ${modules}: run packages add${flag} --for with this skill`,
  ].filter((text) => typeof text === "string" && text !== "") as string[];
}

/** Why each script would not run under the policy. There is nothing for one that seems to have all that it needs. */
export function checkGrants(
  { skill, dir, plugin, scripts }: Required<SkillAudit> & Pick<GrantSubject, "plugin">,
  grants: Grants,
  packages: Packages | undefined,
): string[] {
  const subject = { name: skill, root: dir, source: new DiskSource(dir), plugin };
  return scripts.flatMap((audit) => {
    const { script, verdict, helper } = audit;
    if (verdict === "invalid") return `${skill}/${script} has a syntax error.`;
    if (verdict === "not_python") return `${skill}/${script} is in a language that skillcell does not run.`;
    if (helper || !canRun(audit, scripts)) return [];
    try {
      return shortfalls(audit, grants.grantsFor(subject, script), packages).map(
        (text) => `${skill}/${script} ${text}.`,
      );
    } catch (error) {
      return (error as Error).message;
    }
  });
}

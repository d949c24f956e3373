import type { Job } from "../contract/job.ts";
import type { Refused } from "../contract/types.ts";
import { parseRule } from "./hosts.ts";

const MAX_OFFERED = 20;

/** Whether an entry in the policy would allow it. The script chose the target, so it is never offered a wildcard. */
export const isGrantable = ({ kind, target }: Refused): boolean =>
  kind === "function"
    ? /^[A-Za-z_]\w*$/.test(target)
    : kind === "network" && !target.includes("*") && parseRule(target).length > 0;

/** Shows the entry that would allow what a run was refused, if there is one. */
export function grantRemedy(needs: readonly Refused[], { entry, skill, policyKey }: Job): string[] {
  const grantable = needs.filter(isGrantable).slice(0, MAX_OFFERED);
  if (grantable.length === 0) return [];
  const wanted: Record<string, string[]> = {};
  for (const { kind, target } of grantable) {
    const key = kind === "network" ? "network" : "functions";
    wanted[key] = [...(wanted[key] ?? []), target];
  }
  const [where, key] = entry.kind === "code" ? ["", "code"] : [', under "skills"', policyKey ?? skill];
  return [
    `To allow it, add to the policy (policy or --policy FILE)${where}: ${JSON.stringify(key)}: ${JSON.stringify(wanted)}.`,
  ];
}

import type { Job } from "../contract/job.ts";
import type { Refused } from "../contract/types.ts";
import { parseRule } from "./hosts.ts";

const MAX_OFFERED = 20;

/** Ends the target of a request that no grant allows, and that only the script can mend. */
export const OTHER_HOST = " with another Host header";
const namesOtherHost = ({ kind, target }: Refused): boolean => kind === "network" && target.endsWith(OTHER_HOST);

/** Whether an entry in the policy would allow it. The script chose the target, so it is never offered a wildcard. */
const isGrantable = ({ kind, target }: Refused): boolean =>
  kind === "function"
    ? /^[A-Za-z_]\w*$/.test(target)
    : kind === "network" && !target.includes("*") && parseRule(target).length > 0;

/** Whether `grantRemedy` has a remedy for it. */
export const hasRemedy = (need: Refused): boolean => isGrantable(need) || namesOtherHost(need);

/** Shows the entry that would allow what a run was refused, if there is one. */
export function grantRemedy(needs: readonly Refused[], { entry, skill, policyKey }: Job): string[] {
  const grantable = needs.filter(isGrantable).slice(0, MAX_OFFERED);
  const mend = needs.some(namesOtherHost) ? ["A request's Host header must name the host in its URL."] : [];
  if (grantable.length === 0) return mend;
  const wanted: Record<string, string[]> = {};
  for (const { kind, target } of grantable) {
    const key = kind === "network" ? "network" : "functions";
    wanted[key] = [...(wanted[key] ?? []), target];
  }
  const [where, key] = entry.kind === "code" ? ["", "code"] : [', under "skills"', policyKey ?? skill];
  return [
    ...mend,
    `To allow it, add to the policy (policy or --policy FILE)${where}: ${JSON.stringify(key)}: ${JSON.stringify(wanted)}.`,
  ];
}

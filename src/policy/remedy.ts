import type { NetworkItem } from "../contract/events.ts";
import type { Job } from "../contract/job.ts";
import type { Refused } from "../contract/types.ts";
import { parseRule } from "./hosts.ts";
import { isRequest, itemFor } from "./narrow.ts";

const MAX_OFFERED = 20;

/** Each ends the target of a request that no grant allows, and that only the script can mend. */
export const OTHER_HOST = " with another Host header";
export const OTHER_METHOD = " with a method override";
export const OTHER_PATH = " with a path override";
export const UNCLEAR_PATH = " with an ambiguous path";

const MENDS = [
  [OTHER_HOST, "A request's Host header must name the host in its URL."],
  [
    OTHER_METHOD,
    'X-HTTP-Method-Override, _method and their like must name one of the "methods" that allow the request.',
  ],
  [OTHER_PATH, 'A host with "paths" is sent no X-Original-URL, nor any other header that replaces the path.'],
  [
    UNCLEAR_PATH,
    'For a host with "paths", a path must be UTF-8, without %2F, %25, %3F, #, backslashes, semicolons or control characters.',
  ],
] as const;

/** The item of `network` or `functions` that would allow it. The script chose the target, so it is never offered a wildcard. */
function grantFor({ kind, target }: Refused): NetworkItem | undefined {
  if (kind === "function") return /^[A-Za-z_]\w*$/.test(target) ? target : undefined;
  if (kind !== "network") return undefined;
  return !target.includes("*") && parseRule(target).length > 0 ? target : itemFor(target);
}

/** What to do where no item can be offered. */
function adviceFor({ kind, target }: Refused): string | undefined {
  if (kind !== "network") return undefined;
  if (!isRequest(target)) return MENDS.find(([ending]) => target.endsWith(ending))?.[1];
  return itemFor(target)
    ? undefined
    : 'A request must have one of its host\'s "methods", in capitals, and match one of its "paths".';
}

/** Whether `grantRemedy` has a remedy for it. */
export const hasRemedy = (need: Refused): boolean => Boolean(grantFor(need) ?? adviceFor(need));

/** Shows the entry that would allow what a run was refused, if there is one. */
export function grantRemedy(needs: readonly Refused[], { entry, skill, policyKey }: Job): string[] {
  const grantable = needs.filter(grantFor).slice(0, MAX_OFFERED);
  const advice = [...new Set(needs.flatMap((need) => adviceFor(need) ?? []))];
  if (grantable.length === 0) return advice;
  const wanted: Record<string, unknown[]> = {};
  for (const need of grantable) {
    const key = need.kind === "network" ? "network" : "functions";
    wanted[key] = [...(wanted[key] ?? []), grantFor(need)];
  }
  const [where, key] = entry.kind === "code" ? ["", "code"] : [', under "skills"', policyKey ?? skill];
  return [
    ...advice,
    `To allow it, add to the policy (policy or --policy FILE)${where}: ${JSON.stringify(key)}: ${JSON.stringify(wanted)}.`,
  ];
}

import type { Request } from "../packages/lock.ts";
import type { Cause, Failure } from "./resolve.ts";

const who = ({ skill }: Request): string => (skill ? `the skill ${skill}` : "you");

function needLine({ requirement, parent, requests }: Cause, all: readonly Request[]): string {
  const askers = [...new Set(requests.map((index) => who(all[index] as Request)))].join(" and ");
  return parent ? `${requirement}, which ${parent} needs, for ${askers}` : `${requirement}, for ${askers}`;
}

/** `unreachable` says, by project, why its wheel could not be downloaded. */
export function explain(
  failure: Failure,
  all: readonly Request[],
  unreachable: ReadonlyMap<string, string>,
  online: boolean,
): string {
  if (failure.kind === "invalid") {
    const request = all[failure.request] as Request;
    return `"${request.requirement}"${request.skill ? `, of ${who(request)},` : ""} is not a requirement: ${failure.why}.`;
  }
  const lines = [...new Set(failure.causes.map((cause) => needLine(cause, all)))];
  if (failure.kind === "conflict") {
    const remedy = "Loosen one, remove one, or give each its own folder with --packages.";
    return ["These requirements conflict:", ...lines.map((line) => `  ${line}`), remedy].join("\n");
  }
  const { name, versions, requirement } = failure.causes[0] as Cause;
  const start = `There is no wheel for the sandbox of ${lines[0]}.`;
  if (requirement.includes("@")) return `${start} A package's own link to another is not followed.`;
  if (unreachable.has(name)) {
    const remedy =
      "Name a mirror of Pyodide's distribution with --pyodide-url, or a folder of wheels with --find-links.";
    return `${start} ${unreachable.get(name)} ${remedy}`;
  }
  if (versions.length > 0)
    return `${start} There are wheels of ${name} ${versions.join(", ")}: to try one, add ${name} by name.`;
  if (!online) return `${start} Only --find-links was searched.`;
  return `${start} If the name is right, it is only offered as source, or compiled for other platforms.`;
}

import type { Request } from "../packages/lock.ts";
import type { Cause, Failure, Obstacle } from "./resolve.ts";
import type { Supply } from "./supply.ts";

function needLine({ requirement, parent, requests }: Cause, askerOf: (index: number) => string): string {
  const askers = [...new Set(requests.map(askerOf))].join(" and ");
  return parent ? `${requirement}, which ${parent} needs, for ${askers}` : `${requirement}, for ${askers}`;
}

/** For a name that an extra index has, where Pyodide's distribution has a compiled wheel. */
export const hiddenNote = (name: string, index: string): string =>
  `Pyodide's distribution has a wheel of ${name}, and was not asked: the extra index ${index} has that name, which ` +
  "may be private. If that index mirrors PyPI, make it the main one, with --index-url or UV_DEFAULT_INDEX.";

const whoAsked =
  (all: readonly Request[], asker: string) =>
  (index: number): string =>
    all[index]?.skill ? `the skill ${all[index].skill}` : asker;

/** The requests without which the rest might be met. In a conflict, that is for the user to say. */
export function culprits(failure: Failure): number[] {
  if (failure.kind === "invalid") return [failure.request];
  return failure.kind === "unavailable" ? (failure.causes[0]?.requests ?? []) : [];
}

/** For a requirement that is malformed, or requirements that conflict. */
function explainRequests(failure: Failure, all: readonly Request[], asker: string): string {
  const who = whoAsked(all, asker);
  if (failure.kind === "invalid") {
    const request = all[failure.request] as Request;
    return `"${request.requirement}"${request.skill ? `, of ${who(failure.request)},` : ""} is not a requirement: ${failure.why}.`;
  }
  const lines = [...new Set(failure.causes.map((cause) => needLine(cause, who)))];
  const remedy = "Loosen one, remove one, or give each its own folder with --packages.";
  return ["These requirements conflict:", ...lines.map((line) => `  ${line}`), remedy].join("\n");
}

/** `unsought` are the names that no index was asked for. */
export function explainForHost(failure: Failure, all: readonly Request[], target: string, unsought: string[]): string {
  if (failure.kind !== "unavailable") return explainRequests(failure, all, "you");
  const cause = failure.causes[0] as Cause;
  const { name, versions, requirement } = cause;
  const start = `There is no wheel for the host's ${target} of ${needLine(cause, whoAsked(all, "you"))}.`;
  if (requirement.includes("@")) return `${start} A package's own link to another is not followed.`;
  if (unsought.includes(name))
    return `${start} The sandbox's is not from your index, so the name may be private. Add the host's wheel by its path, or if the index has the same project, add ${name} by name.`;
  if (versions.length > 0) return `${start} There are releases of ${name} ${versions.join(", ")}.`;
  return `${start} If the name is right, it has to be built, which \`skillcell setup\` does for a skill that declares it.`;
}

/** `asker` is who made the requests that are no skill's. */
export function explain(
  failure: Failure,
  all: readonly Request[],
  obstacles: ReadonlyMap<string, Obstacle>,
  supply: Supply,
  asker = "you",
): string {
  if (failure.kind !== "unavailable") return explainRequests(failure, all, asker);
  const cause = failure.causes[0] as Cause;
  const { name, versions, requirement } = cause;
  const start = `There is no wheel for the sandbox of ${needLine(cause, whoAsked(all, asker))}.`;
  if (requirement.includes("@")) return `${start} A package's own link to another is not followed.`;
  const { unreachable, unbuildable } = obstacles.get(name) ?? {};
  const hidingIndex = supply.hiddenBy.get(name);
  const causes = [
    unbuildable,
    unreachable &&
      `${unreachable} Name a mirror of Pyodide's distribution with --pyodide-url, or a folder of wheels with --find-links.`,
    hidingIndex && hiddenNote(name, hidingIndex),
  ].filter(Boolean);
  if (causes.length > 0) return [start, ...causes].join(" ");
  if (versions.length > 0)
    return `${start} There are releases of ${name} ${versions.join(", ")}: to try one, add ${name} by name.`;
  if (supply.settings.indexes.length === 0) return `${start} Only --find-links was searched.`;
  return `${start} If the name is right, it is only offered compiled for other platforms, or for another Python.`;
}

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

/** `asker` is who made the requests that are no skill's. */
export function explain(
  failure: Failure,
  all: readonly Request[],
  obstacles: ReadonlyMap<string, Obstacle>,
  supply: Supply,
  asker = "you",
): string {
  const who = (index: number): string => (all[index]?.skill ? `the skill ${all[index].skill}` : asker);
  if (failure.kind === "invalid") {
    const request = all[failure.request] as Request;
    return `"${request.requirement}"${request.skill ? `, of ${who(failure.request)},` : ""} is not a requirement: ${failure.why}.`;
  }
  const lines = [...new Set(failure.causes.map((cause) => needLine(cause, who)))];
  if (failure.kind === "conflict") {
    const remedy = "Loosen one, remove one, or give each its own folder with --packages.";
    return ["These requirements conflict:", ...lines.map((line) => `  ${line}`), remedy].join("\n");
  }
  const { name, versions, requirement } = failure.causes[0] as Cause;
  const start = `There is no wheel for the sandbox of ${lines[0]}.`;
  if (requirement.includes("@")) return `${start} A package's own link to another is not followed.`;
  const { unreachable, unbuildable } = obstacles.get(name) ?? {};
  const hidingIndex = supply.hiddenBy.get(name);
  const causes = [
    unbuildable,
    unreachable &&
      `${unreachable} Name a mirror of Pyodide's distribution with --pyodide-url, or a folder of wheels with --find-links.`,
    hidingIndex && hiddenNote(name, hidingIndex),
  ].filter(Boolean);
  const elsewhere = "A skill that is allowed a process can use the host's own build: see `skillcell setup`.";
  const needsHost = unbuildable && causes.length === 1 && asker === "you";
  if (causes.length > 0) return [start, ...causes, ...(needsHost ? [elsewhere] : [])].join(" ");
  if (versions.length > 0)
    return `${start} There are releases of ${name} ${versions.join(", ")}: to try one, add ${name} by name.`;
  if (supply.settings.indexes.length === 0) return `${start} Only --find-links was searched.`;
  return `${start} If the name is right, it is only offered compiled for other platforms, or for another Python.`;
}

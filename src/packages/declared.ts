import type { Source } from "../files/source.ts";
import { sitePackages } from "../sandbox/kernel/fs/layout.ts";
import { provides, requirementName } from "./names.ts";
import { readDeclarations } from "./requirements.ts";

export { distributionOf } from "./names.ts";

/**
 * Those of the top-level import names that the skill declares, or has in its venv. A requirement with a marker does not
 * count: it is for some platforms only, so the script is written to do without it.
 */
export function declaredModules(skill: Source, modules: readonly string[]): string[] {
  const declared = readDeclarations(skill)
    .flatMap(({ dependencies }) => dependencies)
    .flatMap((requirement) => (requirement.includes(";") ? [] : (requirementName(requirement) ?? [])));
  const site = sitePackages(skill);
  const installed = new Set(site ? [...skill.list(site).keys()].map((name) => name.replace(/\..*/, "")) : []);
  return modules.filter((module) => installed.has(module) || declared.some((name) => provides(name, module)));
}

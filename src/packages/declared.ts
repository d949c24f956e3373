import type { Source } from "../files/source.ts";
import { sitePackages } from "../files/venv.ts";
import { provides } from "./known.ts";
import { requirementName } from "./names.ts";
import { readDeclarations } from "./requirements.ts";

export { distributionOf } from "./known.ts";

/**
 * Those of the top-level import names that the skill's files ask for. A requirement with a marker does not count: it is
 * for some platforms only, so the script is written to do without it.
 */
export function requiredModules(skill: Source, modules: readonly string[]): string[] {
  const names = readDeclarations(skill)
    .flatMap(({ dependencies }) => dependencies)
    .flatMap((requirement) => (requirement.includes(";") ? [] : (requirementName(requirement) ?? [])));
  return modules.filter((module) => names.some((name) => provides(name, module)));
}

/** Those that the skill asks for, or has in its venv. */
export function declaredModules(skill: Source, modules: readonly string[]): string[] {
  const required = requiredModules(skill, modules);
  const site = sitePackages(skill);
  const installed = new Set(site ? [...skill.list(site).keys()].map((name) => name.replace(/\..*/, "")) : []);
  return modules.filter((module) => installed.has(module) || required.includes(module));
}

/** What a skill needs only in a confined process: JavaScript packages, and what its instructions install or import. */

import { isBuiltin } from "node:module";
import type { Finding } from "../authoring/audit.ts";
import { distributionOf, isWellKnown } from "../packages/known.ts";
import { requirementName } from "../packages/names.ts";
import { isNpmRequirement, parseNpmRequirement } from "../packages/npm-lock.ts";
import { listSkillFiles, readSkillFile } from "../skills/files.ts";

export interface Proposal {
  /** As `packages add` takes it. */
  requirement: string;
  /** The skill declares it, or its name is well known. Any other could be a stranger's. */
  trusted: boolean;
  /** A script cannot do without it. */
  needed: boolean;
}

/** Flags that take no value, and leave the words after them the names of packages on the usual index. */
const PLAIN_FLAG = /^(?:-[gUqDS]|--(?:global|upgrade|quiet|user|save|save-dev|break-system-packages))$/;
const INSTALL = /\b(?:(pip3?) install|npm (?:install|i)) ([^`\n#&|;)]+)/g;
const PYTHON_IMPORT = /^[ \t]*(?:import (\w+)(?=$|[.,]| as )|from (\w+)[\w.]* import )/gm;
const NODE_IMPORT = /(?:\brequire\(|^[ \t]*import .* from )["']((?:@[\w.-]+\/)?\w[\w.-]*)[^"':]*["']/gm;

/** The name by which a requirement of either kind is told from others. */
export const keyOf = (requirement: string): string | undefined => {
  if (!isNpmRequirement(requirement)) return requirementName(requirement);
  const name = parseNpmRequirement(requirement)?.name;
  return name && `npm:${name}`;
};

function installedIn(text: string): string[] {
  return [...text.matchAll(INSTALL)].flatMap(([, pip, rest = ""]) => {
    const words = rest
      .trim()
      .split(/\s+/)
      .filter((word) => !PLAIN_FLAG.test(word));
    if (words.some((word) => word.startsWith("-"))) return [];
    return words
      .map((word) => `${pip ? "" : "npm:"}${word.replace(/^["']|["']$/g, "")}`)
      .filter((word) => !/@.*:/.test(word));
  });
}

/** Examples import modules of their own invention too, so only well-known names count. */
const importedIn = (text: string): string[] => [
  ...[...text.matchAll(PYTHON_IMPORT)].flatMap(([, plain, from]) => distributionOf(plain ?? from ?? "") ?? []),
  ...[...text.matchAll(NODE_IMPORT)]
    .flatMap(([, name = ""]) => (isBuiltin(name) ? [] : `npm:${name}`))
    .filter(isWellKnown),
];

function declaredIn(file: string, text: string): string[] {
  try {
    const { dependencies = {} } = JSON.parse(text) as { dependencies?: Record<string, string> };
    return Object.entries(dependencies).map(([name, range]) => `npm:${name}@${range || "*"}`);
  } catch (error) {
    throw new Error(`${file} cannot be read: ${(error as Error).message}`);
  }
}

/** The first that names a package stands for it. A declared one may be no registry's, and then has no `keyOf`. */
export function proposalsFor(dir: string, findings: readonly Finding[]): Proposal[] {
  const files = listSkillFiles(dir);
  const read = (file: string): string => new TextDecoder().decode(readSkillFile(dir, file)).replaceAll("\r", "");
  const declared = files
    .filter((file) => /^(?:scripts\/)?package\.json$/.test(file))
    .flatMap((file) => declaredIn(file, read(file)));
  const imported = findings
    .filter(({ kind, file }) => kind === "missing_package" && /\.[cm]?js$/i.test(file))
    .map(({ name }) => `npm:${name}`);
  const instructions = files.filter((file) => /^[^/]+\.md$/i.test(file)).map(read);
  const mentioned = [...instructions.flatMap(installedIn), ...instructions.flatMap(importedIn)];

  const proposals = new Map<string, Proposal>();
  for (const requirement of [...declared, ...imported, ...mentioned]) {
    const isDeclared = declared.includes(requirement);
    const key = keyOf(requirement) ?? (isDeclared ? requirement : undefined);
    if (!key || proposals.has(key)) continue;
    const needed = isDeclared || imported.includes(requirement);
    proposals.set(key, { requirement, trusted: isDeclared || isWellKnown(key), needed });
  }
  return [...proposals.values()];
}

/** Turns what the user typed, and what skills declare and import, into requests. */

import { existsSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { auditSkill, type Finding } from "../authoring/audit.ts";
import { languageOf } from "../contract/languages.ts";
import type { Runner } from "../contract/types.ts";
import { DiskSource } from "../files/disk.ts";
import { distributionOf, provides } from "../packages/known.ts";
import type { Request } from "../packages/lock.ts";
import { requirementName } from "../packages/names.ts";
import { isNpmRequirement } from "../packages/npm-lock.ts";
import { type Declaration, readDeclarations } from "../packages/requirements.ts";
import { isRemote, publicForm } from "./client.ts";
import { providerIn } from "./distribution.ts";
import { localPath, type Offer, offerAt, suitsSandbox } from "./links.ts";
import { parseTyped } from "./npm.ts";
import { keyOf, proposalsFor } from "./proposals.ts";
import { PYPI } from "./settings.ts";
import type { Supply } from "./supply.ts";

export interface Want extends Request {
  /** The very wheel that is meant. */
  offer?: Offer;
  /** The scripts that import it carry on without it. */
  optional?: boolean;
}

/** Something that only the user can allow. */
export type Question =
  { kind: "guess"; skill: string; name: string } | { kind: "source"; skill: string; file: string; location: string };

export interface Asking {
  supply: Supply;
  /** Also get what confined processes need: the host Python's wheels, and a skill's JavaScript packages. */
  native?: boolean;
  confirm(question: Question): Promise<boolean>;
  /** Tells of something that is left out. `needed` is unset if scripts do without it. */
  skip(why: string, needed: boolean): void;
}

export const namesOf = (wants: readonly Want[]): string[] =>
  wants.flatMap(({ requirement }) => requirementName(requirement) ?? []);

/** Splits a requirement that names a file, as a bare path or URL or as `name[extras] @ URL ; marker`. */
function direct(text: string): { location: string; extras: string; marker: string } | undefined {
  const [, extras = "", url, marker = ""] = /^[\w.-]+\s*(\[[^\]]*\])?\s*@\s*(\S+)(\s+;.*)?/.exec(text) ?? [];
  if (url) return { location: url, extras, marker };
  return !requirementName(text) && /^[^;]*[\\/]|^\.|\.(?:whl|zip|gz)$/i.test(text)
    ? { location: text, extras, marker }
    : undefined;
}

function wheelAt(location: string, base: string, native: boolean): Offer {
  const path = isRemote(location)
    ? undefined
    : location.startsWith("file:")
      ? localPath(location)
      : resolve(base, location);
  const [offer] = offerAt(path ? pathToFileURL(path) : new URL(location));
  const shown = publicForm(location);
  if (!offer || !(native || suitsSandbox(offer)))
    throw new Error(`${shown} is neither a wheel for the sandbox nor a source release (NAME-VERSION.tar.gz).`);
  if (path && !existsSync(path)) throw new Error(`There is no file ${shown}.`);
  return offer;
}

export function wantOf(text: string, base: string, native = false): Want {
  if (isNpmRequirement(text) && parseTyped(text)) return { requirement: text };
  const file = direct(text);
  if (!file) return { requirement: text };
  const offer = wheelAt(file.location, base, native);
  const requirement = `${offer.name}${file.extras}==${offer.version}${file.marker}`;
  return { requirement, offer, ...(!suitsSandbox(offer) && { native }) };
}

export async function wantsOfSkill(skill: string, dir: string, auditor: Runner, asking: Asking): Promise<Want[]> {
  const wants: Want[] = [];
  for (const declaration of readDeclarations(new DiskSource(realpathSync.native(dir)))) {
    if (declaration.problem) throw new Error(`${resolve(dir, declaration.file)}: ${declaration.problem}`);
    wants.push(...(await declared(skill, dir, declaration, asking)));
  }
  const names = namesOf(wants.filter(({ constraint }) => !constraint));
  const findings = (await auditSkill(auditor, dir)).flatMap((script) => script.findings);
  const imports = findings.filter(({ kind, file }) => kind.endsWith("_package") && languageOf(file) === "python");
  for (const module of new Set(imports.map(({ name }) => name))) {
    if (names.some((name) => provides(name, module))) continue;
    const needed = imports.some(({ name, optional }) => name === module && !optional);
    const known = distributionOf(module) ?? providerIn(asking.supply.distribution, module);
    // What only the venv has goes on working from there.
    if (!known && imports.some(({ name, kind }) => name === module && kind === "installed_package")) continue;
    if (known || (requirementName(module) && (await asking.confirm({ kind: "guess", skill, name: module })))) {
      asking.supply.progress.say(`${skill} imports ${module}${known && known !== module ? `, which is ${known}` : ""}`);
      wants.push({ requirement: known ?? module, optional: !needed });
    } else {
      const why = `${skill} imports ${module}, which is no well-known package. If you know its package, add that by name.`;
      asking.skip(why, needed);
    }
  }
  wants.push(...(await proposed(skill, dir, findings, wants, asking)));
  return wants.map((want) => ({ ...want, skill }));
}

/** What only a confined process can use is added with `native`, and otherwise only named. */
async function proposed(
  skill: string,
  dir: string,
  findings: Finding[],
  others: Want[],
  asking: Asking,
): Promise<Want[]> {
  const { native, supply, confirm, skip } = asking;
  const isNew = (requirement: string): boolean =>
    requirement.includes("[") || !namesOf(others).includes(keyOf(requirement) ?? "");
  const proposals = proposalsFor(dir, findings).filter(({ requirement }) => isNew(requirement));
  if (!native) {
    const names = proposals.flatMap(({ requirement }) => keyOf(requirement) ?? []).join(", ");
    if (names && process.platform === "linux")
      supply.progress.say(`${skill} also uses ${names}. To have those in a confined process, add --native.`);
    return [];
  }
  const wants: Want[] = [];
  for (const { requirement, trusted, needed } of proposals) {
    const name = keyOf(requirement);
    if (!name) skip(`${skill} declares ${requirement}, which is no package of a registry.`, needed);
    else if (trusted || (await confirm({ kind: "guess", skill, name }))) {
      supply.progress.say(`${skill} uses ${requirement}`);
      wants.push({ requirement, optional: !needed });
    } else skip(`${skill} uses ${name}, which is no well-known package. If you trust it, add it by name.`, needed);
  }
  return wants;
}

/**
 * A file's own sources are followed only with the user's leave. Without it the add stops, since to pass over them would
 * be to ask the public index for what may be a private name.
 */
async function declared(skill: string, dir: string, declaration: Declaration, asking: Asking): Promise<Want[]> {
  const { file, dependencies, constraints, places, kind: format } = declaration;
  const { settings, ownIndexes } = asking.supply;
  const base = resolve(dir, dirname(file));
  const bare = (location: string): string => publicForm(location).replace(/\/$/, "");
  const usual = [...settings.indexes, ...settings.findLinks].map(bare);
  const allow = async (location: string): Promise<void> => {
    if (usual.includes(bare(location))) return;
    if (await asking.confirm({ kind: "source", skill, file, location: publicForm(location) })) return;
    throw new Error(
      `${skill} gets packages from ${publicForm(location)}, says its ${file}. If you trust that, add --trust-sources.`,
    );
  };

  const wants: Want[] = constraints.map((requirement) => ({ requirement, constraint: true }));
  for (const { kind, location, name } of places) {
    const absolute = location.includes("://") ? location : resolve(base, location);
    if (bare(location) === PYPI) continue;
    if (kind === "project") {
      throw new Error(
        `${skill} takes ${name ?? location} from a project's folder or repository, says its ${file}. Add a wheel or a source release of it by its path, and the rest by name.`,
      );
    }
    await allow(absolute);
    if (kind === "archive") wants.push(wantOf(absolute, base, asking.native));
    else if (name) ownIndexes.set(name, absolute);
    else if (usual.includes(bare(absolute))) continue;
    else if (kind === "links") settings.findLinks.push(absolute);
    else settings.indexes.unshift(absolute);
  }
  for (const text of dependencies) {
    // pip takes a path in a requirements file from where it is run, which for `setup` is the skill's folder.
    const want = wantOf(text, format === "requirements" ? dir : base, asking.native);
    if (want.offer) await allow(want.offer.location);
    wants.push(want);
  }
  return wants;
}

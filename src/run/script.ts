import { distance } from "fastest-levenshtein";
import { describe } from "../contract/describe.ts";
import { dataOf, type EntryPoint } from "../contract/job.ts";
import { languageOf } from "../contract/languages.ts";
import { invalid, Refusal } from "../contract/refusal.ts";
import type { RunError, RunRequest, RunResult } from "../contract/types.ts";
import { isDatabase, JOURNALS } from "../files/database.ts";
import { insidePath, pathInSkill, valueOfArgument } from "../files/paths.ts";
import { isPrivate, withoutPrivate } from "../files/private.ts";
import { quoted } from "../files/quote.ts";
import { findIn, LINK_LEADS_OUT, type Source } from "../files/source.ts";
import { copyFrom } from "./copy.ts";
import type { Inputs } from "./request.ts";

/** Says that something was not found, with the nearest names that exist. */
export function notFound(what: string, wanted: string, names: readonly string[]): Refusal {
  const lower = wanted.toLowerCase().slice(0, 200);
  const ranked = names.map((name) => ({ name, rank: name.includes(lower) ? 0 : distance(lower, name.toLowerCase()) }));
  const nearest = ranked.sort((a, b) => a.rank - b.rank).slice(0, 3);
  const hint = nearest.length > 0 ? ` The nearest: ${nearest.map(({ name }) => name).join(", ")}.` : " There are none.";
  return new Refusal("not_found", `${what} ${describe(wanted)}.${hint}`);
}

/** What a request runs. Throws a `Refusal`. */
export function findEntry(skill: { name: string; source: Source } | undefined, request: RunRequest): EntryPoint {
  const { cell, code = cell, module, main, bash } = request;
  if (bash) return { kind: "code", source: bash.line, bash: { hidden: [...(bash.hidden ?? [])] } };
  if (main) return { kind: "code", source: "", main: { ...main } };
  if (code !== undefined || !skill) return { kind: "code", source: code ?? "" };
  const path = findScript(skill.name, skill.source, request);
  return module === undefined ? { kind: "script", path } : { kind: "module", path, name: module };
}

/** Many an installed program runs whatever it is given, and it would have the skill's grants. */
export function refuseInstalled(path: string): void {
  if (path.split("/").some((name) => isPrivate(name) || name.toLowerCase() === "site-packages")) {
    invalid(`${describe(path)} is among a skill's installed or private files, and is not one of its scripts.`);
  }
}

/** The real path, inside the skill, of the file that a request runs. */
function findScript(skill: string, source: Source, { script = "", module }: RunRequest): string {
  const path = module?.replaceAll(".", "/") ?? insidePath(script.replaceAll("\\", "/"));
  if (path === undefined) invalid(`"script" must be a path inside the skill's folder, but is ${describe(script)}.`);
  for (const candidate of module ? [`${path}/__main__.py`, `${path}.py`] : [`scripts/${path}`, path]) {
    const found = findIn(source, candidate);
    if (found?.kind !== "file") continue;
    if (!languageOf(candidate)) invalid(`${describe(script)} is not a Python, shell or JavaScript script.`);
    refuseInstalled(candidate);
    return found.path;
  }
  const isBehind = (link: string): boolean =>
    [`scripts/${path}`, path, `${path}.py`].some((candidate) => `${candidate}/`.startsWith(`${link}/`));
  const link = source.outwardLinks?.().find(isBehind);
  if (link) throw new Refusal("not_found", `${quoted([link])} of the skill "${skill}" is a link. ${LINK_LEADS_OUT}`);
  const scripts = findIn(source, "scripts");
  const names =
    scripts?.kind === "folder"
      ? [...source.list(scripts.path).keys()].filter((name) => name.includes(".") && languageOf(name))
      : [];
  if (!module) throw notFound(`The skill "${skill}" has no script`, script, names);
  const modules = names.filter((name) => name.endsWith(".py")).map((name) => `scripts.${name.slice(0, -3)}`);
  throw notFound(`The skill "${skill}" has no module`, module, modules);
}

/**
 * Skills document calls such as `analyze.py assets/sample.json`, made from their own folder. So a path among the
 * arguments that names something in the skill, and nothing in `files`, has that copied to the same path in the working
 * directory. The result is those paths.
 */
export function addNamedFiles(skill: Source, { argv, files, budget }: Inputs): string[] {
  const added: string[] = [];
  let given: string[] | undefined;
  let source: Source | undefined;
  for (const argument of argv) {
    const path = pathInSkill(argument);
    if (!path) continue;
    source ??= withoutPrivate(skill);
    const found = findIn(source, path);
    if (!found || added.includes(path)) continue;
    given ??= [...files.keys()];
    const taken = given.some(
      (name) => `${name}/`.startsWith(`${path}/`) || (!name.endsWith("/") && path.startsWith(`${name}/`)),
    );
    if (taken) continue;
    copyFrom(source, path, path, files, budget);
    added.push(path);
    for (const suffix of isDatabase(dataOf(files.get(path))) ? JOURNALS : []) {
      if (!files.has(path + suffix)) copyFrom(source, found.path + suffix, path + suffix, files, budget);
    }
  }
  return added;
}

/** A script that fails may have been given the bare name of one of its skill's files. */
export function explainBareNames({ error, missing, backend }: RunResult, { argv, files }: Inputs, skill: Source): void {
  if (error?.code !== "script_failed") return;
  const wasMissed = (name: string): boolean => backend !== "sandbox" || Boolean(missing?.includes(name));
  const own = withoutPrivate(skill).list("");
  const name = argv
    .map(valueOfArgument)
    .find((value) => own.has(value) && !pathInSkill(value) && !files.has(value) && wasMissed(value));
  if (name !== undefined)
    addHint(error, `The run was not given ${quoted([name])}. For the skill's own, write ${quoted([`./${name}`])}.`);
}

function addHint(error: RunError, hint: string): void {
  error.message = `${hint} ${error.message}`;
  error.summary = [hint, error.summary].filter(Boolean).join(" ");
}

/** A script that fails over a missing file or module may have met a link that the sandbox does not show. */
export function explainLinks({ error }: RunResult, skill: Source): void {
  const isAbsence = error?.exception && /(?:NotFound|Import|NotADirectory)Error$/.test(error.exception.type);
  const links = isAbsence ? (skill.outwardLinks?.() ?? []) : [];
  if (!error || links.length === 0) return;
  addHint(error, `The skill has links that the script cannot see: ${quoted(links)}. ${LINK_LEADS_OUT}`);
}

/** A skill's script can open its own secrets, so a model must not point it at them. */

import { Refusal } from "../contract/refusal.ts";
import type { Runner, RunRequest } from "../contract/types.ts";
import { resolvePath, WORK } from "../files/paths.ts";
import { isSecret } from "../files/private.ts";
import { quoted } from "../files/quote.ts";
import { findIn, type Source } from "../files/source.ts";
import type { FileView } from "./view.ts";

type SourceAt = (folder: string) => Source | undefined;

/** As on Linux, a path that takes more links than this leads nowhere. */
const MAX_HOPS = 40;

/** What stands between the paths in an option, a list, a URL or JSON. */
const SEPARATOR = /[\s=,;:@"'<>|()[\]{}?]+/;

/** The paths that a script could take a text to name. */
const pathsIn = (text: string): string[] => [text, ...text.split(SEPARATOR), text.replace(/^-\w/, "")];

/** The keys and strings of a JSON value, or of a string of JSON. */
function textsIn(args: unknown): string[] {
  const texts: string[] = [];
  try {
    JSON.parse(typeof args === "string" ? args : (JSON.stringify(args) ?? "0"), (key, value: unknown) => {
      texts.push(key);
      if (typeof value === "string") texts.push(value);
    });
  } catch {
    // The runner says what is wrong with it.
  }
  return texts;
}

/** Follows a path name by name, so that `..` after a link goes where the script's would. */
function leadsToSecret(path: string, cwd: string, links: ReadonlyMap<string, string>, sourceAt: SourceAt): boolean {
  let at = "/";
  // The current folder may be named through a link too.
  const ahead = (/^~?\//.test(path) ? path.replace(/^~/, WORK) : `${cwd}/${path}`).split("/");
  for (let hops = 0, name = ahead.shift(); name !== undefined && hops <= MAX_HOPS; name = ahead.shift()) {
    const next = resolvePath(`./${name}`, at);
    const target = links.get(next);
    if (target !== undefined) {
      hops++;
      ahead.unshift(...target.split("/"));
      if (target.startsWith("/")) at = "/";
      continue;
    }
    at = next;
    const [, top, inside] = /^(\/skills\/[^/]+)\/(.+)$/s.exec(at) ?? [];
    if (top === undefined || inside === undefined) continue;
    const source = sourceAt(top);
    const real = source ? findIn(source, inside)?.path : inside;
    if (real === undefined) continue;
    if (isSecret(name) || real.split("/").some(isSecret)) return true;
    at = resolvePath(`./${real}`, top);
  }
  return false;
}

/**
 * Throws a `Refusal` if an argument, a variable or an input link of a script's run leads to a secret of a skill.
 * `sourceAt` gives the skill at `/skills/<name>`, private files included, where its links should be followed.
 * `kept` are the links of a workspace, by absolute path.
 */
export function refuseSecretPaths(
  { code, cell, main, bash, cwd = WORK, argv = [], args, env = {}, files = {} }: RunRequest,
  sourceAt: SourceAt = () => undefined,
  kept: ReadonlyMap<string, string> = new Map(),
): void {
  // Code sees no private file in the first place.
  if ((code ?? cell ?? main ?? bash) !== undefined) return;
  const links = new Map(kept);
  for (const [path, file] of Object.entries(files)) {
    if (typeof file === "object" && "link" in file) links.set(resolvePath(`./${path}`, WORK), file.link);
  }
  const mayReach = (text: string): boolean => links.size > 0 || `${cwd}/${text}`.includes("skills");
  const named = [...argv, ...textsIn(args), ...Object.values(env)].filter(mayReach).flatMap(pathsIn);
  const barred =
    named.find((path) => path.length < 4096 && leadsToSecret(path, cwd, links, sourceAt)) ??
    [...links.keys()].find((path) => leadsToSecret(path, WORK, links, sourceAt));
  if (barred === undefined) return;
  throw new Refusal("not_allowed", `${quoted([barred])} leads to a private file of the skill, so nothing was run.`);
}

/** The runner for a session's steps, whose `run` rejects such a request. */
export function guardingSecrets(runner: Runner, view: FileView): Runner {
  const run: Runner["run"] = async (request) => {
    refuseSecretPaths({ ...request, files: undefined }, (folder) => view.wholeSkillAt(folder), view.workspace.links);
    return runner.run(request);
  };
  // Not a copy, since a runner has getters.
  return Object.create(runner, { run: { value: run } });
}

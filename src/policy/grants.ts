/** Decides what a script or a request's code is granted, from the policy and `allowProcess`. */

import type { NetworkItem } from "../contract/events.ts";
import { Refusal } from "../contract/refusal.ts";
import type { Allowance } from "../contract/types.ts";
import { findIn, type Source } from "../files/source.ts";
import { describeItem, findWidening, isNarrowed, type NetworkRule, NOT_IN_A_TUNNEL, rulesOf } from "./narrow.ts";
import type { Policy, PolicyEntry, Secret } from "./types.ts";

export interface GrantSubject {
  name: string;
  /** The real path of the skill's folder. For a skill in memory, that folder's name. */
  root: string;
  source: Source;
  /** The skill also answers to `plugin:name`. */
  plugin?: { name: string } | undefined;
}

/** All the entries that cover a run, as one. */
export interface Grant {
  /** The entry that a remedy adds to: a key of `skills`. Code has none. */
  key?: string;
  process?: "confined" | "unconfined";
  network: readonly NetworkRule[];
  env: Readonly<Record<string, string>>;
  secrets: Readonly<Record<string, Secret>>;
  functions: readonly string[];
  onRefusal?: "fail" | "report";
  /** Even with no host or function, the script has what a request's own code would not: variables, or leave to run. */
  beyondCode?: boolean;
  /** What the skill's files must match. */
  digests: readonly string[];
}

/** Each throws a `Refusal` if the policy does not allow the thing at all. */
export interface Grants {
  /** `script` is its real path in the skill. Without it, the entries for all of the skill's scripts count. */
  grantsFor(skill: GrantSubject, script?: string): Grant;
  /** The same for many skills, with each path in the policy followed once. It gives nothing for a refused one. */
  grantsForEach(skills: readonly GrantSubject[]): (Grant | undefined)[];
  grantsForCode(): Grant;
  /** What of that a confined process can have. */
  grantsForBash(): Grant;
  readonly hasBash: boolean;
  /** Whether any script may become a process of this kind. */
  mayRun(process: "confined" | "unconfined"): boolean;
}

/** How keys are held against the disk. A browser has none. */
export interface Folders {
  /** Every folder that has this name. */
  named(name: string): string[];
  /** Makes a function that gives the path's real path, as it is at the time, if it exists. */
  follow(path: string, from: "policy" | "allowProcess"): () => string | undefined;
}

interface Key {
  text: string;
  entry: PolicyEntry;
  from: "policy" | "allowProcess";
  /** Present if the key is a path. */
  real?: () => string | undefined;
  name: string;
  script: string;
  /** The only folder that had the name at the last search. Any other folder is always searched for again. */
  sole?: { root: string; until: number };
  /** Where its path led on the last occasion: the skill of one run, or one list of skills. */
  followed?: [occasion: object, real: string | undefined];
}

/** Searching every skill folder can take longer than a run, so a name found to be unique is trusted for this long. */
const RECHECK_MS = 1000;

export const isPathKey = (key: string): boolean =>
  /^(?:[./\\]|[a-z]:[\\/])/i.test(key) || (/[\\/]/.test(key) && !/\.(?:py|sh|[cm]?js)$/i.test(key));

const slashed = (path: string): string => path.replaceAll("\\", "/");

/**
 * A key is `name`, `name/script.py`, or the path of a skill's folder or of one of its scripts. Any skill can claim any
 * name, so a name counts only while exactly one folder has it, or if its entry has a digest.
 */
export function createGrants(policy: Policy | undefined, allowProcess: readonly string[], folders?: Folders): Grants {
  const keys = [
    ...allowProcess.map((text) => keyOf(text, { process: "unconfined" }, "allowProcess", folders)),
    ...Object.entries(policy?.skills ?? {}).map(([text, entry]) => keyOf(text, entry, "policy", folders)),
  ];
  const refusing = policy?.unlisted === "refuse";
  const code = codeEntry(policy);

  function rivalsOf(key: Key, { root }: GrantSubject): string[] | undefined {
    if (key.real || key.entry.digest || (key.sole?.root === root && performance.now() < key.sole.until))
      return undefined;
    const found = new Set([root, ...(folders?.named(key.name) ?? [])]);
    key.sole = found.size === 1 ? { root, until: performance.now() + RECHECK_MS } : undefined;
    return key.sole ? undefined : [...found];
  }

  function grantsFor(skill: GrantSubject, script?: string, occasion: object = skill): Grant {
    const covering = keys.flatMap((key) => {
      const own = scriptNamed(key, skill, occasion);
      return own === "" || (own && (script === undefined || own === script)) ? { key, own } : [];
    });
    const byPath = covering.some(({ key }) => key.real);
    const sure = covering.filter(({ key }) => {
      const rivals = rivalsOf(key, skill);
      if (rivals && !byPath && (script !== undefined || key.from === "policy")) throw ambiguous(key, rivals);
      return !rivals;
    });
    // A script's entry beats its skill's, and the policy beats `allowProcess`.
    const listed = sure.filter(({ key }) => key.from === "policy").sort((a, b) => a.own.length - b.own.length);
    if (refusing && listed.length === 0) {
      const what = script === undefined ? `the skill "${skill.name}"` : `${script} of the skill "${skill.name}"`;
      const remedy = `To allow it, add to the policy's "skills": ${JSON.stringify(skill.name)}: {}`;
      throw new Refusal("not_allowed", `The policy does not list ${what}, and refuses what is unlisted. ${remedy}`);
    }
    const entries = [...sure.filter(({ key }) => key.from !== "policy"), ...listed].map(({ key }) => key.entry);
    const grant = merge(entries, listed.at(-1)?.key.text ?? skill.name);
    if (script !== undefined && grant.process && Object.keys(grant.secrets).length > 0) {
      const cause = `${script} of "${skill.name}" is granted both a process and secrets, which only the sandbox can keep`;
      throw new Refusal("not_allowed", `${cause} on the host. Grant the secrets to other scripts, or no process.`);
    }
    if (script !== undefined && entries.length > 1) checkNarrowing(grant, `${script} of "${skill.name}"`);
    grant.beyondCode = !code || Object.keys(grant.env).length > 0;
    return grant;
  }

  return {
    grantsFor,

    grantsForEach(skills) {
      return skills.map((skill) => {
        try {
          return grantsFor(skill, undefined, skills);
        } catch {
          return undefined;
        }
      });
    },

    grantsForCode() {
      if (code) return merge([{ ...code, process: undefined }]);
      throw new Refusal("not_allowed", 'The policy does not allow code. To allow it, set in the policy: "code": {}');
    },

    grantsForBash() {
      if (code?.process) return merge([{ ...code, secrets: {}, functions: [] }]);
      const remedy = 'To allow it, set in the policy: "code": {"process": "confined"}';
      throw new Refusal("not_allowed", `The policy does not allow bash. ${remedy}`);
    },

    hasBash: code?.process !== undefined,

    mayRun: (process) => keys.some(({ entry }) => entry.process === process),
  };
}

function codeEntry(policy: Policy | undefined): PolicyEntry | undefined {
  const code = policy?.code ?? policy?.unlisted !== "refuse";
  return code === true ? {} : code || undefined;
}

const isNarrow = (item: NetworkItem): boolean => rulesOf(item).some(isNarrowed);

export function allowanceOf(policy: Policy): Allowance {
  const code = codeEntry(policy);
  const entries = Object.values(policy.skills ?? {});
  return {
    scriptsReachOut: entries.some(({ network, functions }) => network?.length || functions?.length),
    unconfined: entries.some(({ process }) => process === "unconfined"),
    code: code && { network: code.network?.map(describeItem) ?? [], functions: code.functions ?? [] },
    ...(code?.process && {
      bash: {
        network: (code.network ?? []).filter((item) => !isNarrow(item)).map(describeItem),
        narrowed: (code.network ?? []).filter(isNarrow).map(describeItem),
      },
    }),
  };
}

function keyOf(text: string, entry: PolicyEntry, from: Key["from"], folders?: Folders): Key {
  const [name = "", ...rest] = text.split(/[\\/]/);
  const real = isPathKey(text) ? (folders?.follow(text, from) ?? (() => undefined)) : undefined;
  return { text, entry, from, real, name, script: rest.join("/") };
}

/** Those of a policy's keys that name a skill or one of its scripts. Without `byName`, only paths count. */
export const keysFor = (keys: string[], skill: GrantSubject, folders: Folders, byName: boolean): string[] =>
  keys.filter(
    (text) => (byName || isPathKey(text)) && scriptNamed(keyOf(text, {}, "policy", folders), skill) !== undefined,
  );

/** The script of this skill that a key names, `""` if it names the whole skill, and nothing if it names another. */
function scriptNamed(key: Key, subject: GrantSubject, occasion: object = subject): string | undefined {
  const { name, root, source, plugin } = subject;
  if (key.real) {
    if (key.followed?.[0] !== occasion) key.followed = [occasion, key.real()];
    const [, real] = key.followed;
    if (real === undefined || real === root) return real && "";
    const inside = slashed(real).startsWith(`${slashed(root)}/`) ? slashed(real.slice(root.length + 1)) : undefined;
    return inside && findIn(source, inside)?.kind === "file" ? inside : undefined;
  }
  if (![name, slashed(root).split("/").at(-1), plugin && `${plugin.name}:${name}`].includes(key.name)) return undefined;
  // As in a request, a file in scripts/ wins, so that one grant never covers two files.
  return key.script && findIn(source, `scripts/${key.script}`) ? `scripts/${key.script}` : key.script;
}

function merge(entries: PolicyEntry[], key?: string): Grant {
  return {
    key,
    process: entries.findLast(({ process }) => process)?.process,
    network: entries.flatMap(({ network = [] }) => network.flatMap(rulesOf)),
    env: Object.assign({}, ...entries.map(({ env }) => env)),
    secrets: Object.assign({}, ...entries.map(({ secrets }) => secrets)),
    functions: entries.flatMap(({ functions = [] }) => functions),
    onRefusal: entries.findLast(({ onRefusal }) => onRefusal)?.onRefusal,
    digests: entries.flatMap(({ digest }) => digest ?? []),
  };
}

/** Each entry was checked as the policy was read. Which of them add up is known only once the skill is. */
function checkNarrowing({ process, network }: Grant, subject: string): void {
  const problem = process === "confined" && network.some(isNarrowed) ? NOT_IN_A_TUNNEL : findWidening(network);
  if (problem) throw new Refusal("not_allowed", `With all of its entries in the policy, ${subject} ${problem}`);
}

function ambiguous({ name, from }: Key, folders: string[]): Refusal {
  const [code, what] =
    from === "policy" ? (["not_allowed", "policy's entry"] as const) : (["invalid_request", "process grant"] as const);
  const cause = `${folders.length} folders have that name: ${folders.join(", ")}`;
  return new Refusal(
    code,
    `The ${what} for "${name}" is refused, because ${cause}. Grant the one you trust by its path.`,
  );
}

import { closest } from "fastest-levenshtein";
import type * as z from "zod/mini";
import { describe } from "../contract/describe.ts";
import { findWidening, isNarrowed, NOT_IN_A_TUNNEL, rulesOf } from "./narrow.ts";
import { policySchemas } from "./schema.ts";
import type { LoadedPolicy, Policy, PolicyEntry } from "./types.ts";

type Path = readonly PropertyKey[];

/** Checks a policy, and returns a copy. Throws a `TypeError` that names `file`, the key and what it should be. */
export function parsePolicy(value: unknown, file?: string): Policy {
  const { data, error } = policySchemas().policy.safeParse(value, { reportInput: true });
  const problem = error ? word(error.issues, []) : contradiction(data as Policy, file !== undefined);
  if (problem) throw new TypeError(`The policy${file ? ` ${file}` : ""} is wrong: ${problem}`);
  return data as Policy;
}

export function loadPolicyObject(value: unknown): LoadedPolicy {
  const policy = parsePolicy(value);
  const json = JSON.stringify(policy, (_key, item) =>
    Array.isArray(item?.hosts) ? { ...item, value: undefined } : item,
  );
  return { policy, bytes: new TextEncoder().encode(json) };
}

function spell(path: Path): string {
  const step = (key: PropertyKey): string =>
    /^[a-z_][\w-]*$/i.test(String(key)) ? `.${String(key)}` : `[${describe(key)}]`;
  return path.map(step).join("").replace(/^\./, "") || "it";
}

function word(issues: z.core.$ZodIssue[], above: Path): string {
  // A misspelt key also shows as a missing one, which says less.
  const issue = (issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0]) as z.core.$ZodIssue;
  const path = [...above, ...issue.path];
  if (issue.code === "invalid_union" && issue.errors[0]?.[0]?.message !== "an object")
    return word(issue.errors[0] ?? [], path);
  if (issue.code === "invalid_key") return `the key of ${spell(path)} must be ${issue.issues[0]?.message}.`;
  if (issue.code === "unrecognized_keys") {
    const { codeFields, entryFields, itemFields, policyFields, secretFields } = policySchemas();
    const inEntry = path.length - (path[0] === "code" ? 1 : 2);
    const entry = path[0] === "code" ? codeFields : entryFields;
    const inner = path.at(-2) === "network" ? itemFields : secretFields;
    const keys = Object.keys(path.length === 0 ? policyFields : inEntry === 0 ? entry : inner);
    const [key = ""] = issue.keys;
    return `${spell([...path, key])} is not a key. The nearest is "${closest(key, keys)}", of ${keys.join(", ")}.`;
  }
  // What stands in the wrong place here may be a secret itself.
  const came = path.includes("secrets") && !path.includes("hosts") ? "" : `, but is ${describe(issue.input)}`;
  return `${spell(path)} must be ${issue.message}${came}.`;
}

/** A grant that could not hold would mislead whoever reads the policy. */
function contradiction({ skills = {}, code }: Policy, inFile: boolean): string | undefined {
  const entries = Object.entries(skills).map(([key, entry]): [Path, PolicyEntry] => [["skills", key], entry]);
  // Code itself stays in the sandbox, and its shell goes without what a process cannot have. So nothing clashes.
  if (typeof code === "object") entries.push([["code"], { ...code, process: undefined }]);
  for (const [path, entry] of entries) {
    const rules = entry.network?.flatMap(rulesOf) ?? [];
    const isTunnelled = entry.process === "confined" && rules.some(isNarrowed);
    const clash = isTunnelled ? NOT_IN_A_TUNNEL : (clashWithProcess(entry) ?? findWidening(rules));
    if (clash) return `${spell(path)} ${clash}`;
    for (const [name, { fromEnv, value }] of Object.entries(entry.secrets ?? {})) {
      const where = spell([...path, "secrets", name]);
      if (inFile && value !== undefined) return `${where} has a "value", which a file must not hold. Use "fromEnv".`;
      if ((fromEnv === undefined) === (value === undefined))
        return `${where} needs ${inFile ? "" : 'either "value" or '}"fromEnv".`;
      if (entry.env && Object.hasOwn(entry.env, name)) return `${where} is in "env" too. Remove one of them.`;
    }
  }
  return undefined;
}

function clashWithProcess({ process, network, secrets, functions }: PolicyEntry): string | undefined {
  if (process && Object.keys(secrets ?? {}).length > 0) {
    return 'has "process" and "secrets", but only the sandbox can keep a secret on the host. Remove one of them.';
  }
  if (process && functions?.length) {
    return 'has "process" and "functions", but only the sandbox can call them. Remove one of them.';
  }
  if (process === "unconfined" && network?.length) {
    return 'has "network", which cannot limit an unconfined process. Remove it, or use "process": "confined".';
  }
  return undefined;
}

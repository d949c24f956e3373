import { join } from "node:path";
import { isPathKey } from "../policy/grants.ts";
import type { Policy, PolicyEntry } from "../policy/types.ts";
import type { ScriptAudit } from "./audit.ts";
import { needsOf } from "./needs.ts";

export interface SkillAudit {
  skill: string;
  /** Its folder, for the entries that a name cannot stand for. */
  dir?: string;
  scripts: readonly ScriptAudit[];
}

/** A key of one of these is for that company, whichever other host a script names. */
const VENDOR = /^(?:ANTHROPIC|OPENAI|GITHUB|GH|GOOGLE|GEMINI|AWS|AZURE|HF)_/;

/** The hosts that share a word with a variable's name, or else the only one. A key is not sent on a guess. */
function hostsFor(variable: string, hosts: string[]): string[] {
  const words = variable
    .toLowerCase()
    .replace(/^gh_/, "github_")
    .replace(/^(?:google|gemini)_/, "googleapis_")
    .split("_")
    .filter((word) => !/^(?:api|key|token|secret|password)$/.test(word));
  const alike = hosts.filter((host) => host.split(/\W+/).some((label) => words.includes(label)));
  return alike.length === 0 && hosts.length === 1 && !VENDOR.test(variable) ? hosts : alike;
}

/** `doubt` takes the rest of a sentence about the script. */
function entryFor(audit: ScriptAudit, doubt: (text: string) => void): PolicyEntry {
  const { process, http, hosts, secrets, optionalSecrets, functions, callsLoopback, notHttp } = needsOf(audit);
  const entry: PolicyEntry = process ? { process: "confined" } : {};
  if (http) entry.network = hosts.length > 0 ? hosts : ["*"];
  if (http && hosts.length === 0) doubt('names no host, so the draft has "*". List the hosts if you know them.');
  if (callsLoopback)
    doubt('calls a server on loopback. If that is one of yours, add "http://localhost:PORT" to "network".');
  if (notHttp.length > 0)
    doubt(`uses ${notHttp.join(", ")}, with which only an "unconfined" process reaches a server.`);
  for (const name of [...secrets, ...optionalSecrets]) {
    const secret = { fromEnv: name, hosts: hostsFor(name, hosts) };
    if (process) doubt(`reads ${name}, which is left out: a process cannot be given a secret.`);
    else if (secret.hosts.length === 0) doubt(`reads ${name}, which is left out: its host is not clear.`);
    else if (!secrets.includes(name))
      doubt(`seems to do without ${name}. If you have one, add to "secrets": "${name}": ${JSON.stringify(secret)}`);
    else {
      entry.secrets = { ...entry.secrets, [name]: secret };
      doubt(`would send ${name} to ${secret.hosts.join(", ")}.`);
    }
  }
  if (functions.length > 0 && !process) entry.functions = functions;
  return entry;
}

/** Whether a request can run it. A file in `scripts/` takes the place of one with the same path from the top. */
export const canRun = ({ script, verdict }: ScriptAudit, all: readonly ScriptAudit[]): boolean =>
  verdict !== "invalid" && verdict !== "not_python" && !all.some((other) => other.script === `scripts/${script}`);

/**
 * The least policy that audited skills seem to need. It lists every script, so it also serves with
 * `"unlisted": "refuse"`. The skills wrote every name in it, so it is for a person to read. `doubts` say where the
 * source was not enough.
 */
export function draftPolicy(audits: readonly SkillAudit[]): { policy: Policy; doubts: string[] } {
  const skills = new Map<string, PolicyEntry>();
  const doubts: string[] = [];
  for (const { skill, dir, scripts } of audits) {
    // A policy refuses a name that two folders have.
    const isShared = audits.some((other) => other.skill === skill && other.dir !== dir);
    const keyOf = (script: string): string => {
      const byName = script ? `${skill}/${script}` : skill;
      return dir && (isShared || isPathKey(byName)) ? join(dir, script) : byName;
    };
    const runnable = scripts.filter((audit) => canRun(audit, scripts));
    if (runnable.length === 0) skills.set(keyOf(""), {});
    for (const audit of runnable) {
      const key = keyOf(audit.script);
      // A helper runs with the grants of the script that loads it.
      skills.set(key, audit.helper ? {} : entryFor(audit, (text) => doubts.push(`${key} ${text}`)));
    }
  }
  return { policy: { version: 1, skills: Object.fromEntries(skills) }, doubts };
}

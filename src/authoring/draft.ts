import { parseRule } from "../policy/hosts.ts";
import type { Policy, PolicyEntry } from "../policy/types.ts";
import type { Finding, ScriptAudit } from "./audit.ts";

/** The clients that the sandbox serves, and what goes with them. */
const HTTP = /^(?:urllib|http\.client|requests|httpx|ssl|xmlrpc|openai|anthropic|socket\.get(?:addrinfo|hostbyname))/;

const needsProcess = ({ kind, name, optional }: Finding): boolean =>
  !optional && (["subprocess", "unavailable_module"].includes(kind) || (kind === "network" && !HTTP.test(name)));

/** The hosts that share a word with a variable's name, or else the only one. A key is not sent on a guess. */
function hostsFor(variable: string, hosts: string[]): string[] {
  const words = variable
    .toLowerCase()
    .split("_")
    .filter((word) => !/^(?:api|key|token|secret|password)$/.test(word));
  const alike = hosts.filter((host) => host.split(/\W+/).some((label) => words.includes(label)));
  return alike.length === 0 && hosts.length === 1 ? hosts : alike;
}

/**
 * The least policy that audited skills seem to need, with an entry for each script that needs anything. The skills
 * wrote every name in it, so it is for a person to read. `doubts` say where the source was not enough.
 */
export function draftPolicy(audits: readonly { skill: string; scripts: readonly ScriptAudit[] }[]): {
  policy: Policy;
  doubts: string[];
} {
  const skills: Record<string, PolicyEntry> = {};
  const doubts: string[] = [];
  for (const { skill, scripts } of audits) {
    for (const { script, verdict, findings, names = {} } of scripts) {
      if (verdict === "invalid" || verdict === "not_python") continue;
      const key = `${skill}/${script}`;
      const entry: PolicyEntry = {};
      if (!script.endsWith(".py") || findings.some(needsProcess)) entry.process = "confined";
      const hosts = (names.hosts ?? []).filter((host) => parseRule(host).length > 0);
      if (findings.some(({ kind }) => kind === "network")) {
        entry.network = hosts.length > 0 ? hosts : ["*"];
        if (hosts.length === 0)
          doubts.push(`${key} names no host, so the draft has "*". List the hosts if you know them.`);
      }
      const { secrets = [], functions } = names;
      for (const name of secrets) {
        const own = entry.process ? [] : hostsFor(name, hosts);
        if (own.length > 0) entry.secrets = { ...entry.secrets, [name]: { fromEnv: name, hosts: own } };
        const cause = entry.process ? "a process cannot be given a secret" : "its host is not clear";
        const outcome =
          own.length > 0 ? `would send ${name} to ${own.join(", ")}` : `reads ${name}, which is left out: ${cause}`;
        doubts.push(`${key} ${outcome}.`);
      }
      if (functions && !entry.process) entry.functions = functions;
      if (Object.keys(entry).length > 0) skills[key] = entry;
    }
  }
  return { policy: { version: 1, skills }, doubts };
}

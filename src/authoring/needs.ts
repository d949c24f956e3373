/** Works out what a script must be granted, from its audit. The draft grants that, and the check looks for it. */

import { languageOf } from "../contract/languages.ts";
import { parseRule } from "../policy/hosts.ts";
import type { Finding, ScriptAudit } from "./audit.ts";

/** Servers. In confinement they listen on the run's own loopback, which takes no grant. */
const LISTENS =
  /^(?:https?\.(?:server|createServer)|socketserver|socket\.create_server|asyncio\.start_server|flask|uvicorn)/;
/** These go round the proxy, so they reach that loopback and nothing else, whatever hosts are granted. */
const SOCKETS = /^(?:socket\.(?:socket|create_connection)|asyncio\.open_connection|(?:net|tls|dgram|dns)$)/;
const NOT_HTTP = /^(?:ftplib|imaplib|poplib|smtplib|paramiko|pymongo|redis|psycopg2?|pymysql|ssh|scp|sftp)\b/;
/** These serve a socket as well as a request. */
const AUXILIARY = /^(?:ssl\.|socket\.get)/;
/** The clients that the sandbox serves. */
const IN_SANDBOX = /^(?:urllib|http\.client|requests|httpx|aiohttp|ssl|xmlrpc|openai|anthropic|socket\.get)/;

/** Where a client goes, and which key it reads, when the script names neither. */
const DEFAULTS = new Map<string, { host: string; secret?: string }>([
  ["openai", { host: "api.openai.com", secret: "OPENAI_API_KEY" }],
  ["anthropic", { host: "api.anthropic.com", secret: "ANTHROPIC_API_KEY" }],
  ["gh", { host: "api.github.com" }],
]);

export interface Needs {
  process: boolean;
  /** Whether it sends HTTP requests out of the run, and whether it carries on without the means to. */
  http: "needed" | "optional" | undefined;
  /** Those that it names, as items of `network`. */
  hosts: string[];
  /** Keys that it cannot do without, and keys that it uses if they are set. */
  secrets: string[];
  optionalSecrets: string[];
  functions: string[];
  /** It calls a server on loopback that it does not start itself, on a port that its source does not tell. */
  callsLoopback: boolean;
  /** Its clients of protocols that no proxy carries. */
  notHttp: string[];
}

const isLoopback = (host: string): boolean => /^(?:http:\/\/)?(?:localhost|127\.[\d.]+|0\.0\.0\.0)(?::|$)/.test(host);

function needsProcess({ kind, name, optional }: Finding): boolean {
  if (kind === "network") return !optional && !IN_SANDBOX.test(name);
  return !optional && ["subprocess", "unavailable_module", "native_code"].includes(kind);
}

export function needsOf({ script, findings, names = {} }: ScriptAudit): Needs {
  const network = findings.filter(({ kind }) => kind === "network");
  const named = (pattern: RegExp): Finding[] => network.filter(({ name }) => pattern.test(name));
  const others = [LISTENS, SOCKETS, NOT_HTTP].flatMap(named);
  const clients = network.filter((one) => !others.includes(one) && !(others.length > 0 && AUXILIARY.test(one.name)));
  const listens = named(LISTENS).length > 0;

  const written = (names.hosts ?? []).filter((host) => parseRule(host).length > 0);
  const outer = written.filter((host) => !(listens && isLoopback(host)));
  const defaults = clients.flatMap(({ name }) => DEFAULTS.get(name) ?? []);
  // An SDK that is given another host is told that host's key too.
  const implied = defaults.filter(({ secret }) => !secret || outer.length === 0 || names.secrets?.includes(secret));
  const hosts = [...new Set([...outer, ...implied.map(({ host }) => host)])];
  const staysLocal = hosts.length === 0 && (written.length > 0 || names.loopback !== undefined);
  const sends = clients.length > 0 && !staysLocal;

  const { secrets = [], optionalSecrets = [], functions = [] } = names;
  const keys = secrets.length > 0 ? secrets : implied.flatMap(({ secret }) => secret ?? []);
  return {
    process: languageOf(script) !== "python" || findings.some(needsProcess),
    http: sends ? (clients.every(({ optional }) => optional) ? "optional" : "needed") : undefined,
    hosts: sends ? hosts : [],
    secrets: sends ? keys : [],
    optionalSecrets: sends ? optionalSecrets.filter((name) => !keys.includes(name)) : [],
    functions,
    callsLoopback: clients.length > 0 && staysLocal && !listens,
    notHttp: [...new Set(named(NOT_HTTP).map(({ name }) => name.replace(/\..*/, "")))],
  };
}

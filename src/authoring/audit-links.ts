/** A script needs whatever the scripts need that it starts or loads, in any language. */

import { posix } from "node:path";
import type { Finding, ScriptAudit } from "./audit.ts";

/** One script's audit, before those of the others are added to it. */
export interface FileAudit extends ScriptAudit {
  /** Other scripts, as the source spells them: it starts the first, and loads the second into itself. */
  starts?: string[];
  loads?: string[];
  /** It has a part that runs only when it is the main script. */
  hasMain?: boolean;
}

/** What Node tries after a path that it is to load. */
export const MODULE_ENDINGS = ["", ".js", "/index.js"];

/** A path from the script's folder, or else the one script whose path ends the same way. */
function find(written: string, from: string, audits: readonly FileAudit[]): FileAudit | undefined {
  const stem = posix.join(from, "..", written);
  const near = MODULE_ENDINGS.map((end) => audits.find(({ script }) => script === stem + end));
  const tail = `/${written.replace(/^.*[$}][^/]*\/|^(?:\.*\/)+/, "")}`;
  const alike = audits.filter(({ script }) => `/${script}`.endsWith(tail) || tail.endsWith(`/${script}`));
  return near.find(Boolean) ?? (alike.length === 1 ? alike[0] : undefined);
}

function joinNames(all: ScriptAudit["names"][]): ScriptAudit["names"] {
  const joined: Record<string, string[]> = {};
  for (const [kind, names] of all.flatMap((one) => Object.entries(one ?? {})))
    joined[kind] = [...new Set([...(joined[kind] ?? []), ...names])];
  return Object.keys(joined).length > 0 ? joined : undefined;
}

export function linkAudits(audits: readonly FileAudit[]): ScriptAudit[] {
  const linked = (audit: FileAudit, written: string[] = []): FileAudit[] =>
    written.flatMap((path) => find(path, audit.script, audits) ?? []).filter((other) => other !== audit);
  const loaded = new Set(audits.flatMap((audit) => linked(audit, audit.loads)));
  const started = new Set(audits.flatMap((audit) => linked(audit, audit.starts)));
  return audits.map((audit) => {
    const { script, verdict, hasMain } = audit;
    const reached = new Set([audit]);
    // The auditor has followed Python's own imports, and knows which of them are optional.
    const loadsOf = (one: FileAudit): FileAudit[] =>
      /\.(?:sh|[cm]?js)$/i.test(one.script) ? linked(one, one.loads) : [];
    for (const one of reached) for (const other of [...linked(one, one.starts), ...loadsOf(one)]) reached.add(other);
    const findings = new Map<string, Finding>();
    for (const one of reached) for (const finding of one.findings) findings.set(JSON.stringify(finding), finding);
    const all = joinNames([...reached].map((one) => one.names));
    const isOnline = [...findings.values()].some(({ kind }) => kind === "network");
    const names = isOnline ? all : all?.functions && { functions: all.functions };
    const helper = loaded.has(audit) && !started.has(audit) && !hasMain;
    return { script, verdict, findings: [...findings.values()], ...(names && { names }), ...(helper && { helper }) };
  });
}

import { normalName } from "../contract/packages.ts";

/** The distribution that a PEP 508 requirement names, or `undefined` for a bare URL or path. */
export function requirementName(requirement: string): string | undefined {
  const name = /^\s*([a-z\d][\w.-]*)\s*(?:$|[[(<>=!~;@])/i.exec(requirement)?.[1];
  return name === undefined || /\.(?:whl|zip|tar\.gz)$/i.test(name) ? undefined : normalName(name);
}

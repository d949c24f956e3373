import { normalName, type Wheel } from "../contract/packages.ts";

/** The distribution that a PEP 508 requirement names, or `undefined` for a bare URL or path. */
export function requirementName(requirement: string): string | undefined {
  const name = /^\s*([a-z\d][\w.-]*)\s*(?:$|[[(<>=!~;@])/i.exec(requirement)?.[1];
  return name === undefined || /\.(?:whl|zip|tar\.gz)$/i.test(name) ? undefined : normalName(name);
}

/** The names at a wheel's top, as they would be imported. */
export const modulesOf = ({ tops }: Wheel): string[] => tops.map((top) => top.replace(/[./].*/s, ""));

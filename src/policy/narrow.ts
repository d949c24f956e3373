/** Items of `network` that allow a host only some methods and paths. */

import type { NarrowHost, NetworkItem } from "../contract/events.ts";
import { covers, type HostRule, parseRule } from "./hosts.ts";
import { isGlob } from "./paths.ts";

export const METHOD = /^(?!CONNECT$)[A-Z][A-Z-]{0,31}$/;

export type Narrowing = Omit<NarrowHost, "host">;

/** What one item of `network` allows. */
export interface NetworkRule extends HostRule, Narrowing {
  /** As the policy has it. */
  item: NetworkItem;
}

export function rulesOf(item: NetworkItem): NetworkRule[] {
  const { host, ...narrowing } = typeof item === "string" ? { host: item } : item;
  return parseRule(host).map((rule) => ({ ...rule, ...narrowing, item }));
}

/** A tunnel does not show the requests inside it, so a confined process is never given such a rule. */
export const isNarrowed = ({ methods, paths }: Narrowing): boolean => Boolean(methods ?? paths);

/** For a model or a person: `api.example.com (only GET on /contacts/**)`. */
export function describeItem(item: NetworkItem): string {
  if (typeof item === "string" || !isNarrowed(item)) return typeof item === "string" ? item : item.host;
  const limits = [item.methods?.join(" or "), item.paths?.join(" or ")].filter(Boolean);
  return `${item.host} (only ${limits.join(" on ")})`;
}

/** Whatever their hosts. Of two globs it can tell that only if they are equal, or one is `/**`. */
export function allowsAsMuch(wide: Narrowing, narrow: Narrowing): boolean {
  const hasAll = (all?: readonly string[], some?: readonly string[]): boolean =>
    !all || Boolean(some?.every((one) => all.includes(one) || all.includes("/**")));
  return hasAll(wide.methods, narrow.methods) && hasAll(wide.paths, narrow.paths);
}

/** Whether `wide` allows all that `narrow` does. */
function includes(wide: NetworkRule, narrow: NetworkRule): boolean {
  const hasHost =
    narrow.host === "*"
      ? wide.host === "*" && wide.port === narrow.port && wide.scheme === narrow.scheme
      : covers(wide, narrow);
  return hasHost && allowsAsMuch(wide, narrow);
}

/** Says so if one rule undoes the narrowing of another, which would mislead whoever reads the policy. */
export function findWidening(rules: readonly NetworkRule[]): string | undefined {
  for (const narrow of rules.filter(isNarrowed)) {
    const wide = rules.find((other) => includes(other, narrow) && !includes(narrow, other));
    if (!wide) continue;
    return `has the item ${JSON.stringify(narrow.item)}, but the wider ${JSON.stringify(wide.item)} covers it too. Remove one of them.`;
  }
  return undefined;
}

export const NOT_IN_A_TUNNEL =
  'has "methods" or "paths" for a host, which cannot be enforced on a confined process. Remove them, or "process".';

/** The target of a refusal, for a request to a narrowed host: `DELETE api.example.com/contacts/3`. */
const REQUEST = /^(\S+) ((?:http:\/\/)?[^/ ]+)(\/.*)?$/s;

/** The item that would allow just that request, if one can. */
export function itemFor(target: string): NarrowHost | undefined {
  const [, method = "", host = "", path] = REQUEST.exec(target) ?? [];
  const isValid = METHOD.test(method) && parseRule(host).length > 0 && (!path || isGlob(path));
  return isValid && !target.includes("*") ? { host, methods: [method], ...(path && { paths: [path] }) } : undefined;
}

export const isRequest = (target: string): boolean => REQUEST.test(target);

/** For the log, since a path may hold a run's arguments. */
export const withoutPath = (target: string): string => target.replace(REQUEST, "$1 $2");

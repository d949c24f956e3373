/** Holds one request against the `methods` and `paths` of the rules for its host. */

import type { NetworkRule } from "../narrow.ts";
import { isNarrowed } from "../narrow.ts";
import { checkPath, matchesGlob } from "../paths.ts";
import { OTHER_METHOD, OTHER_PATH, UNCLEAR_PATH } from "../remedy.ts";
import type { Header } from "./wire.ts";

/** Web frameworks take these in place of the request's own method and path. CGI reads any sign in a name as `-`. */
const METHOD_HEADER = /^x-(?:http-method-override|http-method|method-override)$/;
const PATH_HEADER = /^x-(?:original-ur[li]|rewrite-url|forwarded-(?:uri|prefix))$/;
/** `_method`, with `.` for `_` as PHP reads it, Google's `$httpMethod`, Salesforce's `_HttpMethod`, and the headers. */
const METHOD_PARAMETER = /^ *(?:[_.]method|[_.$]?(?:x-)?(?:http-?method|method-override))\b/i;
/** Facebook takes `method=delete`. Other servers name their own procedures so. */
const PLAIN_METHOD_PARAMETER = /^method=(?:get|head|post|put|patch|delete)$/i;

const MAX_NAMED = 500;

const valuesUnder = (names: RegExp, headers: readonly Header[]): string[] =>
  headers.flatMap(([name, value]) => (names.test(name.toLowerCase().replace(/[^a-z\d]/g, "-")) ? value : []));

function overridesOf(headers: readonly Header[], query: string): string[] {
  const parameters = [...new URLSearchParams(query.replaceAll(";", "&"))];
  const inQuery = parameters.flatMap(([name, value]) =>
    METHOD_PARAMETER.test(name) || PLAIN_METHOD_PARAMETER.test(`${name}=${value}`) ? value : [],
  );
  return [...valuesUnder(METHOD_HEADER, headers), ...inQuery].map((method) => method.toUpperCase());
}

/**
 * Gives the rule that allows the request, with the path to send, or else the target of a refusal. `rules` are those that
 * cover the request's host, which is spelt `host`.
 */
export function checkRequest(
  rules: readonly NetworkRule[],
  host: string,
  { method, path, headers }: { method: string; path: string; headers: readonly Header[] },
): { rule: NetworkRule; path: string } | { refused: string } {
  const whole = rules.find((rule) => !isNarrowed(rule));
  if (whole) return { rule: whole, path };

  const [bare = ""] = path.split("?", 1);
  const query = path.slice(bare.length);
  const checked = checkPath(bare);
  const fitting = rules.filter(
    ({ methods, paths }) =>
      (!methods || methods.includes(method)) &&
      (!paths || paths.some((glob) => checked && matchesGlob(glob, checked.segments))),
  );
  const overrides = overridesOf(headers, query);
  const namesOtherPath = valuesUnder(PATH_HEADER, headers).length > 0;
  const allowsOverrides = ({ methods }: NetworkRule): boolean =>
    !methods || overrides.every((one) => methods.includes(one));
  const rule = fitting.find((one) => allowsOverrides(one) && !(one.paths && namesOtherPath));
  if (rule) return { rule, path: rule.paths && checked ? checked.sent + query : path };

  if (fitting.length > 0) return { refused: host + (fitting.some(allowsOverrides) ? OTHER_PATH : OTHER_METHOD) };
  const request = `${method.slice(0, 40)} ${host}`;
  if (!rules.some(({ paths }) => paths)) return { refused: request };
  if (!checked) return { refused: host + UNCLEAR_PATH };
  const named = `/${checked.segments.join("/")}`;
  return { refused: request + (named.length > MAX_NAMED ? `${named.slice(0, MAX_NAMED)}*` : named) };
}

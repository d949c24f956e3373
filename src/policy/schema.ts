/** The policy's shape. `json-schema.ts` publishes it. Each `error` finishes "<key> must be ...". */

import * as z from "zod/mini";
import { parseRule } from "./hosts.ts";
import { METHOD } from "./narrow.ts";
import { isGlob } from "./paths.ts";

const text = (pattern: RegExp, error: string): z.ZodMiniString => z.string(error).check(z.regex(pattern, error));
const list = (item: z.ZodMiniType): z.ZodMiniType => z.array(item, "a list");
const map = (key: z.ZodMiniString, value: z.ZodMiniType): z.ZodMiniType => z.record(key, value, "an object");
const either = (a: string, b: string): z.ZodMiniType => z.enum([a, b], `"${a}" or "${b}"`);
const optional = (type: z.ZodMiniType, description: string): z.ZodMiniType =>
  z.optional(type).register(z.globalRegistry, { description });

type Schemas = { policy: z.ZodMiniType } & Record<`${"policy" | "entry" | "code" | "secret" | "item"}Fields`, object>;

/** Made when they are needed, since most starts have no policy. */
export function policySchemas(): Schemas {
  const HOST = 'a host with no path, such as "api.example.com", "*.example.org" or "http://127.0.0.1:8080"';
  const host = z.string(HOST).check(z.refine((rule) => parseRule(rule).length > 0, HOST));
  const namedHost = host.check(z.refine((rule) => parseRule(rule)[0]?.host !== "*", "a host that is named"));
  const name = text(/^[A-Za-z_]\w*$/, "a name of letters, digits and underscores");
  const digest = text(/^sha256:[\da-f]{64}$/, '"sha256:" and 64 hex digits, as skillcell pin writes it');

  const GLOB = 'a decoded path such as "/v1/contacts/*" or "/v1/**", with no query and no wildcard but * and **';
  const some = (item: z.ZodMiniType): z.ZodMiniType =>
    z.array(item, "a list").check(z.minLength(1, "a list that is not empty"));

  const itemFields = {
    host,
    methods: optional(some(text(METHOD, 'a method in capitals, such as "GET"')), "The only methods that are allowed."),
    paths: optional(
      some(z.string(GLOB).check(z.startsWith("/", GLOB), z.refine(isGlob, GLOB))),
      "The only paths that are allowed. * stands for any text in one segment, and ** for any segments.",
    ),
  };
  const item = z.union([z.strictObject(itemFields, "an object"), host], HOST);

  const secretFields = {
    fromEnv: optional(name, "The host's environment variable that holds the value."),
    value: optional(text(/./, "a string that is not empty"), "The value itself. A policy file cannot have it."),
    hosts: z.array(namedHost, "a list").check(z.minLength(1, "a list of one host or more")),
  };

  const commonFields = {
    network: optional(list(item), 'Hosts to reach. A bare host means HTTPS on port 443, and "*" every public host.'),
    env: optional(map(name, text(/^[^\0]*$/, "a string")), "Environment variables. They beat the request's."),
    secrets: optional(
      map(name, z.strictObject(secretFields, "an object")),
      "Variables that hold a placeholder, which the host replaces in requests to the secret's hosts.",
    ),
    functions: optional(list(name), "The host functions that may be called."),
    onRefusal: optional(either("fail", "report"), "Whether a refusal fails the run."),
  };

  const codeFields = {
    process: optional(
      z.literal("confined", '"confined"'),
      "Makes a session's Bash real bash, in a confined process. Python code stays in the sandbox.",
    ),
    ...commonFields,
  };

  const entryFields = {
    digest: optional(digest, "The digest of the skill's files, which skillcell pin writes."),
    process: optional(either("confined", "unconfined"), "Runs as a process, outside the WebAssembly sandbox."),
    ...commonFields,
  };

  const policyFields = {
    $schema: z.optional(z.string("a string")),
    version: z.literal(1, "1, the only version that this release reads"),
    unlisted: optional(either("sandbox", "refuse"), "What becomes of a skill or script that no entry names."),
    packages: optional(digest, "The digest of the package folder, which skillcell pin writes."),
    skills: optional(
      map(text(/./, "a skill's name or path"), z.strictObject(entryFields, "an object")),
      "Grants, by a skill's name, name/script.py, or a path from this file's folder.",
    ),
    code: optional(
      z.union([z.strictObject(codeFields, "an object"), z.boolean()], "an object, true or false"),
      "What code in a request is granted. false turns code off.",
    ),
  };

  return {
    policy: z.strictObject(policyFields, "an object"),
    policyFields,
    entryFields,
    codeFields,
    secretFields,
    itemFields,
  };
}

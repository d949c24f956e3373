import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as z from "zod";
import { loadPolicy } from "../../src/policy/file.ts";
import { scratchFolder } from "../support.ts";

const folder = scratchFolder();
const file = join(folder, "policy.json");
function load(content) {
  writeFileSync(file, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  return loadPolicy(file);
}
const entry = (weather) => ({ version: 1, skills: { weather } });
const narrow = (more, ...others) => entry({ network: [{ host: "a.test", ...more }, ...others] });
const secret = (KEY, more = {}) => entry({ secrets: { KEY }, ...more });

test.for([
  [[], "it must be an object, but is a list"],
  [{}, "version must be 1, the only version that this release reads, but is missing"],
  [{ version: 2 }, "version must be 1"],
  [{ Version: 1 }, 'Version is not a key. The nearest is "version"'],
  [{ version: 1, unlisted: "deny" }, 'unlisted must be "sandbox" or "refuse", but is "deny"'],
  [entry({ netwrok: [] }), 'skills.weather.netwrok is not a key. The nearest is "network"'],
  [entry({ network: "a.test" }), 'skills.weather.network must be a list, but is "a.test"'],
  [entry({ network: ["https://a.test/v1"] }), "skills.weather.network[0] must be a host with no path"],
  [narrow({ method: ["GET"] }), 'network[0].method is not a key. The nearest is "methods"'],
  [narrow({ host: undefined }), "network[0].host must be a host"],
  [narrow({ methods: ["get"] }), "network[0].methods[0] must be a method in capitals"],
  [narrow({ methods: [] }), "network[0].methods must be a list that is not empty"],
  ...["a", "/a/{id}", "/a%20b", "/a?b", "/a/../b", "/a**", "//a"].map((path) => [
    narrow({ paths: [path] }),
    "network[0].paths[0] must be a decoded path",
  ]),
  ...["a.test", "*.test", "*", { host: "*", methods: ["GET", "PUT"] }].map((wider) => [
    narrow({ methods: ["GET"] }, wider),
    `but the wider ${JSON.stringify(wider)} covers it too`,
  ]),
  [entry({ process: "confined", network: [{ host: "a.test", paths: ["/"] }] }), "cannot be enforced on a confined"],
  [{ version: 1, code: { network: [{ host: "a.test", paths: 1 }] } }, "code.network[0].paths must be a list"],
  [secret({ fromEnv: "K", hosts: [{ host: "a.test", methods: ["GET"] }] }), "hosts[0] must be a host"],
  [entry({ env: { "A=B": "" } }), 'the key of skills.weather.env["A=B"] must be a name'],
  [entry({ env: { A: 1 } }), "skills.weather.env.A must be a string, but is 1"],
  [entry({ process: "unconfined", network: ["a.test"] }), "cannot limit an unconfined process"],
  [secret({ fromenv: "K", hosts: ["a.test"] }), 'The nearest is "fromEnv"'],
  [secret({ fromEnv: "K", hosts: ["*"] }), "hosts[0] must be a host that is named"],
  [secret({ fromEnv: "K", hosts: ["http://*:81"] }), "hosts[0] must be a host that is named"],
  [secret({ hosts: ["a.test"] }), 'needs "fromEnv"'],
  [secret({ value: "v", hosts: ["a.test"] }), "a file must not hold"],
  [secret({ fromEnv: "K", hosts: ["a.test"] }, { process: "confined" }), "only the sandbox can keep a secret"],
  [{ version: 1, code: { function: [] } }, 'code.function is not a key. The nearest is "functions"'],
  [{ version: 1, code: { process: "unconfined" } }, 'code.process must be "confined"'],
  [{ version: 1, code: { network: [3] } }, "code.network[0] must be a host"],
  [{ version: 1, code: "no" }, "code must be an object, true or false"],
  ['{"version": 1,}', "is not JSON"],
  ['{"version": 1, "skills": {"a": {}, "\\u0061": {"process": "unconfined"}}}', "twice"],
])("%j is refused: %s", ([content, message]) => {
  expect(() => load(content)).toThrow(message);
  expect(() => load(content)).toThrow(file);
});

test("a narrowed host may stand beside items that leave it narrowed", () => {
  const others = ["http://a.test", "b.a.test", { host: "a.test", methods: ["POST"] }, { host: "*", paths: ["/x"] }];
  const policy = narrow({ methods: ["GET"] }, ...others);
  expect(load(policy).policy).toEqual(policy);
  const schema = z.fromJSONSchema(createRequire(import.meta.url)("../../dist/policy.schema.json"));
  expect([policy, narrow({ methods: ["get"] })].map((one) => schema.safeParse(one).success)).toEqual([true, false]);
});

test("a secret in the wrong place is not quoted", () => {
  for (const wrong of ["sk-12345", { fromEnv: "sk-12345", hosts: ["a.test"] }]) {
    expect(() => load(secret(wrong))).toThrow(/^(?!.*12345).*must be/);
  }
});

test("a file opens with a BOM, CRLF or as UTF-16", () => {
  const policy = entry({ network: ["bücher.test", "[::1]:8443"], env: { A: '{"a": 1, "a": 2}' } });
  const text = `\ufeff${JSON.stringify(policy, null, "\t").replaceAll("\n", "\r\n")}`;
  for (const encoding of ["utf8", "utf16le"])
    expect(load(Buffer.from(text, encoding))).toMatchObject({ policy, folder });
});

test("the JSON Schema that is shipped takes a policy, and refuses a misspelt key or a secret's value", () => {
  const schema = z.fromJSONSchema(createRequire(import.meta.url)("skillcell/policy.schema.json"));
  const hosts = ["a.test"];
  const policies = [
    secret({ fromEnv: "K", hosts }),
    entry({ netwrok: hosts }),
    secret({ fromEnv: "K", value: "v", hosts }),
  ];
  expect(policies.map((policy) => schema.safeParse(policy).success)).toEqual([true, false, false]);
});

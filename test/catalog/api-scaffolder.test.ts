import { text } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { folder } from "../backends/process/support.ts";
import { asset, expectRefusal, python, sandboxed, seeded, serve } from "./harness.ts";

const run = sandboxed("api-scaffolder", "scaffold.py");
const scaffold = (spec: object, files = {}) =>
  run(["api.json"], {
    "api.json": JSON.stringify({ openapi: "3.0.3", info: { title: "API" }, paths: {}, ...spec }),
    ...files,
  });

test("the generated client sends the requests that the description asks for", async (context) => {
  const { url } = await serve(async (request, response) => {
    const seen = [request.method, request.url, request.headers.authorization, await text(request)];
    response.setHeader("content-type", "application/json").end(JSON.stringify(seen));
  });
  const { files } = await scaffold(JSON.parse(asset("api-scaffolder", "orders.openapi.json")));
  const code = `
import json, client
api = client.Client("${url}/v1/", {"Authorization": "key"})
calls = [api.list_orders(), api.list_orders(status=["a&b", "c"]), api.get_order(order_id="7/8"), api.create_order(body={"id": 1})]
print(json.dumps(calls))
api.get_order(order_id="..")`;
  const { stdout, stderr } = await python(context, ["-c", code], { cwd: folder(files) });
  expect(JSON.parse(stdout)).toEqual([
    ["GET", "/v1/orders", "key", ""],
    ["GET", "/v1/orders?status=a%26b&status=c", "key", ""],
    ["GET", "/v1/orders/7%2F8", "key", ""],
    ["POST", "/v1/orders", "key", '{"id": 1}'],
  ]);
  expect(stderr).toContain("would address another resource");
});

test("any names and texts give a module that imports, with each text intact", async (context) => {
  const word = fc.oneof(
    fc.string(),
    fc.constantFrom("class", "self", "body", "None", "Client", "list", '"""\n1/0\\', "名"),
  );
  const samples = fc.sample(fc.uniqueArray(word.filter(Boolean), { minLength: 1 }), { ...seeded, numRuns: 20 });
  const modules: Record<string, string> = {};
  for (const [index, words] of samples.entries()) {
    const parameters = words.map((name) => ({ name, in: "query", schema: { type: "string" } }));
    const paths = Object.fromEntries(
      words.map((name, at) => [`/${at}`, { get: { operationId: name, summary: name, parameters } }]),
    );
    const schemas = Object.fromEntries(
      words.map((name, at) => [`${name.replace(/[^\w.-]/g, "") || at}`, { properties: { [name]: {} } }]),
    );
    modules[`m${index}.py`] =
      (await scaffold({ info: { title: words[0] }, paths, components: { schemas } })).files["client.py"] ?? "";
  }
  const docs = "[f.__doc__ for name, f in vars(__import__(f'm{i}').Client).items() if name[0] != '_']";
  const { stdout, stderr } = await python(
    context,
    ["-c", `import json\nprint(json.dumps([${docs} for i in range(20)]))`],
    { cwd: folder(modules) },
  );
  expect(stderr).toBe("");
  // Python 3.13 and later strip the indentation of docstrings.
  const trimmed = (lists: string[][]) => lists.map((list) => list.map((item) => item.trim()));
  expect(trimmed(JSON.parse(stdout))).toEqual(trimmed(samples));
});

test.each([
  [{ paths: { "/a/{id}": { get: {} } } }, "GET /a/{id}: the path parameter id"],
  [{ paths: { "/a": { get: { parameters: [{ name: "s", in: "cookie" }] } } } }, "the parameter s"],
  [{ paths: { "/a": { get: { parameters: [{ $ref: "other.json#/p" }] } } } }, "other.json"],
  [{ paths: { "/a": { $ref: "#/paths/~1a" } } }, "must lead to a definition"],
  [{ info: {} }, "info: title is missing"],
])("refuses %j", async (spec, cause) => expectRefusal(await scaffold(spec), cause));

test("keeps an edited client", async () => expectRefusal(await scaffold({}, { "client.py": "edited" }), "--force"));

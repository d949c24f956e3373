import { expect, test } from "vitest";
import { checkHttp } from "../../src/policy/broker/http.ts";
import { rulesOf } from "../../src/policy/narrow.ts";
import { checkPath, matchesGlob } from "../../src/policy/paths.ts";
import { fakeNetwork, GET, GET_EACH, granting, serve } from "./support.ts";

const contacts = { host: "api.test", methods: ["GET", "POST"], paths: ["/contacts/**", "/teams/*/café"] };

/** What would be sent, or the target of the refusal. */
function decide(line: string, headers = {}, items = [contacts]) {
  const [method, path] = line.split(" ");
  const question = { op: "request", scheme: "https", host: "api.test", port: 443, method, path };
  const decision = checkHttp(
    items.flatMap(rulesOf),
    { ...question, headers: Object.entries(headers) },
    new Uint8Array(),
  );
  return decision.refused ?? decision.asked.replace("https://api.test", "");
}

test.for([
  ["GET /contacts/3?next=%2F..%2Fadmin;a", "GET /contacts/3?next=%2F..%2Fadmin;a"],
  ["GET /admin/../contacts//./3/", "GET /contacts/3/"],
  ["GET /%63ontacts/a%40b/c@d/%7e{", "GET /contacts/a%40b/c@d/~%7B"],
  ["POST /teams/7/caf%c3%a9", "POST /teams/7/caf%C3%A9"],
  ["POST /teams/7/caf\xc3\xa9", "POST /teams/7/caf%C3%A9"],
  ["DELETE /contacts/3", "DELETE api.test/contacts/3"],
  ["get /contacts/3", "get api.test/contacts/3"],
  ["GET /contacts", "GET api.test/contacts"],
  ["GET /Contacts/3", "GET api.test/Contacts/3"],
  ["GET /contacts/../admin", "GET api.test/admin"],
  ["GET /contacts/%2e%2E/admin", "GET api.test/admin"],
  ["GET /teams//caf%C3%A9", "GET api.test/teams/café"],
  ["GET /teams/7/8/caf%C3%A9", "GET api.test/teams/7/8/café"],
])("%s is %s", ([line, expected]) => expect(decide(line)).toBe(expected));

test.for(
  "%2F %2f %5C %25 \\ ; %3B # %23 %3F %00 %0a % %zz %c0%ae \xff /..%20 /... /%EF%BC%8E%EF%BC%8E %EF%BC%8F".split(" "),
)("%j in a path is refused under paths, and sent as it is under methods alone", (text) => {
  const line = `GET /contacts/a${text}/b`;
  expect(decide(line)).toBe("api.test with an ambiguous path");
  expect(decide(line, {}, [{ host: "api.test", methods: ["GET"] }])).toBe(line);
});

test("an override cannot widen a request", () => {
  for (const name of ["X-HTTP-Method-Override", "x-http-method", "X-Method-Override", "X_HTTP_METHOD_OVERRIDE"]) {
    expect(decide("POST /contacts/3", { [name]: "delete" })).toBe("api.test with a method override");
    expect(decide("POST /contacts/3", { [name]: "GET" })).toBe("POST /contacts/3");
  }
  for (const query of ["_method=DELETE", "a=1&%5Fmethod=delete", "a;.method=PUT", "_method=GET&_method[]=PUT"])
    expect(decide(`POST /contacts/3?${query}`)).toBe("api.test with a method override");
  for (const query of ["$httpMethod=DELETE", "_HttpMethod=PATCH", "method=delete", "X-HTTP-Method-Override=PUT"])
    expect(decide(`GET /contacts/3?${query}`)).toBe("api.test with a method override");
  for (const query of ["method=contacts.list", "shipping_method=delete"])
    expect(decide(`GET /contacts/3?${query}`)).toBe(`GET /contacts/3?${query}`);
  expect(decide("GET /contacts/3", { "X-Original-URL": "/admin" })).toBe("api.test with a path override");
});

test("items add up, and do not mix their methods and paths", () => {
  const items = [contacts, { host: "*.test", methods: ["DELETE"], paths: ["/drafts/*"] }];
  expect(decide("DELETE /drafts/1", {}, items)).toBe("DELETE /drafts/1");
  expect(decide("DELETE /contacts/1", {}, items)).toBe("DELETE api.test/contacts/1");
  expect(decide("POST /contacts/1", { "X-HTTP-Method": "DELETE" }, items)).toContain("override");
});

test("a URL parser finds nothing to change in a path that is sent, and a glob matches as its regular expression does", () => {
  let state = 1;
  const pick = (all) => {
    state = (state * 48_271) % 2_147_483_647;
    return all[state % all.length];
  };
  const some = (all) => Array.from({ length: pick([1, 2, 3, 4, 5]) }, () => pick(all));
  for (let round = 0; round < 3000; round++) {
    const checked = checkPath(
      `/${some(["a", "ab", "b", "ba", "", ".", "..", "%2e", ".%2E", '"^`|', "%61"]).join("/")}`,
    );
    expect(new URL(`https://api.test${checked.sent}`).pathname).toBe(checked.sent);
    expect(checkPath(checked.sent)).toEqual(checked);
    const glob = some(["a", "a*", "*a", "*", "**", "b"]);
    const parts = glob.map((part, at) => {
      if (part === "**") return at === glob.length - 1 ? "/.*" : "(?:/[^/]*)*";
      return part === "*" ? "/[^/]+" : `/${part.replace("*", "[^/]*")}`;
    });
    const expected = new RegExp(`^${parts.join("")}$`).test(checked.sent);
    expect(matchesGlob(`/${glob.join("/")}`, checked.segments), `${glob} ${checked.sent}`).toBe(expected);
  }
});

const SEND = `${GET}for line in sys.argv[1:]:
    method, url = line.split()
    try: print(urllib.request.urlopen(urllib.request.Request(url, None, {"X-Key": os.environ.get("KEY", "")}, method=method)).read().decode())
    except OSError as error: print(error.strerror)`;

test("a key that may read cannot delete or be redirected, the remedy works, and the log has no path", async () => {
  const { origin, seen } = await serve(({ url }, response) =>
    url === "/contacts/moved" ? response.writeHead(302, { location: "/private" }).end() : response.end("ok"),
  );
  const item = { host: origin, methods: ["GET"], paths: ["/contacts/*"] };
  const { run, events } = await granting(
    { network: [item], secrets: { KEY: { value: "the-key", hosts: [origin] } } },
    SEND,
  );
  const argv = [`GET ${origin}/x/../contacts/3`, `DELETE ${origin}/contacts/3`, `GET ${origin}/contacts/moved`];
  const { stdout, error } = await run({ argv });
  expect(stdout).toBe(
    `ok\nThe policy does not grant DELETE ${origin}/contacts/3\nThe policy does not grant GET ${origin}/private\n`,
  );
  expect(seen.map(({ url, headers }) => `${url} ${headers["x-key"]}`)).toEqual([
    "/contacts/3 the-key",
    "/contacts/moved the-key",
  ]);
  expect(events[0]).toMatchObject({
    requests: [{ method: "GET", host: origin, grant: item, count: 2 }],
    refused: [{ target: `DELETE ${origin}` }, { target: `GET ${origin}` }],
  });
  expect(JSON.stringify(events)).not.toMatch(/private|moved|contacts\/3/);

  const offered = JSON.parse(/"demo": (\{.*\})/.exec(error.message)[1]);
  const wider = await granting({ network: [item, ...offered.network] }, SEND);
  expect(await wider.run({ argv })).toMatchObject({ ok: true, stdout: "ok\nok\nok\n" });
});

test("a skill's entry and its script's are held against each other", async () => {
  for (const [script, words] of [
    [{ network: ["*.test"] }, 'the wider "*.test" covers it too'],
    [{ process: "confined" }, "cannot be enforced on a confined process"],
  ]) {
    const { run } = await granting({}, "", {
      policy: { skills: { demo: { network: [contacts] }, "demo/main.py": script } },
    });
    expect((await run()).error).toMatchObject({ code: "not_allowed", message: expect.stringContaining(words) });
  }
});

test("a script with a narrowed host does not fall back to a process, and is not told to", async () => {
  const { run } = await granting({ network: [contacts] }, "import os\nos.system('x')", { fallback: "confined" });
  const result = await run();
  expect(result.backend).toBe("sandbox");
  expect(result.error.message).toContain("No process can have");
});

test("a private address that is narrowed lends no more than its own item allows", async () => {
  const inner = { host: "http://10.0.0.5", paths: ["/public/**"] };
  const { port, seen } = await serve();
  const network = fakeNetwork(port, { "wiki.test": ["10.0.0.5"], "partner.test": ["10.0.0.5"] });
  const tryOut = async (other, ...argv) => {
    const { run } = await granting({ network: [inner, ...other], onRefusal: "report" }, GET_EACH, { network });
    await run({ argv });
    return seen.splice(0).map(({ headers, url }) => headers.host + url);
  };
  const anyPublic = { host: "*", methods: ["GET"] };
  expect(
    await tryOut([anyPublic], "http://10.0.0.5/admin", "http://wiki.test/admin", "http://10.0.0.5/public/a"),
  ).toEqual(["10.0.0.5/public/a"]);
  const names = ["http://partner.test", { host: "http://wiki.test", methods: ["GET"], paths: ["/public/**"] }];
  expect(await tryOut(names, "http://partner.test/admin", "http://wiki.test/public/a")).toEqual(["wiki.test/public/a"]);
});

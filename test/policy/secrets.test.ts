import { inspect } from "node:util";
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { afterEach, expect, test, vi } from "vitest";
import { sendWithSecrets } from "../../src/policy/broker/secrets.ts";
import { parseRule } from "../../src/policy/hosts.ts";
import { GET, granting, serve } from "./support.ts";

const VALUE = "sk/Live+7f3a9c=&41d2b8e6";
const PLACEHOLDER = "skillcell-secret-KEY-placeholder";
const PRELUDE = `${GET}import base64\nkey, url = os.environ["KEY"], sys.argv[1]\n`;
afterEach(() => vi.unstubAllEnvs());

async function runWith(source, servers, options = {}, request = {}) {
  vi.stubEnv("TEST_KEY", `${VALUE}\n`);
  const network = servers.map(({ origin }) => origin);
  const entry = { network, functions: ["f"], secrets: { KEY: { fromEnv: "TEST_KEY", hosts: network.slice(0, 1) } } };
  const { run, events } = await granting(entry, PRELUDE + source, options);
  const result = await run({ argv: network, ...request });
  expect(inspect([result, events], { depth: null, maxStringLength: null })).not.toMatch(/7f3a9c|41d2b8e6/i);
  return result;
}

test("the value goes into headers, Basic and the query, for its hosts alone", async () => {
  const [own, other] = [await serve(), await serve()];
  const source = `print(key)
login = base64.b64encode(f"me:{key}".encode()).decode()
for url in sys.argv[1:]: get(f"{url}/{key}?k={key}", {"X-Key": f"Bearer {key}", "Authorization": f"Basic {login}"}, key.encode())`;
  expect((await runWith(source, [own, other], {}, { env: { KEY: "mine" } })).stdout).toBe(`${PLACEHOLDER}\n`);
  for (const [{ seen }, sent] of [
    [own, VALUE],
    [other, PLACEHOLDER],
  ]) {
    expect(seen[0].url).toBe(`/${PLACEHOLDER}?k=${encodeURIComponent(sent)}`);
    expect(seen[0].headers).toMatchObject({ "x-key": `Bearer ${sent}`, authorization: `Basic ${btoa(`me:${sent}`)}` });
    expect(`${seen[0].body}`).toBe(PLACEHOLDER);
  }
});

test("an echo in the status line, the headers or the body comes back as the placeholder", async () => {
  const server = await serve(({ url, headers }, response) => {
    response.writeHead(200, headers["x-key"], { "x-url": url }).end(JSON.stringify([url, headers.authorization]));
  });
  const source = `login = "Basic " + base64.b64encode(f"me:{key}".encode()).decode()
answer = urllib.request.urlopen(urllib.request.Request(f"{url}/?k={key}", None, {"X-Key": key, "Authorization": login}))
print(answer.reason, answer.headers["x-url"], answer.read().decode() == f'["/?k={key}","{login}"]')`;
  expect((await runWith(source, [server])).stdout).toBe(`${PLACEHOLDER} /?k=${PLACEHOLDER} True\n`);
});

test.for([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["deflate", deflateRawSync],
  ["br", brotliCompressSync],
  ["GZIP, br", (text) => brotliCompressSync(gzipSync(text))],
])("an echo in %s is found", async ([coding, compress]) => {
  const server = await serve((_request, response) =>
    response.setHeader("content-encoding", coding).end(compress(`a ${VALUE}`)),
  );
  expect((await runWith("print(get(url))", [server])).stdout).toBe(`a ${PLACEHOLDER}\n`);
});

test("a compressed answer with no secret stays as it is, and one that cannot be searched is withheld", async () => {
  const bodies = { "/fine": gzipSync("fine"), "/zstd": VALUE, "/broken": gzipSync(VALUE).subarray(0, -4) };
  const server = await serve(({ url }, response) => {
    response.setHeader("content-encoding", url === "/zstd" ? "zstd" : "gzip").end(bodies[url]);
  });
  const source = `import gzip
print(gzip.decompress(urllib.request.urlopen(url + "/fine").read()))
for path in "/zstd", "/broken": print(get(url + path, {"Accept-Encoding": "zstd, gzip, *", "Range": "bytes=0-3"}))`;
  expect((await runWith(source, [server])).stdout).toMatch(/^b'fine'\n(?:ConnectionError: .*cannot search.*\n){2}$/);
  expect(server.seen[1].headers["accept-encoding"]).toBe("gzip");
  expect(server.seen[1].headers.range).toBeUndefined();
});

test("a small answer that unpacks to a large one meets the limit", async () => {
  const server = await serve((_request, response) =>
    response.setHeader("content-encoding", "gzip").end(gzipSync(Buffer.alloc(5e6))),
  );
  expect((await runWith("get(url)", [server], { limits: { httpBytes: 1e6 } })).error.code).toBe("output_limit");
});

test("a redirect does not carry the value to another host", async () => {
  const other = await serve();
  const own = await serve(({ url }, response) => response.writeHead(302, { location: other.origin + url }).end());
  await runWith('get(f"{url}/?k={key}", {"X-Key": key})', [own, other]);
  expect(other.seen).toMatchObject([{ url: `/?k=${PLACEHOLDER}`, headers: { "x-key": PLACEHOLDER } }]);
});

test("nor does a cut body, a broken answer, a stray escape, another host or a function", async () => {
  const own = await serve(({ url, socket }, response) => {
    if (url === "/cut") socket.end(`HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n${VALUE.slice(0, -2)}`);
    else if (url === "/broken") socket.end(`${VALUE}\r\n\r\n`);
    else response.end(new URL(url, "http://a").searchParams.get("k"));
  });
  const other = await serve((_request, response) => response.end(VALUE));
  const f = ({ fail }) => (fail ? Promise.reject(new Error(VALUE)) : VALUE);
  const source = `from skillcell import host
print(get(url + "/cut"), get(url + "/broken"), get(f"{url}/?k=%{key}"), get(sys.argv[2]), host.f(), sep="\\n")
host.f(fail=True)`;
  const { stdout, error } = await runWith(source, [own, other], { functions: { f } });
  expect(stdout).toMatch(RegExp(`^IncompleteRead.*\nOSError.*\n%(?:${PLACEHOLDER}\n){3}$`));
  expect(error.exception.message).toBe(PLACEHOLDER);
});

test("a variable that is not set stops a live run, and not a replay", async () => {
  const { origin } = await serve();
  const entry = { network: [origin], secrets: { KEY: { fromEnv: "TEST_KEY", hosts: [origin] } } };
  const { run } = await granting(entry, `${PRELUDE}print(get(url, {"X-Key": key}))`);
  vi.stubEnv("TEST_KEY", VALUE);
  const { replay } = await run({ argv: [origin] });
  vi.stubEnv("TEST_KEY", "");
  expect((await run({ argv: [origin] })).error).toMatchObject({
    code: "not_allowed",
    message: expect.stringContaining("TEST_KEY"),
  });
  expect((await run({ argv: [origin], ...replay })).stdout).toBe("hello\n");
});

test("the length of an answer that held the value is not passed on", async () => {
  const server = await serve((_request, response) =>
    response.setHeader("content-encoding", "gzip").end(gzipSync(VALUE)),
  );
  const { replay } = await runWith("get(url)", [server]);
  expect(replay.journal.at(-1).answer.headers).toContainEqual(["Content-Length", `${PLACEHOLDER.length}`]);
});

test("the host's event loop turns while an answer is searched, and an abort ends the search", async () => {
  const body = Buffer.alloc(2e6, "&#");
  const transport = { send: async () => ({ status: 200, headers: [], body }) };
  const [target] = parseRule("api.test");
  const secrets = [{ placeholder: PLACEHOLDER, value: VALUE, hosts: [target] }];
  const bounds = { maxBytes: 1e7, signal: AbortSignal.timeout(0), count() {} };
  const sending = sendWithSecrets(transport, { target, path: "/", headers: [] }, secrets, bounds);
  await expect(sending).rejects.toMatchObject({ name: "TimeoutError" });
});

test("a body that ends inside the value is kept back, however it was cut and spelt", async () => {
  const spellings = [VALUE, encodeURIComponent(VALUE), btoa(`key: ${VALUE}`), Buffer.from(VALUE).toString("hex")];
  const server = await serve(({ url, socket }) => {
    const [, how, index] = url.split("/");
    const body = `key: ${spellings[index]}`;
    const framed = {
      length: `Content-Length: ${body.length - 4}\r\n\r\n${body}`,
      exact: `Content-Length: ${body.length - 4}\r\n\r\n${body.slice(0, -4)}`,
      closed: `\r\n${body.slice(0, -4)}`,
    };
    socket.end(`HTTP/1.1 200 OK\r\nConnection: close\r\n${framed[how]}`);
  });
  const source =
    'for how in "length", "exact", "closed":\n    for index in range(4): print(get(f"{url}/{how}/{index}"))';
  const { stdout } = await runWith(source, [server]);
  expect(stdout.trim().split("\n")).toEqual(Array(12).fill(expect.stringContaining("part of a secret")));
});

test("whether a body is kept back tells nothing of a guess at the rest of the value", async () => {
  const server = await serve(({ body }, response) => response.end(body));
  const guesses = [VALUE.slice(0, 9), `${VALUE.slice(0, 8)}x`, `${VALUE.slice(0, 8)} is its start`, "sk"];
  const { stdout } = await runWith(`for guess in ${JSON.stringify(guesses)}: print(get(url, data=guess.encode()))`, [
    server,
  ]);
  const [right, wrong, ...others] = stdout.trim().split("\n");
  expect([right, ...others]).toEqual([wrong, ...guesses.slice(2)]);
});

test("only the first few Basic logins of a request get the value", async () => {
  const server = await serve();
  await runWith('get(url, {f"H{n}": "Basic " + base64.b64encode(key.encode()).decode() for n in range(9)})', [server]);
  expect(Object.values(server.seen[0].headers).filter((value) => value === `Basic ${btoa(VALUE)}`)).toHaveLength(4);
});

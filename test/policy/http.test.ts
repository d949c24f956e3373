import { once } from "node:events";
import { expect, test } from "vitest";
import { fakeNetwork, GET, GET_EACH, granting, serve } from "./support.ts";

const names = { "api.test": ["93.184.216.34"], "inner.test": ["10.0.0.5"], "proxy.test": ["10.0.0.9"] };

test("a granted host answers, and a refusal shows an entry that works", async () => {
  const [open, shut] = [await serve(), await serve()];
  const argv = [open.origin, shut.origin];
  const { run, events } = await granting({ network: [open.origin] }, GET_EACH);
  const result = await run({ argv });
  expect(result.stdout).toMatch(/^hello\nURLError: .*does not grant/);
  expect(result).toMatchObject({
    error: { code: "needs_process" },
    refused: [{ kind: "network", target: shut.origin }],
  });
  expect(shut.seen).toEqual([]);
  expect(events[0]).toMatchObject({ used: [{ kind: "network", target: open.origin }], refused: result.refused });

  const offered = JSON.parse(`{${/"demo": \{.*?\}/.exec(result.error.message)[0]}}`).demo;
  const again = await granting({ network: [open.origin, ...offered.network] }, GET_EACH);
  expect(await again.run({ argv })).toMatchObject({ ok: true, stdout: "hello\nhello\n" });
});

test("with no grant there is no network, and no name is looked up", async () => {
  const network = fakeNetwork((await serve()).port, names);
  const { run } = await granting({}, GET_EACH, { network });
  const result = await run({ argv: ["https://api.test/", "http://api.test:8080/"] });
  expect(result.refused.map(({ target }) => target)).toEqual(["api.test", "http://api.test:8080"]);
  expect(result.replay.journal).toBeUndefined();
  expect([network.resolved, network.dialled]).toEqual([[], []]);
});

test("code never gets a skill's grants, and has its own", async () => {
  const { origin, seen } = await serve();
  const request = { script: undefined, code: GET_EACH, argv: [origin] };
  const without = await granting({ network: [origin], env: { A: "1" } }, "");
  expect((await without.run(request)).denied).toEqual(["network"]);
  expect(seen).toEqual([]);
  const own = await granting({}, "", { policy: { code: { network: [origin] } } });
  expect((await own.run(request)).stdout).toBe("hello\n");
});

test("each redirect is checked, by name and by address", async () => {
  const { port, seen } = await serve(({ url }, response) => response.writeHead(302, { location: url.slice(2) }).end());
  const network = fakeNetwork(port, names);
  const { run } = await granting({ network: ["*"] }, GET_EACH, { network });
  const places = ["http://inner.test/", "http://0x7f000001/", "http://[::ffff:10.0.0.5]/", "http://api.test:22/"];
  const { refused } = await run({ argv: places.map((place) => `http://api.test/?${place}`) });
  const targets = ["http://10.0.0.5", "http://127.0.0.1", "http://[::ffff:a00:5]", "http://api.test:22"];
  expect(refused.map(({ target }) => target)).toEqual(targets);
  expect(seen).toHaveLength(4);
  expect(new Set(network.dialled)).toEqual(new Set(["93.184.216.34 80"]));
});

test("a name that turns private between two requests is refused at the second", async () => {
  const answers = [["93.184.216.34"], ["127.0.0.1"]];
  const network = { ...fakeNetwork((await serve()).port), resolve: async () => answers.shift() };
  const { run } = await granting({ network: ["http://api.test"] }, GET_EACH, { network });
  expect((await run({ argv: ["http://api.test/", "http://api.test/"] })).stdout).toMatch(/^hello\nURLError/);
  expect(network.dialled).toEqual(["93.184.216.34 80"]);
});

test("a Host header that disagrees is refused", async () => {
  const { origin, port, seen } = await serve();
  const { run } = await granting(
    { network: [origin] },
    `${GET}for host in sys.argv[2:]: print(get(sys.argv[1], {"Host": host}))`,
  );
  const result = await run({ argv: [origin, "other.test", `a@127.0.0.1:${port}`, "127.0.0.1:1", `127.0.0.1:${port}`] });
  expect(result.stdout).toMatch(/^(?:PermissionError.*another Host header\n){3}hello\n$/);
  expect(result.error.message).not.toContain('"network"');
  expect(seen).toHaveLength(1);
});

test("a script's own look-up gives the checked addresses, and only for a granted name", async () => {
  const { port, seen } = await serve();
  const network = fakeNetwork(port, names);
  const source = `import socket
address = socket.gethostbyname("api.test")
with socket.create_connection((address, 80)) as line:
    line.sendall(b"GET / HTTP/1.0\\r\\nHost: api.test\\r\\n\\r\\n")
    print(address, line.recv(15))
socket.getaddrinfo("inner.test", None)`;
  const result = await (await granting({ network: ["http://api.test"] }, source, { network })).run();
  expect(result).toMatchObject({ stdout: "93.184.216.34 b'HTTP/1.1 200 OK'\n", refused: [{ target: "inner.test" }] });
  expect(network.resolved).not.toContain("inner.test");
  expect(seen).toHaveLength(1);
});

test("plain HTTP goes to a proxy with its whole URL, and the proxy's password stays on the host", async () => {
  const { port, seen } = await serve();
  const network = fakeNetwork(port, names, { http_proxy: "http://me:hunter2@proxy.test:3128" });
  const { run } = await granting({ network: ["http://api.test"] }, GET_EACH, { network });
  const result = await run({ argv: ["http://api.test/a?b"] });
  expect(seen).toMatchObject([
    { url: "http://api.test/a?b", headers: { "proxy-authorization": `Basic ${btoa("me:hunter2")}` } },
  ]);
  expect(network.dialled).toEqual(["10.0.0.9 3128"]);
  expect(result.stdout).toBe("hello\n");
});

test.for([
  ["another protocol", 'line.sendall(b"\\x00\\x01")'],
  ["a server that speaks first", "line.recv(1)"],
  ["a tunnel", 'line.sendall(b"CONNECT other.test:443 HTTP/1.1\\r\\n\\r\\n")'],
  ["a URL for another host", 'line.sendall(b"GET http://other.test/ HTTP/1.1\\r\\n\\r\\n")'],
])("%s is refused on a granted port", async ([, step]) => {
  const { origin, port, seen } = await serve();
  const source = `import socket\nline = socket.create_connection(("127.0.0.1", ${port}))\n${step}`;
  const result = await (await granting({ network: [origin] }, source)).run();
  expect(result).toMatchObject({ error: { code: "needs_process" }, refused: [{ target: `tcp://127.0.0.1:${port}` }] });
  expect(seen).toEqual([]);
});

test("malformed questions send nothing, and a script cannot keep a refusal out of the log", async () => {
  const { origin, port, seen } = await serve();
  const source = `import json
from _skillcell import host
good = dict(op="request", scheme="http", host="127.0.0.1", port=${port}, method="GET", path="/", headers=[])
changes = [dict(path="/ HTTP/1.1\\r\\nA: b"), dict(path="@other.test/"), dict(method="GET /"), dict(method="connect"),
    dict(headers=[["A", "b\\r\\nC: d"]]), dict(headers=[["A:", ""]]), dict(host="other.test/@127.0.0.1"), dict(port=1.5),
    dict(scheme="file"), dict(timeoutMs=-1), dict(op="__proto__"), dict(scheme="https"), dict(port=1)]
for payload in [b"", b"\\xff\\n", b"null\\n", *(json.dumps(good | one).encode() + b"\\n" for one in changes)]:
    assert json.loads(host.ask("http", payload)).keys() <= {"error", "refused"}`;
  const { run, events } = await granting({ network: [origin] }, source);
  expect((await run()).exitCode).toBe(0);
  expect(seen).toEqual([]);
  expect(events[0].refused.map(({ target }) => target)).toEqual([`127.0.0.1:${port}`, "http://127.0.0.1:1"]);
});

test.for([
  ["httpRequests", 2, "for _ in range(3): get(sys.argv[1])", 2],
  ["httpBytes", 5000, 'get(sys.argv[1], data=b"x" * 6000)', 0],
  ["httpBytes", 500_000, 'get(sys.argv[1] + "/endless")', 1],
])("%s is bounded", async ([limit, value, step, sent]) => {
  const { origin, seen } = await serve(({ url }, response) => {
    const more = (error) => error || response.write("x".repeat(50_000), more);
    url === "/endless" ? more() : response.end();
  });
  const { run } = await granting({ network: [origin] }, GET + step, { limits: { [limit]: value } });
  const { error } = await run({ argv: [origin] });
  expect(error).toMatchObject({ code: "output_limit", limit, message: expect.stringContaining(`limits.${limit}`) });
  expect(seen).toHaveLength(sent);
});

test.for(["timeout", "aborted"])("a run that is %s ends its request", async (code) => {
  const stop = new AbortController();
  let closed: Promise<unknown>;
  const { origin } = await serve(({ socket }) => {
    closed = once(socket, "close");
    if (code === "aborted") stop.abort();
  });
  const { run } = await granting({ network: [origin] }, GET_EACH);
  await run();
  const result = await run({ argv: [origin], signal: stop.signal, timeoutMs: code === "timeout" ? 2000 : 20_000 });
  expect(result.error.code).toBe(code);
  expect(await closed).toBeDefined();
});

test("a server sees the pause when a script sleeps between requests", async () => {
  const times = [];
  const { origin } = await serve((_request, response) => response.end(`${times.push(performance.now())}`));
  const source = `${GET}import time\ntime.sleep(3600)\nget(sys.argv[1])\ntime.sleep(0.3)\nget(sys.argv[1])`;
  expect((await (await granting({ network: [origin] }, source)).run({ argv: [origin] })).ok).toBe(true);
  expect(times[1] - times[0]).toBeGreaterThan(290);
});

test("a run that restarts sends nothing twice", async () => {
  const { origin, seen } = await serve();
  const source = `${GET}get(sys.argv[1], data=b"1")\nsum(n * n for n in range(3_000_000))\nprint(input(), get(sys.argv[1], data=b"2"))`;
  const stdin = (async function* () {
    yield Buffer.from("late\n");
  })();
  const result = await (await granting({ network: [origin] }, source)).run({ argv: [origin], stdin });
  expect(result.stdout).toBe("late hello\n");
  expect(seen.map(({ body }) => `${body}`)).toEqual(["1", "2"]);
});

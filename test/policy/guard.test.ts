import { once } from "node:events";
import fc from "fast-check";
import { expect, test } from "vitest";
import { mayDial, NotGranted } from "../../src/policy/addresses.ts";
import { nodeTransport } from "../../src/policy/broker/node-transport.ts";
import { createGuard, systemNetwork } from "../../src/policy/guard.ts";
import { parseOrigin, parseRule } from "../../src/policy/hosts.ts";
import { proxyFor } from "../../src/policy/proxy.ts";
import { fakeNetwork, serve } from "./support.ts";

const PUBLIC = "93.184.216.34";
const names = {
  "api.test": [PUBLIC],
  "a.b.api.test": [PUBLIC],
  "inner.test": ["10.0.0.5"],
  "rebound.test": ["127.0.0.1"],
  "mapped.test": ["::ffff:127.0.0.1"],
  "mixed.test": ["10.0.0.5", PUBLIC],
  "proxy.test": ["10.0.0.9"],
};
const signal = new AbortController().signal;

/** What was dialled, or the rule that is missing. */
async function attempt(rules, origin, env = {}) {
  const network = fakeNetwork((await serve()).port, names, env);
  try {
    (await createGuard(rules.flatMap(parseRule), network).connect(parseOrigin(origin), AbortSignal.any([]))).destroy();
    return network.dialled.join();
  } catch (error) {
    expect(error).toBeInstanceOf(NotGranted);
    expect(network.dialled).toEqual([]);
    return `needs ${error.target}`;
  }
}

test.for([
  [["api.test"], "https://API.test.", `${PUBLIC} 443`],
  [["api.test"], "http://api.test", "needs http://api.test"],
  [["api.test"], "https://api.test:8443", "needs api.test:8443"],
  [["api.test"], "https://a.b.api.test", "needs a.b.api.test"],
  [["*.api.test"], "https://a.b.api.test", `${PUBLIC} 443`],
  [["*.api.test"], "https://api.test", "needs api.test"],
  [["*.api.test"], "https://myapi.test", "needs myapi.test"],
  [["*"], "http://api.test", `${PUBLIC} 80`],
  [["*"], "http://api.test:25", "needs http://api.test:25"],
  [["*"], "https://intranet", "needs intranet"],
  [["*"], "http://localhost", "needs http://localhost"],
  [["*"], "https://rebound.test", "needs 127.0.0.1"],
  [["*"], "https://mapped.test", "needs [::ffff:127.0.0.1]"],
  [["*"], "https://mixed.test", `${PUBLIC} 443`],
  [["inner.test"], "https://inner.test", "needs 10.0.0.5"],
  [["inner.test", "10.0.0.5"], "https://inner.test", "10.0.0.5 443"],
  [["inner.test", "10.0.0.5:444"], "https://inner.test", "needs 10.0.0.5"],
  [["http://localhost:81"], "http://localhost:81", "127.0.0.1,::1 81"],
  [["http://127.0.0.1:81"], "http://0x7f.1:81", "127.0.0.1 81"],
  [["http://127.0.0.1:81"], "http://127.0.0.2:81", "needs http://127.0.0.2:81"],
  ...["2130706433", "0177.0.0.1", "127.1", "１２７.0.0.1", "127.0.0.1."].map((host) => [
    ["*"],
    `http://${host}`,
    "needs http://127.0.0.1",
  ]),
  ...["0.0.0.0", "[::]", "[::1]", "[::7f00:1]", "[::ffff:7f00:1]", "[64:ff9b::a00:5]", "[2002:7f00:1::]", "[fd00::1]"]
    .concat("169.254.0.1", "100.64.0.1", "192.168.0.1", "224.0.0.1", "[fe80::1]")
    .map((host) => [["*"], `https://${host}`, `needs ${host}`]),
])("%j, asked for %s: %s", async ([rules, origin, outcome]) => {
  expect(await attempt(rules, origin)).toBe(outcome);
});

test("no address of a private range is dialled in any of its IPv6 forms", () => {
  const prefix = fc.constantFrom("10.1", "127.0", "172.20", "192.168", "169.254", "0.0");
  const form = fc.constantFrom("", "::ffff:", "64:ff9b::");
  const property = fc.property(form, prefix, fc.nat(255), fc.nat(255), (before, start, c, d) => {
    return !mayDial(parseRule("*"), `${before}${start}.${c}.${d}`, 443);
  });
  fc.assert(property, { seed: 1 });
});

test.for(["", "a.test/path", "user@a.test", "a.*.test", "*a.test", "ftp://a.test", "a.test:0", "a.test:99999", "a b"])(
  "%j is no rule",
  (text) => expect(parseRule(text)).toEqual([]),
);

test("a name with several addresses is reached on the one that listens", async () => {
  const socket = await systemNetwork.dial(["127.0.0.1", "::1"], (await serve()).port, signal);
  expect(socket.remoteAddress).toBe("127.0.0.1");
  socket.destroy();
});

test("behind a proxy the name is checked and not resolved, and loopback is dialled directly", async () => {
  const { server, port } = await serve();
  const asked = [];
  server.on("connect", ({ url, headers }, socket) => {
    asked.push([url, headers["proxy-authorization"]]);
    socket.end(url.startsWith("api") ? "HTTP/1.1 200 OK\r\n\r\nbanner" : "HTTP/1.1 403 No\r\n\r\n");
  });
  const env = { HTTPS_PROXY: "http://me:p%40ss@proxy.test:3128", http_proxy: "proxy.test:3128" };
  const network = fakeNetwork(port, names, env);
  const guard = createGuard(parseRule("*"), network);
  const socket = await guard.connect({ host: "api.test", port: 443 }, signal);
  expect(`${await once(socket, "data")}`).toBe("banner");
  expect(asked).toEqual([["api.test:443", `Basic ${btoa("me:p@ss")}`]]);
  expect(network.resolved).toEqual(["proxy.test"]);
  await expect(guard.connect({ host: "other.test", port: 443 }, signal)).rejects.toThrow("failed: 403");
  expect(await attempt(["*"], "http://api.test", env)).toBe("10.0.0.9 3128");
  expect(await attempt(["*"], "http://10.0.0.5", env)).toBe("needs http://10.0.0.5");
  expect(await attempt(["http://127.0.0.1:81"], "http://127.0.0.1:81", env)).toBe("127.0.0.1 81");
});

test.for([
  ["*", "https://api.test", false],
  ["x.test, .API.test", "https://a.api.test", false],
  ["api.test", "https://myapi.test", true],
  ["api.test:8443", "https://api.test", true],
  ["api.test:8443", "https://api.test:8443", false],
  ["10.0.0.0/8", "https://10.0.0.5", false],
  ["10.0.0.0/8", "https://[fd00::1]", true],
  ["", "https://api.test", true],
])("NO_PROXY=%s for %s: proxied is %s", ([NO_PROXY, origin, proxied]) => {
  expect(proxyFor(parseOrigin(origin), { ALL_PROXY: "http://proxy.test", NO_PROXY }) !== undefined).toBe(proxied);
});

test("connections that were given up leave no queue of look-ups on the host", async () => {
  const network = fakeNetwork((await serve()).port, names);
  const guard = createGuard(parseRule("api.test"), network);
  const target = { host: "api.test", port: 443 };
  const gone = new AbortController();
  const attempts = Array.from({ length: 50 }, () => guard.connect(target, gone.signal));
  await Promise.resolve();
  gone.abort();
  await Promise.allSettled(attempts);
  expect(network.resolved.length).toBeLessThan(2);
  (await guard.connect(target, signal)).destroy();
});

test("a run keeps only a few connections that it has not used", async () => {
  const { port } = await serve();
  const sockets = [];
  const dial = async (_addresses, _port, stop) =>
    sockets[sockets.push(await systemNetwork.dial(["127.0.0.1"], port, stop)) - 1];
  const end = new AbortController();
  const transport = nodeTransport(parseRule("http://*.api.test"), end.signal, {
    env: {},
    resolve: async () => [PUBLIC],
    dial,
  });
  for (let n = 0; n < 40; n++) await transport.connect(parseOrigin(`http://n${n}.api.test`));
  const open = sockets.filter(({ destroyed }) => !destroyed);
  end.abort();
  expect(open).toHaveLength(16);
});

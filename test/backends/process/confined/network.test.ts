/** Names go to an injected resolver, and every connection to a server of the test's own. */

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createProcessBackend } from "../../../../src/backends/process/backend.ts";
import type { NetworkItem } from "../../../../src/contract/events.ts";
import { defaultLimits, type Limits } from "../../../../src/contract/limits.ts";
import type { Network } from "../../../../src/policy/guard.ts";
import { rulesOf } from "../../../../src/policy/narrow.ts";
import { folder, jobFor, need, text } from "../support.ts";
import { confined, needConfinement } from "./support.ts";

needConfinement();

async function world(context: Parameters<typeof need>[0], tighter: Partial<Limits> = {}) {
  for (const program of ["curl", "git", "openssl"]) need(context, program);
  const dir = folder({ "repo/file": "tracked\n" });
  const prepare = `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=api.example.com -addext subjectAltName=DNS:api.example.com
cd repo; git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm one; git update-server-info`;
  execFileSync("sh", ["-ec", prepare], { cwd: dir, stdio: "pipe" });
  const answer: RequestListener = async (request, response) => {
    const path = (request.url ?? "").split("?")[0] as string;
    if (path === "/away") return void response.writeHead(302, { location: "https://other.example.com/" }).end();
    if (path === "/large") return void response.end("x".repeat(300_000));
    if (!path.startsWith("/repo/"))
      return void response.end(
        `${request.headers.host}${request.url} ${await new Response(request as never).text().catch(() => "")}\n`,
      );
    try {
      response.end(readFileSync(join(dir, "repo/.git", path.slice(6))));
    } catch {
      response.writeHead(404).end();
    }
  };
  const cert = readFileSync(join(dir, "cert"));
  const [plain, secure] = [
    createServer(answer),
    createSecureServer({ key: readFileSync(join(dir, "key")), cert }, answer),
  ];
  await Promise.all([plain, secure].map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
  const dialled: string[] = [];
  const network: Network = {
    env: {},
    resolve: async (name) => [name === "inner.example.com" ? "10.0.0.1" : "93.184.215.14"],
    async dial(addresses, port, signal) {
      dialled.push(`${addresses}:${port}`);
      const own = ((port === 443 ? secure : plain).address() as AddressInfo).port;
      const socket = connect({ host: "127.0.0.1", port: own, signal }).on("error", () => {});
      await once(socket, "connect");
      return socket;
    },
  };
  const backend = createProcessBackend({ concurrency: 1, limits: { ...defaultLimits, ...tighter }, network });
  onTestFinished(async () => {
    await backend.close();
    for (const server of [plain, secure]) server.close();
  });
  const run = async (hosts: NetworkItem[], source: string) => {
    const env = Object.fromEntries(
      ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"].map((name) => [name, "/work/cert"]),
    );
    const job = jobFor(source, { script: "a.sh", env, files: new Map([["cert", cert]]) });
    const outcome = await backend.confined(hosts.flatMap(rulesOf)).run(job);
    return { ...outcome, stdout: text(outcome.stdout), stderr: text(outcome.stderr) };
  };
  return { run, dialled };
}

test("curl, git and Python reach a granted host", async (context) => {
  const { run } = await world(context);
  const { stdout, stderr, refused } = await run(
    ["api.example.com", "http://api.example.com", "http://127.0.0.1:8080"],
    `curl -sS https://api.example.com/a
curl -sS -d body -H 'Host: other.example.com' 'http://api.example.com/b?c'
curl -sS http://127.0.0.1:8080/d
git clone -q https://api.example.com/repo && cat repo/file
python3 -c 'from urllib.request import urlopen; print(urlopen("https://api.example.com/e").read(), urlopen("http://api.example.com/f").read())'`,
  );
  expect(stdout, stderr).toBe(
    "api.example.com/a \napi.example.com/b?c body\n127.0.0.1:8080/d \ntracked\nb'api.example.com/e \\n' b'api.example.com/f \\n'\n",
  );
  expect(refused).toEqual([]);
});

test("another host, port, scheme or redirect, and a name with a private address, are refused and never dialled", async (context) => {
  const { run, dialled } = await world(context);
  const urls = ["api.example.com:8443", "inner.example.com", "api.example.com/away"].map((rest) => `https://${rest}`);
  const { stdout, refused } = await run(
    ["api.example.com", "inner.example.com"],
    `for url in ${urls.join(" ")} http://api.example.com; do curl -sfL $url && echo reached; done`,
  );
  expect([stdout, dialled]).toEqual(["", ["93.184.215.14:443"]]);
  const targets = ["api.example.com:8443", "10.0.0.1", "other.example.com", "http://api.example.com"];
  expect(refused).toEqual(targets.map((target) => ({ kind: "network", target })));
});

test("a tunnel to an http:// host carries only HTTP, for that host", async (context) => {
  const { run, dialled } = await world(context);
  const { stdout, stderr, refused, used } = await run(
    ["http://api.example.com"],
    `curl -sSp -d body http://api.example.com/a http://api.example.com//other.example.com/b
curl -sSp -H 'Host: other.example.com' http://api.example.com/c
curl -sSp --request-target http://other.example.com/d http://api.example.com
curl -sp http://third.example.com || echo refused
curl -sk https://api.example.com:80 || echo no TLS
python3 - <<'END'
import http.client, socket
client = http.client.HTTPConnection("127.0.0.1", 3128)
client.set_tunnel("api.example.com", 80)
client.request("GET", "/e", headers={"Host": "other.example.com"})
print(client.getresponse().read())
tunnel, get = b"CONNECT api.example.com:80 HTTP/1.1\\r\\n\\r\\n", b"GET /f HTTP/1.1\\r\\nHost: other.example.com\\r\\n\\r\\n"
for early in (get, tunnel, b"SSH-2.0\\r\\n"):
    with socket.create_connection(("127.0.0.1", 3128)) as raw:
        raw.sendall(tunnel + early)
        print(raw.makefile().read().strip().splitlines()[-1])
END`,
  );
  expect(stdout.split("\n"), stderr).toEqual([
    "api.example.com/a body",
    "api.example.com//other.example.com/b body",
    "api.example.com/c ",
    "Not granted by the policy",
    "refused",
    "no TLS",
    "b'api.example.com/e \\n'",
    "api.example.com/f",
    "HTTP/1.1 400 Bad Request",
    "HTTP/1.1 200 Connection established",
    "",
  ]);
  const targets = ["http://other.example.com", "http://third.example.com", "api.example.com:80"];
  expect([refused.map(({ target }) => target), dialled.length]).toEqual([targets, 5]);
  expect(used?.at(-1)).toEqual({ kind: "network", target: "http://api.example.com" });
});

test("Node's fetch and http reach an http:// host", async (context) => {
  context.skip(Number.parseInt(process.versions.node, 10) < 24, "Node reads the proxy's variables from version 24");
  const { run } = await world(context);
  const script = `for (const body of ["1", "2"]) process.stdout.write(await (await fetch("http://api.example.com/a", { method: "POST", body })).text());
http.get("http://api.example.com/b", (got) => got.pipe(process.stdout))`;
  const { stdout, stderr } = await run(["http://api.example.com"], `node -e '(async () => { ${script} })()'`);
  expect(stdout, stderr).toBe("api.example.com/a 1\napi.example.com/a 2\napi.example.com/b \n");
});

/** A request to the proxy, one in a tunnel that the proxy reads, and one in a tunnel that it does not. */
const ways = ["http://api.example.com", "-p http://api.example.com", "https://api.example.com"];
const hosts = ["api.example.com", "http://api.example.com"];

test("each request and tunnel counts once, a refused one not at all, and one too many is not sent", async (context) => {
  const { run, dialled } = await world(context, { httpRequests: 3 });
  const three = `curl -sf https://other.example.com\n${ways.map((way) => `curl -sS ${way}/a\n`).join("")}`;
  expect((await run(hosts, three)).ending).toEqual({ kind: "exit", code: 0 });
  const { ending, stdout } = await run(hosts, `${three}curl -s ${ways[0]}; echo went on`);
  expect([ending, dialled.length]).toEqual([{ kind: "limit", limit: "httpRequests" }, 6]);
  expect(stdout).toBe("api.example.com/a \n".repeat(3));
});

test("bytes count in both directions, by every way", async (context) => {
  const { run } = await world(context, { httpBytes: 400_000 });
  const passed = { ending: { kind: "limit", limit: "httpBytes" }, stdout: "300000\n" };
  for (const way of ways) {
    for (const more of [`curl -s ${way}/large`, `curl -s --data-binary @got ${way}/a`]) {
      expect(await run(hosts, `curl -sS ${way}/large > got; wc -c < got; ${more} | wc -c`), more).toMatchObject(passed);
    }
  }
});

test("a request that promises a trailer does not end the host", async (context) => {
  const { run } = await world(context);
  const { stdout } = await run(["http://api.example.com"], "curl -sS -m 10 -H 'Trailer: X' http://api.example.com/a");
  expect(stdout).toBe("api.example.com/a \n");
});

test("a script's own server works, and is no refusal", async () => {
  const source = `import socket
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(("localhost", server.getsockname()[1])).send(b"own")
print(server.accept()[0].recv(3), socket.gethostbyname(socket.gethostname()))`;
  expect(await confined(source)).toMatchObject({ stdout: "b'own' 127.0.0.1\n", refused: [] });
});

test("a swallowed attempt to get out is reported", async () => {
  // With no resolver in the cell, a look-up is a datagram to its own loopback that nobody hears. This is one too.
  const source = `import socket
with socket.socket(type=socket.SOCK_DGRAM) as own:
    own.bind(("127.0.0.1", 0)); address = own.getsockname()
print(socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", address) == 1)`;
  expect(await confined(source)).toMatchObject({ stdout: "True\n", refused: [{ kind: "network", target: "" }] });
});

test("a narrowed host is left out of the tunnel, and the other requests are on record", async (context) => {
  const { run } = await world(context);
  const { requests, refused } = await run(
    ["*.example.com", "http://api.example.com", { host: "http://narrow.example.com", methods: ["GET"] }],
    "curl -s https://api.example.com/; curl -s -X DELETE http://api.example.com/; curl -s http://narrow.example.com/",
  );
  expect(requests).toEqual([
    { method: "CONNECT", host: "api.example.com", grant: "*.example.com", count: 1 },
    { method: "DELETE", host: "http://api.example.com", grant: "http://api.example.com", count: 1 },
  ]);
  expect(refused).toEqual([{ kind: "network", target: "http://narrow.example.com" }]);
});

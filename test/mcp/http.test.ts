import { once } from "node:events";
import { request } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createGuard } from "../../src/mcp/access.ts";
import { cli, scratchFolder, windows } from "../support.ts";
import { cancelOnceRunning, connectHttp, pythonCall, REVISIONS, startHttp, writeLab } from "./support.ts";

const root = scratchFolder();
writeLab(root);
const flags = ["--skill-dir", root, "--workers", "2"];
const TOKEN = "a-token-for-these-tests";
const PING = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" });

/** `fetch` would not let a test set Host. */
async function post(url: URL, headers: object = {}, body = PING) {
  const usual = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const sent = request(url, { method: "POST", agent: false, headers: { ...usual, ...headers } });
  sent.write(body);
  const [response] = await once(sent.end(), "response");
  return response.resume().statusCode;
}

function useHttp(more: string[], env = {}) {
  const server = {};
  beforeAll(async () => void Object.assign(server, await startHttp([...flags, ...more], env)));
  afterAll(() => server.stop());
  return server;
}

/** Starts a run that lasts for `timeout` seconds. `started` resolves when it has reported progress. */
function spin(client, timeout: number) {
  let result: Promise<unknown>;
  const started = new Promise((onprogress) => {
    result = client.callTool(pythonCall("while True: pass", { timeout }), { onprogress });
  });
  return { started, result };
}

describe("by default", () => {
  const server = useHttp(["--limit", "inputBytes=1000"]);

  test("it listens on loopback, and has a health endpoint", async () => {
    expect(server.url.hostname).toBe("127.0.0.1");
    expect(await (await fetch(new URL("/health", server.url))).json()).toEqual({ status: "ok" });
    expect(await post(new URL("/other", server.url))).toBe(404);
  });

  test("keeps an idle connection for longer than a proxy does", async () => {
    expect((await fetch(new URL("/health", server.url))).headers.get("keep-alive")).toBe("timeout=75");
  });

  test.each([
    [{}, 200],
    [{ host: "localhost:1", origin: "http://localhost:5173" }, 200],
    [{ "mcp-session-id": "from-another-replica" }, 200],
    [{ host: "example.com" }, 403],
    [{ origin: "https://example.com" }, 403],
    [{ origin: "null" }, 403],
    [{ "content-type": "text/plain" }, 415],
  ])("the headers %j get %i", async (headers, status) => {
    expect(await post(server.url, headers)).toBe(status);
  });

  test("a body that is too large or not JSON is refused", async () => {
    expect(await post(server.url, { "content-length": 10 ** 9 }, "")).toBe(413);
    expect(await post(server.url, {}, " ".repeat(70_000))).toBe(413);
    for (const body of ["{", "null", ""]) expect(await post(server.url, {}, body)).toBe(400);
  });

  test("a cancellation spares another client's call that has the same id", async () => {
    const [one, other] = await Promise.all([1, 2].map(() => connectHttp(server.url, REVISIONS[0])));
    const cancelled = one.callTool(pythonCall("while True: pass"), cancelOnceRunning());
    const spared = other.callTool(pythonCall("while True: pass", { timeout: 2 }));
    await expect(cancelled).rejects.toThrow();
    expect((await spared).structuredContent.error.code).toBe("timeout");
    await Promise.all([one.close(), other.close()]);
  });

  test("a port in use is named", () => {
    const { code, stderr } = cli(["mcp", ...flags, "--port", server.url.port]);
    expect([code, stderr]).toEqual([1, expect.stringContaining("is in use")]);
  });
});

describe("with a token", () => {
  const server = useHttp(["--allow-host", "skills.example.com"], { SKILLCELL_TOKEN: TOKEN });
  const authorization = `Bearer ${TOKEN}`;

  test.each([
    [{}, 401],
    [{ authorization: `${authorization}x` }, 401],
    [{ authorization: TOKEN }, 401],
    [{ authorization, host: "skills.example.com", origin: "https://skills.example.com" }, 200],
    [{ authorization, host: "example.com" }, 403],
  ])("the headers %j get %i", async (headers, status) => {
    expect(await post(server.url, headers)).toBe(status);
  });

  test.each(REVISIONS)("a client of %s that shows it is served", async (revision) => {
    const client = await connectHttp(server.url, revision, { authorization });
    expect((await client.callTool(pythonCall("print(1)"))).content[0].text).toBe("1");
    await client.close();
  });

  test("the health endpoint needs none", async () => {
    expect((await fetch(new URL("/health", server.url))).status).toBe(200);
  });
});

test.each([
  [{ host: "0.0.0.0" }, "Set SKILLCELL_TOKEN"],
  [{ host: "::" }, "Set SKILLCELL_TOKEN"],
  [{ host: "127.example.com" }, "Set SKILLCELL_TOKEN"],
  [{ host: "127.0.0.1", allowHost: ["example.com"] }, "Set SKILLCELL_TOKEN"],
  [{ host: "127.0.0.1", token: "" }, "at least 16"],
  [{ host: "" }, "not a host name"],
  [{ host: "::1", allowHost: ["https://example.com"], token: TOKEN }, "Leave out the scheme"],
])("the options %j are refused before anything listens", (options, cause) => {
  expect(() => createGuard(options)).toThrow(cause);
});

test.skipIf(windows)("SIGTERM lets calls finish, refuses new ones, and does not wait for a subscription", async () => {
  const { url, child, exited } = await startHttp(flags);
  const clients = await Promise.all(REVISIONS.map((revision) => connectHttp(url, revision)));
  await clients[1].listen({ toolsListChanged: true });
  const runs = clients.map((client) => spin(client, 4));
  await Promise.all(runs.map(({ started }) => started));
  child.kill();
  await expect.poll(async () => (await fetch(new URL("/health", url))).status).toBe(503);
  expect(await post(url)).toBe(503);
  for (const { result } of runs) expect((await result).structuredContent.error.code).toBe("timeout");
  expect(await exited).toEqual([0, null]);
  await Promise.all(clients.map((client) => client.close()));
});

test.skipIf(windows).each(REVISIONS)("a second signal aborts a call of %s", async (revision) => {
  const { url, child, exited } = await startHttp(flags);
  const client = await connectHttp(url, revision);
  const { started, result } = spin(client, 120);
  const outcome = result.catch(() => "no answer");
  await started;
  child.kill("SIGTERM");
  child.kill("SIGINT");
  expect(await exited).toEqual([0, null]);
  await client.close();
  expect(await outcome).toBe("no answer");
});

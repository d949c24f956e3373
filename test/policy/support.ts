import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { systemNetwork } from "../../src/policy/guard.ts";
import { startRunner } from "../../src/run/create.ts";
import { writeSkill } from "../support.ts";

/** A loopback server for one test. `seen` has each request that it got. */
export async function serve(answer = (_request, response) => response.end("hello"), create = createServer) {
  const seen = [];
  const server = create(async (request, response) => {
    const body = Buffer.concat(await request.toArray().catch(() => []));
    seen.push({ method: request.method, url: request.url, headers: request.headers, body });
    answer(Object.assign(request, { body }), response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return { server, seen, port, origin: `http://127.0.0.1:${port}` };
}

/** Nobody gets past it until `count` wait there, so only calls that overlap do. */
export function barrier(count: number) {
  const waiting = [];
  return () =>
    new Promise((resolve) => {
      if (waiting.push(resolve) === count) for (const release of waiting.splice(0)) release();
    });
}

/** Names come from a table, and whatever is dialled, the connection goes to `port` on loopback. */
export function fakeNetwork(port, names = {}, env = {}) {
  const [dialled, resolved] = [[], []];
  return {
    dialled,
    resolved,
    env,
    async resolve(name) {
      resolved.push(name);
      if (names[name]) return names[name];
      throw Object.assign(new Error(`getaddrinfo ENOTFOUND ${name}`), { code: "ENOTFOUND" });
    },
    dial(addresses, wanted, signal) {
      dialled.push(`${addresses} ${wanted}`);
      return systemNetwork.dial(["127.0.0.1"], port, signal);
    },
  };
}

/** A runner for one test, with a skill "demo" whose `main.py` is `source`, and this entry for it. */
export async function granting(entry, source, { policy = {}, network, files = {}, ...options } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "skillcell-test-")));
  const dir = writeSkill(root, "demo", { "scripts/main.py": source, ...files });
  const events = [];
  const all = { skillDirs: [root], workers: 1, onRun: (event) => events.push(event), ...options };
  // Without a table of names, no test can reach anything but an address of its own on loopback.
  const runner = await startRunner(
    { ...all, policy: { version: 1, skills: { demo: entry }, ...policy } },
    { network: network ?? { ...systemNetwork, env: {}, resolve: fakeNetwork().resolve, dial: dialLoopback } },
  );
  onTestFinished(() => runner.close().then(() => rmSync(root, { recursive: true })));
  return {
    root,
    dir,
    runner,
    events,
    run: (request = {}) => runner.run({ skill: "demo", script: "main.py", ...request }),
  };
}

const dialLoopback = (_addresses, port, signal) => systemNetwork.dial(["127.0.0.1"], port, signal);

/** `get(url, headers)` gives the answer's text, or the name and words of the error. */
export const GET = `import os, sys, urllib.request
def get(url, headers={}, data=None, timeout=None):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, data, headers), timeout=timeout) as answer:
            return answer.read().decode()
    except Exception as error:
        return f"{type(error).__name__}: {error}"
`;
export const GET_EACH = `${GET}for url in sys.argv[1:]: print(get(url))`;

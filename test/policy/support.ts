import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { systemNetwork } from "../../src/policy/guard.ts";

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

/** A confined run's only way out: an HTTP proxy in the host's process, which listens on the run's own loopback. */

import { setMaxListeners } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { Server } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { NotGranted } from "../../../policy/addresses.ts";
import { createGuard, type Guard, type Network } from "../../../policy/guard.ts";
import { authorityOf, type HostRule, parseOrigin, ruleFor } from "../../../policy/hosts.ts";

const MAX_CONNECTIONS = 128;
const MAX_REFUSED = 20;
/** No trailer is passed on. Node throws for a message that promises one and is not chunked, where nothing can catch it. */
const HOP_BY_HOP = /^(?:connection|keep-alive|proxy-.*|te|trailer|upgrade)$/;

export interface RunProxy {
  /** The items of `network` that the run lacked. */
  refused: Set<string>;
  reached: Set<string>;
  /** Ends every connection. */
  close(): void;
}

const endToEnd = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));

export function serveProxy(listener: Server, rules: readonly HostRule[], network?: Network): RunProxy {
  const guard = createGuard(rules, network);
  const refused = new Set<string>();
  const open = new Map<Duplex, AbortController>();

  const reached = new Set<string>();
  const connect: Guard["connect"] = async (target, signal) => {
    const socket = await guard.connect(target, signal);
    reached.add(ruleFor(target));
    return socket;
  };

  /** The script learns nothing of the host's network: not even the address that a refused name has. */
  function statusOf(error: unknown): [code: number, reason: string] {
    if (!(error instanceof NotGranted)) return [502, "Bad Gateway"];
    if (refused.size < MAX_REFUSED) refused.add(error.target);
    return [403, "Not granted by the policy"];
  }
  const signalOf = (client: Duplex): AbortSignal => open.get(client)?.signal ?? AbortSignal.abort();

  async function tunnel({ url }: IncomingMessage, client: Duplex, early: Buffer): Promise<void> {
    const origin = parseOrigin(`https://${url}`);
    if (!origin) return void client.end("HTTP/1.1 400 Bad Request\r\n\r\n");
    try {
      const remote = await connect({ host: origin.host, port: origin.port }, signalOf(client));
      client.write("HTTP/1.1 200 Connection established\r\n\r\n");
      remote.write(early);
      pipeline(client, remote, () => {});
      pipeline(remote, client, () => {});
    } catch (error) {
      client.end(`HTTP/1.1 ${statusOf(error).join(" ")}\r\n\r\n`);
    }
  }

  async function forward(asked: IncomingMessage, answer: ServerResponse): Promise<void> {
    const fail = (code: number, reason: string): void =>
      void (answer.headersSent ? answer.destroy() : answer.writeHead(code, reason).end(`${reason}\n`));
    const url = URL.parse(asked.url ?? "");
    const target = url?.protocol === "http:" ? parseOrigin(url.origin) : undefined;
    if (!url || !target) return fail(400, "Bad Request");
    // One request to a connection, so that a run cannot open more to the outside than it has to the proxy.
    if (served.has(asked.socket)) return void asked.socket.destroy();
    served.add(asked.socket);
    answer.shouldKeepAlive = false;
    try {
      const remote = await connect(target, signalOf(asked.socket));
      const next = guard.forwarder(target);
      const host = authorityOf(target);
      const sent = request({
        method: asked.method,
        path: `${next ? `http://${host}` : ""}${url.pathname}${url.search}`,
        headers: { ...endToEnd(asked.headers), ...next?.headers, host, connection: "close" },
        createConnection: () => remote,
      });
      sent.on("error", (error) => fail(...statusOf(error)));
      sent.on("response", (got) => {
        try {
          pipeline(got, answer.writeHead(got.statusCode ?? 502, endToEnd(got.headers)), () => {});
        } catch {
          // A status or header that Node reads, and will not write.
          answer.destroy();
        }
      });
      asked.pipe(sent);
    } catch (error) {
      fail(...statusOf(error));
    }
  }

  const served = new WeakSet<Duplex>();
  const server = createServer(forward).on("connect", tunnel);
  listener.maxConnections = MAX_CONNECTIONS;
  listener.on("error", () => {});
  listener.on("connection", (client) => {
    const gone = new AbortController();
    setMaxListeners(0, gone.signal);
    open.set(client, gone);
    client.setNoDelay().on("error", () => {});
    client.once("close", () => {
      open.delete(client);
      gone.abort();
    });
    server.emit("connection", client);
  });
  return {
    refused,
    reached,
    close() {
      listener.close();
      for (const client of open.keys()) client.destroy();
    },
  };
}

/** A confined run's only way out: an HTTP proxy in the host's process, which listens on the run's own loopback. */

import { setMaxListeners } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { Server } from "node:net";
import { type Duplex, pipeline, Transform } from "node:stream";
import type { Limits } from "../../../contract/limits.ts";
import { checkTarget, NotGranted } from "../../../policy/addresses.ts";
import { createGuard, type Network } from "../../../policy/guard.ts";
import { authorityOf, covers, type HostRule, parseOrigin, ruleFor } from "../../../policy/hosts.ts";
import type { NetworkRule } from "../../../policy/narrow.ts";
import { RequestLog } from "../../../policy/request-log.ts";

const MAX_CONNECTIONS = 128;
const MAX_REFUSED = 20;
const ESTABLISHED = "HTTP/1.1 200 Connection established\r\n\r\n";
const BAD_REQUEST = "HTTP/1.1 400 Bad Request\r\n\r\n";
const TLS_HANDSHAKE = 0x16;
/** No trailer is passed on. Node throws for a message that promises one and is not chunked, where nothing can catch it. */
const HOP_BY_HOP = /^(?:connection|keep-alive|proxy-.*|te|trailer|upgrade)$/;

export type ProxyLimit = "httpRequests" | "httpBytes";

export interface ProxyOptions {
  rules: readonly NetworkRule[];
  network: Network | undefined;
  limits: Pick<Limits, ProxyLimit>;
  /** Must end the run. Nothing past the limit is passed on, in either direction. */
  onPassed(limit: ProxyLimit): void;
}

export interface RunProxy {
  /** The items of `network` that the run lacked. */
  refused: Set<string>;
  reached: Set<string>;
  requests: RequestLog;
  /** Ends every connection, and any that comes later. The listener is for its owner to close. */
  close(): void;
}

const endToEnd = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));

const headBytes = ({ url = "", rawHeaders }: IncomingMessage): number => url.length + rawHeaders.join(": ").length;

export function serveProxy(listener: Server, { rules, network, limits, onPassed }: ProxyOptions): RunProxy {
  const guard = createGuard(rules, network);
  const refused = new Set<string>();
  const open = new Map<Duplex, AbortController>();
  /** The connections that asked for a tunnel to an `http://` host, with that host. */
  const entered = new WeakMap<Duplex, HostRule>();

  const spent = { httpRequests: 0, httpBytes: 0 };
  /** Whether it is still within the limit. If not, the caller leaves the script waiting for its end. */
  function spend(limit: ProxyLimit, amount: number): boolean {
    spent[limit] += amount;
    if (spent[limit] > limits[limit]) onPassed(limit);
    return spent[limit] <= limits[limit];
  }
  const meter = (): Transform =>
    new Transform({ transform: (chunk, _, done) => void (spend("httpBytes", chunk.length) && done(null, chunk)) });

  const reached = new Set<string>();
  const requests = new RequestLog();
  /** Gives nothing past a limit. As in the sandbox, a request that the policy does not name is not counted. */
  async function connect(target: HostRule, asked: IncomingMessage): Promise<Duplex | undefined> {
    checkTarget(rules, target);
    if (!spend("httpRequests", 1) || !spend("httpBytes", headBytes(asked))) return undefined;
    const socket = await guard.connect(target, open.get(asked.socket)?.signal ?? AbortSignal.abort());
    reached.add(ruleFor(target));
    requests.add(asked.method ?? "", ruleFor(target), rules.find((rule) => covers(rule, target)) as NetworkRule);
    return socket;
  }

  /** The script learns nothing of the host's network: not even the address that a refused name has. */
  function statusOf(error: unknown): [code: number, reason: string] {
    if (!(error instanceof NotGranted)) return [502, "Bad Gateway"];
    if (refused.size < MAX_REFUSED) refused.add(error.target);
    return [403, "Not granted by the policy"];
  }

  async function tunnel(asked: IncomingMessage, client: Duplex, early: Buffer): Promise<void> {
    const secure = parseOrigin(`https://${asked.url}`);
    if (!secure || entered.has(client) || served.has(client)) return void client.end(BAD_REQUEST);
    const plain = { ...secure, scheme: "http" } as const;
    const isGranted = (target: HostRule): boolean => rules.some((rule) => covers(rule, target));
    client.unshift(early);
    try {
      if (!isGranted(secure) && (isGranted(plain) || plain.port === 80)) {
        // Node's fetch asks for one even for plain HTTP. It ends here, and what comes through is a request like any other.
        checkTarget(rules, plain);
        entered.set(client, plain);
        client.write(ESTABLISHED);
        return void server.emit("connection", client);
      }
      const remote = await connect(secure, asked);
      if (!remote) return;
      client.write(ESTABLISHED);
      pipeline(client, meter(), remote, () => {});
      pipeline(remote, meter(), client, () => {});
    } catch (error) {
      client.end(`HTTP/1.1 ${statusOf(error).join(" ")}\r\n\r\n`);
    }
  }

  async function forward(asked: IncomingMessage, answer: ServerResponse): Promise<void> {
    const fail = (code: number, reason: string): void =>
      void (answer.headersSent ? answer.destroy() : answer.writeHead(code, reason).end(`${reason}\n`));
    const inside = asked.url?.startsWith("/") && entered.get(asked.socket);
    const url = URL.parse(`${inside ? `http://${authorityOf(inside)}` : ""}${asked.url}`);
    const target = url?.protocol === "http:" ? parseOrigin(url.origin) : undefined;
    if (!url || !target) return fail(400, "Bad Request");
    // One request to a connection, so that a run cannot open more to the outside than it has to the proxy.
    if (served.has(asked.socket)) return void asked.socket.destroy();
    served.add(asked.socket);
    answer.shouldKeepAlive = false;
    try {
      const remote = await connect(target, asked);
      if (!remote) return;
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
        if (!spend("httpBytes", headBytes(got))) return;
        try {
          pipeline(got, meter(), answer.writeHead(got.statusCode ?? 502, endToEnd(got.headers)), () => {});
        } catch {
          // A status or header that Node reads, and will not write.
          answer.destroy();
        }
      });
      asked.pipe(meter()).pipe(sent);
    } catch (error) {
      fail(...statusOf(error));
    }
  }

  const served = new WeakSet<Duplex>();
  const server = createServer(forward).on("connect", tunnel);
  server.on("clientError", ({ rawPacket }: Error & { rawPacket?: Buffer }, client) => {
    const inside = entered.get(client);
    if (inside && rawPacket?.[0] === TLS_HANDSHAKE) statusOf(new NotGranted({ ...inside, scheme: "https" }));
    client.destroy();
  });
  listener.maxConnections = MAX_CONNECTIONS;
  // A shell's listener serves one line after another.
  listener.removeAllListeners("error").removeAllListeners("connection");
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
    requests,
    close() {
      listener.removeAllListeners("connection").on("connection", (client) => client.destroy());
      for (const client of open.keys()) client.destroy();
    },
  };
}

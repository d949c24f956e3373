import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { type AccessOptions, answer, createGuard, hostnameOf, refuse } from "./access.ts";
import { createExchange } from "./exchange.ts";
import type { Service, Serving } from "./server.ts";

export interface HttpOptions extends AccessOptions {
  port: number;
}

/** Beyond the longest run, for its answer to get out. */
const DRAIN_SLACK_MS = 5000;

/** Stateless Streamable HTTP at `/mcp`. `stop` refuses new requests, and lets those under way finish. */
export async function serveOverHttp(service: Service, options: HttpOptions): Promise<Serving & { url: string }> {
  const admit = createGuard(options);
  // Claude Code and many proxies give up on a request that is silent for a minute. A stream has a comment every 15 s.
  const handler = createMcpHandler(service.createServer, {
    maxRequestBodySize: service.maxMessageBytes,
    responseMode: "sse",
  });
  const exchange = createExchange(handler, service.maxMessageBytes);
  const open = new Set<ServerResponse>();
  let draining = false;

  const server = createServer((request, response) => {
    const path = request.url?.split("?")[0];
    if (draining) response.setHeader("connection", "close");
    if (path === "/health") return answer(response, draining ? 503 : 200, { status: draining ? "draining" : "ok" });
    if (!admit(request, response)) return;
    if (path !== "/mcp") return refuse(response, 404, "The MCP endpoint is /mcp.");
    if (draining) return refuse(response, 503, "The server is shutting down.");
    // A subscription never ends by itself, so nothing waits for it.
    if (request.headers["mcp-method"] !== "subscriptions/listen") open.add(response);
    response.once("close", () => {
      if (open.delete(response) && draining && open.size === 0) void hangUp();
    });
    exchange(request, response).catch(() => response.destroy());
  });

  async function hangUp(): Promise<void> {
    await handler.close();
    // After the subscriptions' last words.
    setImmediate(() => server.close().closeAllConnections());
  }

  await once(server.listen(options.port, options.host), "listening").catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EADDRINUSE"
      ? new Error(`Port ${options.port} is in use. Choose another with --port.`)
      : error;
  });
  server.on("error", ({ message }) => service.warn(message));
  return {
    url: `http://${hostnameOf(options.host)}:${(server.address() as AddressInfo).port}/mcp`,
    stop() {
      if (draining || open.size === 0) void hangUp();
      else setTimeout(hangUp, service.maxRunMs + DRAIN_SLACK_MS).unref();
      draining = true;
    },
    stopped: new Promise((resolve) => server.once("close", resolve)),
  };
}

import { once } from "node:events";
import { lstatSync, mkdirSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { LocalRunner } from "../run/create.ts";
import { type AccessOptions, answer, createGuard, hostnameOf, refuse } from "./access.ts";
import { createMcpHandler } from "./handler.ts";
import { RefusedLogins } from "./refused-logins.ts";
import type { ServiceOptions, Serving } from "./service.ts";

export interface HttpOptions extends Omit<AccessOptions, "onRefused">, Omit<ServiceOptions, "warn"> {
  port: number;
  /** With `tokens`, each caller has the folder of its name in this one. */
  workspace?: string;
}

/** Beyond the longest run, for its answer to get out. */
const DRAIN_SLACK_MS = 5000;
/** Proxies keep an idle connection for a minute. If we closed it first, a request that they sent just then would fail. */
const KEEP_ALIVE_MS = 75_000;

/** Makes a caller's folder if it is not there. */
function folderOf(workspace: string, name: string): string {
  const folder = join(workspace, name);
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (!stats) mkdirSync(folder, { recursive: true });
  // A link could lead to another caller's files.
  else if (!stats.isDirectory()) throw new Error(`${folder} is a link or a file, where a folder must be.`);
  return folder;
}

/** The handler, behind tokens. `stop` refuses new requests, and lets those under way finish. */
export async function serveOverHttp(runner: LocalRunner, options: HttpOptions): Promise<Serving & { url: string }> {
  const { workspace, token, tokens, warn } = options;
  const refusedLogins = new RefusedLogins(options.onEvent);
  const admit = createGuard({ ...options, onRefused: (login) => refusedLogins.record(login) });
  const handler = createMcpHandler({ ...options, files: (token ?? tokens) !== undefined });
  handler.check({ name: tokens === undefined ? null : "any caller", runner, workspace });
  const open = new Set<ServerResponse>();
  let draining = false;

  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    const path = request.url?.split("?")[0];
    if (draining) response.setHeader("connection", "close");
    if (path === "/health") return answer(response, draining ? 503 : 200, { status: draining ? "draining" : "ok" });
    const name = admit(request, response)?.name;
    if (name === undefined) return;
    if (draining) return refuse(response, 503, "The server is shutting down.");
    let folder: string | undefined;
    try {
      folder = name === null || workspace === undefined ? workspace : folderOf(workspace, name);
    } catch (error) {
      warn(`cannot serve "${name}": ${(error as Error).message}`);
      return refuse(response, 500, "The server cannot use your folder of its workspace. Its owner has been told why.");
    }
    // A subscription never ends by itself, so nothing waits for it.
    if (request.headers["mcp-method"] !== "subscriptions/listen") open.add(response);
    response.once("close", () => {
      if (open.delete(response) && draining && open.size === 0) void hangUp();
    });
    void handler.node(request, response, { name, runner, workspace: folder });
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
  server.once("close", () => refusedLogins.flush());
  server.on("error", ({ message }) => warn(message));
  return {
    url: `http://${hostnameOf(options.host)}:${(server.address() as AddressInfo).port}/mcp`,
    stop() {
      if (draining || open.size === 0) void hangUp();
      else setTimeout(hangUp, runner.limits.maxTimeoutMs + DRAIN_SLACK_MS).unref();
      draining = true;
    },
    stopped: new Promise((resolve) => server.once("close", resolve)),
  };
}

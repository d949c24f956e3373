import type { IncomingMessage, ServerResponse } from "node:http";
import type { LocalRunner } from "../run/create.ts";
import { MAX_CALLER } from "../run/record.ts";
import { HttpError, refusal } from "./body.ts";
import type { Caller } from "./caller.ts";
import { createExchange } from "./exchange.ts";
import { serveWithFetch } from "./node.ts";
import { Service, type ServiceOptions, warnOnStderr } from "./service.ts";
import { transfer } from "./transfer.ts";

export interface McpHandlerOptions extends ServiceOptions {
  /** What stands before `/mcp` and `/files/` in a request's path, such as `/skills`. Default: nothing. */
  basePath?: string;
  /** Whether `/files/` is served. Default: true. */
  files?: boolean;
}

/** Whom a request is from, as the host's login found, and what they get. */
export interface McpCaller {
  /** It is logged, and keeps outputs and journals apart. `null` is for a server that has only one caller. */
  name: string | null;
  /** From `createRunner`. The caller is served its skills, under its policy and limits. */
  runner: LocalRunner;
  /** An existing folder that the caller's runs and `/files/` read from and save in. Default: none. */
  workspace?: string;
}

/** It checks no token, `Host` or `Origin`: that is for the host's login. */
export interface McpHandler {
  fetch(request: Request, caller: McpCaller): Promise<Response>;
  /** The same, for `node:http` and what is built on it. Nothing may have read the request's body. */
  node(request: IncomingMessage, response: ServerResponse, caller: McpCaller): Promise<void>;
  /** Throws if this caller could not be served. Its requests would get 500. */
  check(caller: McpCaller): void;
  /** Ends subscriptions, and answers later requests with 503. It closes no runner. */
  close(): Promise<void>;
}

/** The MCP server as a fetch handler: stateless Streamable HTTP at `/mcp`, and the caller's workspace at `/files/`. */
export function createMcpHandler(options: McpHandlerOptions = {}): McpHandler {
  const { basePath = "", files = true, warn = warnOnStderr } = options;
  if (!/^(\/[^/]+)*\/?$/.test(basePath)) throw new TypeError(`basePath must start with "/", but is "${basePath}".`);
  const base = basePath.replace(/\/$/, "");
  const [mcpPath, filesPath] = [`${base}/mcp`, `${base}/files/`];
  const services = new WeakMap<LocalRunner, Service>();
  const exchange = createExchange();
  let closed = false;

  function callerOf(given: McpCaller): Caller {
    const { name, runner, workspace } = given ?? {};
    // Otherwise everybody whom a login failed to name would be one caller.
    if (name !== null && (typeof name !== "string" || name === "" || name.length > MAX_CALLER)) {
      throw new TypeError(
        `A caller's name must have 1 to ${MAX_CALLER} characters, or be null if there is only one caller.`,
      );
    }
    if (!runner?.options) throw new TypeError("A caller's runner must be one that createRunner made.");
    const service = services.get(runner) ?? new Service(runner, options);
    services.set(runner, service);
    return service.caller(name ?? undefined, workspace);
  }

  async function fetch(request: Request, caller: McpCaller): Promise<Response> {
    if (closed) return refusal(503, "The server is shutting down.");
    const { pathname } = new URL(request.url);
    try {
      if (pathname === mcpPath) return await exchange.fetch(request, callerOf(caller));
      if (!pathname.startsWith(filesPath)) return refusal(404, `The MCP endpoint is ${mcpPath}.`);
      if (!files) return refusal(403, "This server transfers no files. That needs one whose callers show a token.");
      return await transfer(request, pathname.slice(filesPath.length), callerOf(caller));
    } catch (error) {
      if (error instanceof HttpError) return refusal(error.status, error.message);
      // The message may name the host's paths.
      warn((error as Error).message);
      return refusal(500, "The server could not serve this request. Its owner has been told why.");
    }
  }

  return {
    fetch,
    node: (request, response, caller) => serveWithFetch(request, response, (made) => fetch(made, caller)),
    check: (caller) => void callerOf(caller),
    close() {
      closed = true;
      return exchange.close();
    },
  };
}

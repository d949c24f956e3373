/** Who may talk to the HTTP server. */

import type { IncomingMessage, ServerResponse } from "node:http";
import { isIPv4, isIPv6 } from "node:net";
import { hostHeaderValidation, originValidation } from "@modelcontextprotocol/node";
import { localhostAllowedHostnames } from "@modelcontextprotocol/server";
import { errorBody } from "./body.ts";
import type { RefusedLogin } from "./events.ts";
import { digestOf, TokensFile } from "./tokens.ts";

export interface AccessOptions {
  /** The address to listen on. */
  host: string;
  /** Other names by which clients reach the server. */
  allowHost?: readonly string[];
  /** The token of a server that has one caller. */
  token?: string;
  /** In place of `token`: the file that names the callers. */
  tokens?: string;
  onRefused(login: RefusedLogin): void;
  warn(message: string): void;
}

/** Says whom a request is from, or answers it and returns nothing. The only caller of a server has no name. */
export type Guard = (request: IncomingMessage, response: ServerResponse) => { name: string | null } | undefined;

const MIN_TOKEN_LENGTH = 16;

export function answer(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

export function refuse(response: ServerResponse, status: number, message: string): void {
  answer(response, status, errorBody(message));
}

/** A name or address as it stands in a URL. */
export function hostnameOf(host: string): string {
  const url = URL.parse(`http://${isIPv6(host) ? `[${host}]` : host}`);
  if (url && url.href === `http://${url.hostname}/`) return url.hostname;
  throw new Error(`"${host}" is not a host name or address. Leave out the scheme and the port.`);
}

const isLoopback = (name: string): boolean =>
  localhostAllowedHostnames().includes(name) || (isIPv4(name) && name.startsWith("127."));

/** Throws for unsafe options. */
export function createGuard({ host, allowHost = [], token, tokens, onRefused, warn }: AccessOptions): Guard {
  const names = [...localhostAllowedHostnames(), ...[host, ...allowHost].map(hostnameOf)];
  const exposed = names.find((name) => !isLoopback(name));
  if (exposed && token === undefined && tokens === undefined) {
    throw new Error(
      `Other machines could reach ${exposed}, so clients must show a token. Set SKILLCELL_TOKEN, or give --tokens.`,
    );
  }
  if (token !== undefined && (token.length < MIN_TOKEN_LENGTH || /[^!-~]/.test(token))) {
    throw new Error(`SKILLCELL_TOKEN must be at least ${MIN_TOKEN_LENGTH} ASCII characters, without spaces.`);
  }
  const file = tokens === undefined ? undefined : new TokensFile(tokens);
  const expected = token === undefined ? undefined : digestOf(token);
  const checkOrigin = originValidation(names);
  let lastProblem: string | undefined;

  function identify(shown: string): { name: string | null } | { reason: RefusedLogin["reason"]; caller?: string } {
    const unknown = { reason: shown ? "unknown_token" : "no_token" } as const;
    if (!file) return !expected || digestOf(shown) === expected ? { name: null } : unknown;
    try {
      const found = file.find(shown);
      lastProblem = undefined;
      if (!found) return unknown;
      return found.withdrawn ? { reason: "withdrawn_token", caller: found.name } : { name: found.name };
    } catch (error) {
      const { message } = error as Error;
      if (message !== lastProblem) warn(`${message} Nobody is served until that is put right.`);
      lastProblem = message;
      return { reason: "tokens_file" };
    }
  }

  return (request, response) => {
    const record = (reason: RefusedLogin["reason"], caller?: string): undefined =>
      void onRefused({ event: "login_refused", reason, address: request.socket.remoteAddress, caller });
    // On a wildcard address, the server's name is whichever of the machine's addresses the client dialled.
    const dialled = request.socket.localAddress?.replace(/^::ffff:(?=.*\.)|%.*/g, "") ?? host;
    if (!hostHeaderValidation([...names, hostnameOf(dialled)])(request, response)) return record("host");
    if (!checkOrigin(request, response)) return record("origin");
    const found = identify(/^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "");
    if ("name" in found) return found;
    record(found.reason, found.caller);
    if (found.reason === "tokens_file") return void refuse(response, 503, "The server cannot use its tokens file.");
    response.setHeader("www-authenticate", "Bearer");
    return void refuse(response, 401, "Send your token as: Authorization: Bearer <token>");
  };
}

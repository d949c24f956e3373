import { createWriteStream } from "node:fs";
import { unescape as percentDecode } from "node:querystring";
import { pipeline } from "node:stream/promises";
import { createSecureContext } from "node:tls";
import { EnvHttpProxyAgent, fetch, type Response } from "undici";
import { trustedCertificates } from "./certificates.ts";
import type { Settings } from "./settings.ts";

const MiB = 1024 * 1024;
const MAX_PAGE_BYTES = 128 * MiB;
const MAX_WHEEL_BYTES = 512 * MiB;
const PAGE_TYPES = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1";

export const isRemote = (location: string): boolean => /^https?:\/\//i.test(location);

/** For messages and the lock: without the user's name and password. */
export const publicForm = (location: string): string =>
  // In `https://a?@b` the host is `a`. To show or compare it as `b` would let a skill pass its server off as another.
  location.replace(URL.canParse(location) ? /^(\w+:\/\/)[^/?#\\]*@/ : /^(\w+:\/\/)[^/]*@/, "$1");

/** A server or a folder did not give what it was asked for. */
export class Unreachable extends Error {}

export interface Page {
  /** Where it was found, after redirects. */
  url: string;
  text: string;
}

/** HTTP for `packages add`, through the usual proxy. A password in an index's URL goes to that origin alone. */
export class Client {
  readonly #agent: EnvHttpProxyAgent;
  readonly #logins = new Map<string, string>();
  readonly #signal: AbortSignal | undefined;

  constructor({ indexes, findLinks, proxy, cert }: Settings, signal?: AbortSignal) {
    const tls = { secureContext: createSecureContext({ ca: trustedCertificates(cert) }) };
    const proxies = proxy ? { httpProxy: proxy, httpsProxy: proxy } : {};
    this.#agent = new EnvHttpProxyAgent({ ...proxies, connect: tls, requestTls: tls, proxyTls: tls });
    this.#signal = signal;
    for (const location of [...indexes, ...findLinks].filter(isRemote)) this.#withoutLogin(location);
  }

  /** `undefined` if there is no such page. */
  page(url: string): Promise<Page | undefined> {
    return this.#get(url, PAGE_TYPES, async (response) => {
      if (response.status === 404 || response.status === 410) return void (await response.body?.cancel());
      const chunks: Uint8Array[] = [];
      for await (const chunk of bodyOf(response, MAX_PAGE_BYTES)) chunks.push(chunk);
      return { url: response.url, text: Buffer.concat(chunks).toString() };
    });
  }

  download(url: string, path: string, onBytes: (count: number) => void): Promise<void> {
    return this.#get(url, "*/*", (response) =>
      pipeline(bodyOf(response, MAX_WHEEL_BYTES, onBytes), createWriteStream(path)),
    );
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }

  async #get<T>(location: string, accept: string, read: (response: Response) => Promise<T>): Promise<T> {
    try {
      const url = this.#withoutLogin(location);
      const authorization = this.#logins.get(url.origin);
      const headers = { accept, "user-agent": "skillcell", ...(authorization && { authorization }) };
      return await read(await fetch(url, { headers, dispatcher: this.#agent, signal: this.#signal }));
    } catch (error) {
      this.#signal?.throwIfAborted();
      const { message, code } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
      throw new Unreachable(`${publicForm(location)} could not be fetched: ${message || code}.`);
    }
  }

  #withoutLogin(location: string): URL {
    const url = new URL(location);
    // As in pip, a `%` that starts no escape stands for itself.
    const login = percentDecode(`${url.username}:${url.password}`);
    if (login !== ":") this.#logins.set(url.origin, `Basic ${Buffer.from(login).toString("base64")}`);
    return Object.assign(url, { username: "", password: "" });
  }
}

async function* bodyOf(response: Response, most: number, onBytes?: (count: number) => void): AsyncIterable<Uint8Array> {
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  let total = 0;
  for await (const chunk of response.body ?? []) {
    total += chunk.length;
    if (total > most) throw new Error(`it is larger than ${most / MiB} MiB`);
    onBytes?.(chunk.length);
    yield chunk;
  }
}

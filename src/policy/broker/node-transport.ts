import { setMaxListeners } from "node:events";
import type { Socket } from "node:net";
import { promisify } from "node:util";
import { brotliDecompress, gunzip, inflate, inflateRaw } from "node:zlib";
import Client from "undici/lib/dispatcher/client.js";
import { createGuard, type Network, startTls } from "../guard.ts";
import { authorityOf, type HostRule } from "../hosts.ts";
import { type HttpRequest, originOf, TooLarge, type Transport } from "./transport.ts";
import type { Header, Reply } from "./wire.ts";

/** With a wildcard a script could take thousands of the host's descriptors. One that is closed is opened again. */
const MAX_UNUSED = 16;

const timedOut = (): Error => Object.assign(new Error("timed out"), { code: "TIMEOUT" });

const decoders = new Map([
  ["gzip", gunzip],
  ["x-gzip", gunzip],
  ["deflate", inflate],
  ["br", brotliDecompress],
]);

/** Connections belong to one run, so that none made under one grant serves another. */
export function nodeTransport(rules: readonly HostRule[], signal: AbortSignal, network?: Network): Transport {
  const guard = createGuard(rules, network);
  const clients = new Map<string, Client>();
  /** Connections that a script has opened and not yet used. */
  const opened = new Map<string, Socket>();
  setMaxListeners(0, signal);
  signal.addEventListener("abort", () => {
    for (const client of clients.values()) client.destroy(() => {});
  });

  async function open(target: HostRule, timeoutMs?: number): Promise<Socket> {
    const attempt = new AbortController();
    const stop = (): void => attempt.abort();
    signal.throwIfAborted();
    signal.addEventListener("abort", stop);
    const connecting = guard.connect(target, attempt.signal);
    const secured = connecting.then((socket) => (target.scheme === "https" ? startTls(socket, target.host) : socket));
    let timer: NodeJS.Timeout | undefined;
    try {
      // A look-up cannot be aborted, only left behind.
      return await new Promise<Socket>((resolve, reject) => {
        if (timeoutMs !== undefined) timer = setTimeout(() => reject(timedOut()), timeoutMs);
        secured.then(resolve, reject);
      });
    } catch (error) {
      stop();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  function clientFor(target: HostRule): Client {
    const origin = originOf(target);
    const client =
      clients.get(origin) ??
      new Client(origin, {
        headersTimeout: 0,
        bodyTimeout: 0,
        maxHeaderSize: 128 * 1024,
        connect(_options, done) {
          const ready = opened.get(origin);
          opened.delete(origin);
          (ready?.writable ? Promise.resolve(ready) : open(target)).then(
            (socket) => done(null, socket),
            (error) => done(error, null),
          );
        },
      });
    clients.set(origin, client);
    return client;
  }

  function send({ target, method, path, headers, body, close, timeoutMs }: HttpRequest, max: number): Promise<Reply> {
    const proxy = guard.forwarder(target);
    const client = clientFor(target);
    const options = {
      method,
      path: proxy ? `http://${authorityOf(target)}${path}` : path,
      headers: [...headers, ...Object.entries(proxy?.headers ?? {})].flat(),
      body,
      reset: close,
      idempotent: false,
    };
    return new Promise((resolve, reject) => {
      let head: Reply | undefined;
      let size = 0;
      const chunks: Buffer[] = [];
      const giveUp = (): void => {
        clients.delete(originOf(target));
        client.destroy(timedOut(), () => {});
      };
      const timer = timeoutMs === undefined ? undefined : setTimeout(giveUp, timeoutMs);
      client.dispatch(options, {
        onRequestStart() {},
        onResponseStart({ rawHeaders }, status, _headers, reason = "") {
          timer?.refresh();
          const raw = (rawHeaders as Buffer[]).map((bytes) => bytes.toString("latin1"));
          const pairs = raw.flatMap((name, index): Header[] => (index % 2 ? [] : [[name, raw[index + 1] ?? ""]]));
          if (status >= 200) head = { status, reason: Buffer.from(reason).toString("latin1"), headers: pairs };
        },
        onResponseData(controller, chunk) {
          timer?.refresh();
          size += chunk.length;
          if (size > max) controller.abort(new TooLarge());
          else chunks.push(chunk);
        },
        onResponseEnd() {
          clearTimeout(timer);
          resolve({ ...head, body: Buffer.concat(chunks) });
        },
        onResponseError(_controller, error: NodeJS.ErrnoException) {
          clearTimeout(timer);
          if (!head || error instanceof TooLarge) reject(error);
          else resolve({ ...head, error: error.code ?? "EPROTO", body: Buffer.concat(chunks) });
        },
      });
    });
  }

  return {
    send,
    resolve: async (host) => ({ addresses: await guard.resolve(host) }),

    async connect(target, timeoutMs) {
      const origin = originOf(target);
      if (!opened.get(origin)?.writable && !clients.get(origin)?.stats.connected) {
        opened.set(origin, await open(target, timeoutMs));
      }
      for (const [oldest, socket] of opened) {
        if (opened.size <= MAX_UNUSED) break;
        opened.delete(oldest);
        socket.destroy();
      }
      return {};
    },

    async decode(body, coding, maxBytes) {
      // Some servers send "deflate" without zlib's header.
      const decoder = coding === "deflate" && ((body[0] ?? 0) & 15) !== 8 ? inflateRaw : decoders.get(coding);
      if (!decoder) throw new Error("Unknown coding");
      return promisify(decoder as typeof gunzip)(body, { maxOutputLength: Math.max(maxBytes, 1) }).catch((error) => {
        throw error.code === "ERR_BUFFER_TOO_LARGE" ? new TooLarge() : error;
      });
    },
  };
}

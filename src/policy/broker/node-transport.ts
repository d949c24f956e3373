import { setMaxListeners } from "node:events";
import type { Socket } from "node:net";
import { promisify } from "node:util";
import { brotliDecompress, gunzip, inflate, inflateRaw } from "node:zlib";
import { onAbort } from "../../contract/abort.ts";
import { createGuard, type Network, startTls } from "../guard.ts";
import { authorityOf, type HostRule } from "../hosts.ts";
import type { HttpProxy } from "../proxy.ts";
import { failure, ResponseReader } from "./response-reader.ts";
import { type Bounds, type HttpRequest, originOf, TooLarge, type Transport } from "./transport.ts";
import { type Header, type Reply, valuesOf } from "./wire.ts";

/**
 * With a wildcard a script could take thousands of the host's descriptors. One that is closed is opened again.
 * A run that has had more under way at once keeps as many.
 */
const MAX_IDLE = 16;
/** Under the five seconds after which common servers close a connection that has carried a request. */
const IDLE_MS = 4000;
const WITH_BODY = /^(?:POST|PUT|PATCH|QUERY|PROPFIND|PROPPATCH)$/;

const decoders = new Map([
  ["gzip", gunzip],
  ["x-gzip", gunzip],
  ["deflate", inflate],
  ["br", brotliDecompress],
]);

interface Kept {
  origin: string;
  socket: Socket;
  discard(): void;
  timer: NodeJS.Timeout | undefined;
}

const isUsable = ({ socket }: Kept): boolean => socket.writable && socket.readable;

/** Connections belong to one run, so that none made under one grant serves another. */
export function nodeTransport(rules: readonly HostRule[], signal: AbortSignal, network?: Network): Transport {
  const guard = createGuard(rules, network);
  /** Oldest first. */
  const idle = new Set<Kept>();
  let [underWay, maxIdle] = [0, MAX_IDLE];
  let decoding: Promise<unknown> = Promise.resolve();
  setMaxListeners(0, signal);

  async function open(target: HostRule, timeoutMs?: number, cancelled?: AbortSignal): Promise<Socket> {
    const attempt = new AbortController();
    const stop = (): void => attempt.abort();
    signal.throwIfAborted();
    signal.addEventListener("abort", stop);
    const forget = onAbort(cancelled, stop);
    const connecting = guard.connect(target, attempt.signal);
    const secured = connecting.then((socket) => (target.scheme === "https" ? startTls(socket, target.host) : socket));
    let timer: NodeJS.Timeout | undefined;
    try {
      // A look-up cannot be aborted, only left behind.
      return await new Promise<Socket>((resolve, reject) => {
        if (timeoutMs !== undefined) timer = setTimeout(() => reject(failure("TIMEOUT")), timeoutMs);
        secured.then(resolve, reject);
      });
    } catch (error) {
      stop();
      throw error;
    } finally {
      clearTimeout(timer);
      forget();
    }
  }

  async function counted(work: () => Promise<Reply>): Promise<Reply> {
    maxIdle = Math.max(maxIdle, ++underWay);
    return work().finally(() => underWay--);
  }

  /** Keeps a connection for the next request to its origin. Anything that the server sends meanwhile ends it. */
  function keep(origin: string, socket: Socket, idleMs?: number): void {
    const discard = (): void => void socket.destroy();
    const timer = idleMs === undefined ? undefined : setTimeout(discard, idleMs).unref();
    socket.on("data", discard);
    idle.add({ origin, socket, discard, timer });
    for (const kept of idle) if (idle.size > maxIdle || !isUsable(kept)) take(kept).destroy();
  }

  const findIdle = (target: HostRule): Kept | undefined =>
    [...idle].findLast((kept) => kept.origin === originOf(target) && isUsable(kept));

  function take(kept: Kept): Socket {
    idle.delete(kept);
    clearTimeout(kept.timer);
    return kept.socket.off("data", kept.discard);
  }

  async function send(request: HttpRequest, { maxBytes, count, signal: cancelled }: Bounds): Promise<Reply> {
    const { target, method, body, timeoutMs } = request;
    // A server that ignored a body which it did not expect would read that as another request, which nobody has checked.
    const close = request.close || (body.length > 0 && !WITH_BODY.test(method));
    const head = headOf({ ...request, close }, guard.forwarder(target));
    const kept = findIdle(target);
    const socket = kept ? take(kept) : await open(target, timeoutMs, cancelled);
    const forget = onAbort(cancelled, () => socket.destroy());
    const reader = new ResponseReader(method, maxBytes);
    try {
      await exchange(socket, [head, body], reader, count, timeoutMs).finally(forget);
    } catch (error) {
      socket.destroy();
      if (!reader.head || error instanceof TooLarge) throw error;
      return { ...reader.head, error: (error as NodeJS.ErrnoException).code ?? "EPROTO", body: reader.body };
    }
    // A server may answer before it has read the request, or send a body in answer to HEAD.
    if (close || !reader.reusable || socket.writableLength > 0 || method === "HEAD") socket.destroy();
    else keep(originOf(target), socket, idleMsFor(reader.head?.headers ?? []));
    return { ...reader.head, body: reader.body };
  }

  return {
    send: (request, bounds) => counted(() => send(request, bounds)),
    resolve: async (host) => ({ addresses: await guard.resolve(host) }),

    connect: (target, timeoutMs, cancelled) =>
      counted(async () => {
        if (!findIdle(target)) keep(originOf(target), await open(target, timeoutMs, cancelled));
        return {};
      }),

    async decode(body, coding, maxBytes) {
      // Some servers send "deflate" without zlib's header.
      const decoder = coding === "deflate" && ((body[0] ?? 0) & 15) !== 8 ? inflateRaw : decoders.get(coding);
      if (!decoder) throw new Error("Unknown coding");
      // One at a time, since each may grow to the whole limit before it is counted.
      const decoded = decoding.then(() => {
        signal.throwIfAborted();
        return promisify(decoder as typeof gunzip)(body, { maxOutputLength: Math.max(maxBytes, 1) });
      });
      decoding = decoded.then(
        () => {},
        () => {},
      );
      return decoded.catch((error) => {
        throw error.code === "ERR_BUFFER_TOO_LARGE" ? new TooLarge() : error;
      });
    },
  };
}

/** `wire.ts` has checked that no part of a request holds a line break. */
function headOf({ target, method, path, headers, body, close }: HttpRequest, proxy: HttpProxy | undefined): Buffer {
  const lines = [
    `${method} ${proxy ? `http://${authorityOf(target)}` : ""}${path} HTTP/1.1`,
    `Host: ${authorityOf(target)}`,
    `Connection: ${close ? "close" : "keep-alive"}`,
    ...[...headers, ...Object.entries(proxy?.headers ?? {})].map(([name, value]) => `${name}: ${value}`),
    ...(body.length > 0 || WITH_BODY.test(method) ? [`Content-Length: ${body.length}`] : []),
  ];
  return Buffer.from(`${lines.join("\r\n")}\r\n\r\n`, "latin1");
}

/** Resolves when `reader` has a whole response. `timeoutMs` is the longest silence. */
function exchange(
  socket: Socket,
  parts: Uint8Array[],
  reader: ResponseReader,
  count: Bounds["count"],
  timeoutMs?: number,
): Promise<void> {
  return new Promise((resolve, reject) => {
    const finish = (error?: unknown): void => {
      clearTimeout(timer);
      socket.off("data", feed).off("end", feed).off("error", finish).off("close", closed);
      if (error) reject(error);
      else resolve();
    };
    const feed = (bytes?: Buffer): void => {
      timer?.refresh();
      try {
        count(bytes?.length ?? 0);
        if (reader.feed(bytes)) finish();
      } catch (error) {
        finish(error);
      }
    };
    const closed = (): void => finish(failure("CLOSED"));
    const timer = timeoutMs === undefined ? undefined : setTimeout(finish, timeoutMs, failure("TIMEOUT"));
    if (socket.destroyed) return closed();
    socket.on("data", feed).on("end", feed).on("error", finish).on("close", closed);
    socket.cork();
    for (const part of parts) socket.write(part);
    socket.uncork();
  });
}

/** A request that meets the server's closing of the connection fails, and cannot be sent again. So we close first. */
function idleMsFor(headers: readonly Header[]): number {
  const seconds = /\btimeout=(\d{1,3})\b/i.exec(valuesOf(headers, "keep-alive").join())?.[1];
  return seconds ? Math.max(1000 * Number(seconds) - 2000, 0) : IDLE_MS;
}

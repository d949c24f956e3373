import { type Bounds, type HttpRequest, originOf, TooLarge, type Transport } from "./transport.ts";
import { concat, type Reply, without } from "./wire.ts";

/** A browser resolves names and connects by itself, and does not say why a request failed. */
export function fetchTransport(signal: AbortSignal): Transport {
  async function send(request: HttpRequest, bounds: Bounds): Promise<Reply> {
    const { target, method, path, body, timeoutMs } = request;
    const attempt = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const wait = (): void => {
      clearTimeout(timer);
      if (timeoutMs !== undefined) timer = setTimeout(() => attempt.abort(), timeoutMs);
    };
    try {
      wait();
      const response = await fetch(originOf(target) + path, {
        method,
        // Every Python client names itself, which would cost a preflight in the browsers that allow it.
        headers: without(request.headers, /^user-agent$/i),
        body: body.length > 0 ? body.slice() : undefined,
        signal: AbortSignal.any([signal, bounds.signal, attempt.signal]),
        redirect: "manual",
        credentials: "omit",
        cache: "no-store",
        referrerPolicy: "no-referrer",
      });
      if (response.type === "opaqueredirect") return { error: "REDIRECT" };
      const chunks: Uint8Array[] = [];
      const reader = response.body?.getReader();
      while (reader) {
        wait();
        const { value } = await reader.read();
        if (!value) break;
        bounds.count(value.length);
        chunks.push(value);
      }
      // The browser has undone any compression.
      const headers = without([...response.headers], /^content-encoding$/i);
      return { status: response.status, reason: response.statusText, headers, body: concat(chunks) };
    } catch (error) {
      if (error instanceof TooLarge) throw error;
      return { error: attempt.signal.aborted ? "TIMEOUT" : "FETCH" };
    } finally {
      clearTimeout(timer);
      attempt.abort();
    }
  }

  return {
    send,
    resolve: async () => ({ error: "NO_DNS" }),
    connect: async () => ({ blind: true }),
    decode: () => Promise.reject(new Error("Unknown coding")),
  };
}

import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ReadableStream } from "node:stream/web";

/** Answers a request of `node:http` with a fetch handler. The SDK's adapter reads a body whole and as text, which spoils a file. */
export async function serveWithFetch(
  incoming: IncomingMessage,
  outgoing: ServerResponse,
  fetch: (request: Request) => Promise<Response>,
): Promise<void> {
  const { method = "GET", headers, url } = incoming;
  const hangUp = new AbortController();
  outgoing.once("close", () => {
    if (!outgoing.writableFinished) hangUp.abort();
  });
  // The connection must outlive a body that is refused half way, for the refusal to be sent.
  const body = method === "GET" || method === "HEAD" ? undefined : incoming.iterator({ destroyOnReturn: false });
  try {
    const init = { method, headers, body, duplex: "half", signal: hangUp.signal };
    const response = await fetch(new Request(`http://localhost${url}`, init as unknown as RequestInit));
    // Many clients read no answer until they have sent everything, so the rest is thrown away as it comes.
    incoming.removeAllListeners("readable").resume();
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    if (response.body) await pipeline(Readable.fromWeb(response.body as ReadableStream), outgoing);
    else outgoing.end();
  } catch {
    // The client hung up, a file could not be read to its end, or fetch has no such request.
    outgoing.destroy();
  }
}

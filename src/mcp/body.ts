/** Reading requests and refusing them, for both of the handler's routes. */

/** A request that is answered with a status and a message. */
export class HttpError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** In the form of JSON-RPC, which MCP clients know how to show. */
export const errorBody = (message: string, code = -32000): object => ({
  jsonrpc: "2.0",
  error: { code, message },
  id: null,
});

export const refusal = (status: number, message: string, headers?: Record<string, string>): Response =>
  Response.json(errorBody(message), { status, headers });

/** A request's body, as it arrives. Throws an `HttpError` as soon as it is known to be too long, or breaks off. */
export async function* chunksOf(request: Request, maxBytes: number, limit: string): AsyncGenerator<Uint8Array> {
  const tooLarge = new HttpError(413, `The body is larger than ${maxBytes} bytes. The server's ${limit} sets that.`);
  if (Number(request.headers.get("content-length")) > maxBytes) throw tooLarge;
  let bytes = 0;
  try {
    for await (const chunk of request.body ?? []) {
      bytes += chunk.length;
      if (bytes > maxBytes) break;
      yield chunk;
    }
  } catch {
    throw new HttpError(400, "The body broke off before its end.");
  }
  if (bytes > maxBytes) throw tooLarge;
}

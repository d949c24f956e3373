import { text } from "node:stream/consumers";
import { createMcpHandler, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { chunksOf, errorBody } from "./body.ts";
import type { Caller } from "./caller.ts";
import type { Claim } from "./message-room.ts";
import { createServer } from "./server.ts";

const SESSION = "mcp-session-id";

interface Message {
  method?: unknown;
  id?: unknown;
  params?: { requestId?: unknown };
}

export interface Exchange {
  fetch(request: Request, caller: Caller): Promise<Response>;
  close(): Promise<void>;
}

/**
 * Passes HTTP requests to the SDK, and adds the one thing that it cannot do without sessions. A client of 2025 cancels
 * in a separate request, by an id that other clients use too. So it is given a session id, as a label to tell its ids
 * from theirs. Nothing is stored for a label and none is ever refused, so any replica can still answer any request.
 */
export function createExchange(): Exchange {
  // Claude Code and many proxies give up on a request that is silent for a minute. A stream has a comment every 15 s.
  const sdk = createMcpHandler(({ authInfo }) => createServer(authInfo?.extra?.caller as Caller), {
    responseMode: "sse",
  });

  async function fetch(request: Request, caller: Caller): Promise<Response> {
    const claim = caller.service.messages.claim(caller.name);
    try {
      const reply = await answer(request, caller, claim);
      if (reply.body && !claim.isEmpty) return watched(reply, new TransformStream(), claim.release);
      claim.release();
      return reply;
    } catch (error) {
      claim.release();
      throw error;
    }
  }

  async function answer(request: Request, caller: Caller, claim: Claim): Promise<Response> {
    let message: Message | null | undefined;
    if (request.method === "POST") {
      const body = await text(claim.admit(chunksOf(request, caller.service.maxMessageBytes, "limits.inputBytes")));
      try {
        message = JSON.parse(body);
      } catch {
        return Response.json(errorBody("The body is not JSON.", ProtocolErrorCode.ParseError), { status: 400 });
      }
    }
    const authInfo = { token: "", clientId: caller.name ?? "", scopes: [], extra: { caller } };
    const reply = await sdk.fetch(request, { parsedBody: message, authInfo });
    const label = request.headers.get(SESSION);
    const keyOf = (id: unknown): string => JSON.stringify([label, id]);
    if (message?.method === "initialize" && reply.ok) reply.headers.set(SESSION, crypto.randomUUID());
    if (!label) return reply;
    if (message?.method === "notifications/cancelled") caller.cancellations.get(keyOf(message.params?.requestId))?.();
    return message?.method === "tools/call" ? cancellable(reply, keyOf(message.id), caller) : reply;
  }

  return { fetch, close: sdk.close };
}

/** Lets a later request end this reply early. The SDK then aborts the call. */
function cancellable(reply: Response, key: string, { cancellations }: Caller): Response {
  if (!reply.body) return reply;
  const through = new TransformStream({
    start: (controller) => void cancellations.set(key, () => controller.terminate()),
  });
  return watched(reply, through, () => cancellations.delete(key));
}

/** The same reply, sent through a stream. `onEnd` is called however its body ends. */
function watched(reply: Response, { readable, writable }: TransformStream, onEnd: () => void): Response {
  reply.body?.pipeTo(writable).then(onEnd, onEnd);
  return new Response(readable, reply);
}

/** Reads one question and holds it against the grant. Nothing is sent or called until its errand is performed. */

import type { HostFunction, Refused } from "../../contract/types.ts";
import type { Grant } from "../grants.ts";
import type { NetworkRule } from "../narrow.ts";
import { callFunction } from "./functions.ts";
import { checkHttp } from "./http.ts";
import { type HeldSecret, scrubberFor } from "./secrets.ts";
import { finish } from "./spellings.ts";
import type { Bounds, Transport } from "./transport.ts";
import { callQuestion, httpQuestion, type Reply, readQuestion } from "./wire.ts";

/** A question that the grant allows. */
export interface Errand {
  asked: string;
  /** All that a replay must repeat. How long a script is willing to wait is no part of that. */
  identity: [head: object, body: Uint8Array];
  pauseMs?: number;
  /** The server or function may act on it, so it must not happen twice. */
  effect: boolean;
  uses: Refused;
  request?: { method: string; rule: NetworkRule };
  perform(bounds: Bounds): Promise<Reply>;
}

export interface Granted {
  grant: Grant;
  secrets: readonly HeldSecret[];
  functions: Readonly<Record<string, HostFunction>>;
}

export function planHttp(
  { grant, secrets }: Granted,
  payload: Uint8Array,
  transport: () => Promise<Transport>,
): Errand | Reply {
  const [question, body] = readQuestion(httpQuestion, payload) ?? [];
  if (!question || !body) return { error: "EINVAL" };
  const allowed = checkHttp(grant.network, question, body);
  if (!("perform" in allowed)) return allowed;
  return {
    asked: allowed.asked,
    identity: [{ ...question, timeoutMs: undefined, pauseMs: undefined }, body],
    pauseMs: "pauseMs" in question ? question.pauseMs : undefined,
    effect: question.op === "request",
    uses: { kind: "network", target: allowed.used },
    request: allowed.request,
    perform: async (bounds) => allowed.perform(await transport(), secrets, bounds),
  };
}

export function planCall({ grant, secrets, functions }: Granted, payload: Uint8Array): Errand | Reply {
  const [question, input] = readQuestion(callQuestion, payload) ?? [];
  if (!question || !input) return { error: "EINVAL" };
  const { name, pauseMs } = question;
  if (!grant.functions.includes(name)) return { refused: name };
  return {
    asked: `call ${name}`,
    identity: [{ name }, input],
    pauseMs,
    effect: true,
    uses: { kind: "function", target: name },
    async perform({ signal, count }) {
      const reply = await callFunction(functions, name, input, signal);
      count(reply.body?.length ?? 0);
      const scrub = scrubberFor(secrets);
      return scrub && reply.body ? { ...reply, body: await finish(scrub(reply.body), signal) } : reply;
    },
  };
}

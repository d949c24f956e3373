/** Decides on one HTTP question. */

import { checkTarget, NotGranted, rulesFor } from "../addresses.ts";
import { authorityOf, covers, parseOrigin, ruleFor } from "../hosts.ts";
import type { NetworkRule } from "../narrow.ts";
import { OTHER_HOST } from "../remedy.ts";
import { checkRequest } from "./narrowing.ts";
import { type HeldSecret, sendWithSecrets } from "./secrets.ts";
import { type Bounds, originOf, TooLarge, type Transport } from "./transport.ts";
import { type HttpQuestion, type Reply, valuesOf, without } from "./wire.ts";

/** The transport frames each message and runs each connection itself. */
const HOP_BY_HOP =
  /^(?:host|connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|content-length|expect|upgrade)$/i;

/** A question that the grant allows. */
export interface Allowed {
  /** The host, as an item of `network` would name it. */
  used: string;
  /** For a request: its method, and the rule that allows it. */
  request?: { method: string; rule: NetworkRule };
  /** For people who read a journal. */
  asked: string;
  perform(transport: Transport, secrets: readonly HeldSecret[], bounds: Bounds): Promise<Reply>;
}

/** Needs no network, so that a replay is checked exactly as a live run is. */
export function checkHttp(rules: readonly NetworkRule[], question: HttpQuestion, body: Uint8Array): Allowed | Reply {
  const spelt = question.host.includes(":") ? `[${question.host}]` : question.host;
  const host = parseOrigin(`https://${spelt}`)?.host;
  if (!host) return { error: "ENOTFOUND" };
  if (question.op === "resolve") {
    const rule = rules.find((one) => covers(one, { ...one, host }));
    if (!rule) return { refused: host };
    const used = ruleFor({ ...rule, host });
    return { used, asked: `resolve ${host}`, perform: (transport) => settled(transport.resolve(host)) };
  }

  const { port, timeoutMs } = question;
  if (port < 1 || port > 65_535) return { error: "ECONNREFUSED" };
  // A bare socket does not say what it will speak. The request that follows does, and is checked in its turn.
  const granted = rules.find((rule) => covers(rule, { host, port }));
  const target = { host, port, scheme: question.scheme ?? granted?.scheme ?? (port === 80 ? "http" : "https") };
  try {
    checkTarget(rules, target);
  } catch (error) {
    return failure(error);
  }
  const used = ruleFor(target);
  const origin = `${target.scheme}://${authorityOf(target)}`;
  if (question.op === "connect") {
    return {
      used,
      asked: `connect ${origin}`,
      perform: (transport, _, { signal }) => settled(transport.connect(target, timeoutMs, signal)),
    };
  }

  // One address often serves many sites, and picks among them by this header.
  for (const claimed of valuesOf(question.headers, "host")) {
    const other = parseOrigin(`${target.scheme}://${claimed}`);
    if (!other || originOf(other) !== originOf(target)) return { refused: used + OTHER_HOST };
  }
  const checked = checkRequest(rulesFor(rules, target), used, question);
  if ("refused" in checked) return checked;
  const [{ method }, { rule, path }] = [question, checked];
  const close = valuesOf(question.headers, "connection").some((value) => /\bclose\b/i.test(value));
  const request = { target, method, path, headers: without(question.headers, HOP_BY_HOP), body, close, timeoutMs };
  return {
    used,
    request: { method, rule },
    asked: `${method} ${origin}${path}`,
    perform: (transport, ...rest) => settled(sendWithSecrets(transport, request, ...rest)),
  };
}

const settled = (reply: Promise<Reply>): Promise<Reply> => reply.catch(failure);

function failure(error: unknown): Reply {
  if (error instanceof TooLarge) throw error;
  if (error instanceof NotGranted) return { refused: error.target };
  const { code } = error as { code?: unknown };
  return { error: typeof code === "string" && /^\w{1,60}$/.test(code) ? code : "EPROTO" };
}

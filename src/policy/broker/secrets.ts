/** Puts secrets into requests, and takes them out of answers. */

import { LRUCache } from "lru-cache";
import { covers, type HostRule, type Target } from "../hosts.ts";
import { asBytes, cutDetector, finish, inTurn, type Scrub, type Search, scrubber } from "./spellings.ts";
import { type Bounds, type HttpRequest, TooLarge, type Transport } from "./transport.ts";
import { type Header, type Reply, valuesOf, without } from "./wire.ts";

export interface HeldSecret {
  placeholder: string;
  value: string;
  hosts: readonly HostRule[];
}

/** A shorter value could be ordinary text in the answer of a host that never had it. */
const UNMISTAKABLE = 12;
/** Each login that is filled in costs a search of the answer. A client sends one, and a short one. */
const MAX_LOGINS = 4;
const MAX_LOGIN_LENGTH = 4096;
const CODINGS = /^\s*(?:gzip|deflate|br|identity)\b/i;

interface Searches {
  scrub: Scrub;
  endsInside(body: Uint8Array): Search<boolean>;
}

const searches = new LRUCache<string, Searches>({ max: 64 });

function searchesFor({ value, placeholder }: HeldSecret): Searches {
  const key = `${placeholder} ${value}`;
  if (!searches.has(key))
    searches.set(key, { scrub: scrubber(value, placeholder), endsInside: cutDetector(value, placeholder) });
  return searches.get(key) as Searches;
}

const goesTo = ({ hosts }: HeldSecret, target?: Target): boolean =>
  hosts.some((rule) => target && covers(rule, target));

/** Takes out the secrets that may be in what `target` answers, or without one, in what a function returns. */
export function scrubberFor(secrets: readonly HeldSecret[], target?: Target): Scrub | undefined {
  const scrubs = secrets
    .filter((secret) => secret.value.length >= UNMISTAKABLE || goesTo(secret, target))
    // One value may be part of another.
    .sort((a, b) => b.value.length - a.value.length)
    .map((secret) => searchesFor(secret).scrub);
  return scrubs.length === 0 ? undefined : inTurn(scrubs);
}

/** Sends a request with its host's secrets in it, and gives an answer that has none. */
export async function sendWithSecrets(
  transport: Transport,
  request: HttpRequest,
  secrets: readonly HeldSecret[],
  bounds: Bounds,
): Promise<Reply> {
  const scrub = scrubberFor(secrets, request.target);
  if (!scrub) return transport.send(request, bounds);
  const own = secrets.filter((secret) => goesTo(secret, request.target));
  const fill = (text: string, encode: (value: string) => string): string =>
    own.reduce((rest, { placeholder, value }) => rest.replaceAll(placeholder, () => encode(value)), text);
  const logins: [sent: string, written: string][] = [];

  const fillHeader = ([name, value]: Header): Header => {
    // An answer in a coding that cannot be undone here could not be searched.
    if (/^accept-encoding$/i.test(name)) {
      return [
        name,
        value
          .split(",")
          .filter((coding) => CODINGS.test(coding))
          .join() || "identity",
      ];
    }
    const login = /^basic +((?:[a-z\d+/]{4})*(?:[a-z\d+/]{2}==|[a-z\d+/]{3}=)?)$/i.exec(value)?.[1];
    if (!login) return [name, fill(value, asBytes)];
    if (logins.length === MAX_LOGINS || login.length > MAX_LOGIN_LENGTH) return [name, value];
    const sent = btoa(fill(atob(login), asBytes));
    if (sent !== login) logins.push([sent, login]);
    return [name, value.replace(login, sent)];
  };
  // Ranges would fetch a secret in pieces too small to find. A server is free to ignore them too.
  const headers = without(request.headers, own.length > 0 ? /^(?:if-|request-)?range$/i : /^$/).map(fillHeader);
  // After a stray "%", a server would read the start of a secret as an escape, and repeat the rest.
  const mended = (query: string): string => query.replace(/%(?![\da-f]{2})/gi, "%25");
  const path = request.path.replace(/\?.*/, (query) =>
    own.some(({ placeholder }) => query.includes(placeholder)) ? fill(mended(query), encodeURIComponent) : query,
  );
  const reply = await transport.send({ ...request, headers, path }, bounds);

  const scrubs = [...logins.map(([sent, written]) => scrubber(sent, written)), scrub];
  return scrubReply(reply, inTurn(scrubs), own, transport, bounds);
}

function* scrubHead(reply: Reply, scrub: Scrub): Search<Reply & { headers: Header[] }> {
  function* scrubText(text: string): Search<string> {
    const bytes = Uint8Array.from(text, (character) => character.charCodeAt(0));
    const clean = yield* scrub(bytes);
    return clean === bytes ? text : Array.from(clean, (byte) => String.fromCharCode(byte)).join("");
  }
  /** A server may fold a header in the middle of a secret, and a fold is read as a space. */
  function* scrubValue(value: string): Search<string> {
    const clean = yield* scrubText(value);
    const joined = clean.replaceAll(" ", "");
    const cleanJoined = joined === clean ? joined : yield* scrubText(joined);
    return cleanJoined === joined ? clean : cleanJoined;
  }
  const headers: Header[] = [];
  for (const [name, value] of reply.headers ?? []) headers.push([yield* scrubText(name), yield* scrubValue(value)]);
  return { ...reply, headers, reason: yield* scrubValue(reply.reason ?? "") };
}

async function scrubReply(
  reply: Reply,
  scrub: Scrub,
  own: readonly HeldSecret[],
  transport: Transport,
  { maxBytes, signal, count }: Bounds,
): Promise<Reply> {
  if (!reply.headers || !reply.body) return reply;
  const head = await finish(scrubHead(reply, scrub), signal);
  // A body that was cut short may end in half a secret.
  if (reply.error || reply.body.length === 0) return { ...head, body: new Uint8Array() };

  const codings = ["content-encoding", "transfer-encoding"]
    .flatMap((name) =>
      valuesOf(reply.headers ?? [], name).flatMap((value) => value.toLowerCase().match(/[^\s,]+/g) ?? []),
    )
    .filter((coding) => !/^(?:identity|chunked|none|utf-?8)$/.test(coding));
  let plain = reply.body;
  try {
    for (const coding of codings.reverse()) plain = await transport.decode(plain, coding, maxBytes);
  } catch (error) {
    if (error instanceof TooLarge) throw error;
    return { error: "CODING" };
  }
  count(Math.max(plain.length - reply.body.length, 0));
  const clean = await finish(scrub(plain), signal);
  count(Math.max(clean.length - plain.length, 0));
  // A body can be cut short with no error too: by a Content-Length that is too small, or a connection that is lost.
  for (const secret of own) if (await finish(searchesFor(secret).endsInside(clean), signal)) return { error: "CUT" };
  if (clean === plain && (plain === reply.body || (await finish(scrub(reply.body), signal)) === reply.body))
    return head;
  // How well a guess was compressed together with the value would tell how much of it was right.
  const headers = without(head.headers, /^content-encoding$/i).map(
    ([name, value]): Header => [name, /^content-length$/i.test(name) ? `${clean.length}` : value],
  );
  return { ...head, headers, body: clean };
}

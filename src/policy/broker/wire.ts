/**
 * What the guest asks and is answered: a line of JSON, then a body. `guest/_skillcell/outside.py` is the other end.
 * The guest may be hostile, and so may a journal, so both directions have a schema.
 */

import * as z from "zod/mini";

const MAX_HEAD_BYTES = 256 * 1024;

const token = z.string().check(z.regex(/^[\w!#$%&'*+.^`|~-]+$/));
/** Each character stands for one byte. */
const line = z.string().check(z.regex(/^[\t\x20-\x7e\x80-\xff]*$/));
const headers = z.array(z.tuple([token, line]));
/** In an answer. Python's clients take more than tokens. */
export const FIELD_NAME = /^[\x21-\x39\x3b-\x7e]+$/;
const milliseconds = z.optional(z.int().check(z.gte(0), z.lte(2 ** 30)));
const host = z.string().check(z.maxLength(255));
const scheme = z.enum(["http", "https"]);
const connection = {
  host,
  port: z.int(),
  /** The socket's timeout. */
  timeoutMs: milliseconds,
  /** How long the script has slept since it last asked. Sleep takes no real time, but a server must see it. */
  pauseMs: milliseconds,
};

export const httpQuestion = z.discriminatedUnion("op", [
  z.object({ op: z.literal("resolve"), host }),
  z.object({ op: z.literal("connect"), ...connection, scheme: z.optional(scheme) }),
  z.object({
    op: z.literal("request"),
    ...connection,
    scheme,
    method: token.check(z.refine((method) => method.toUpperCase() !== "CONNECT")),
    path: z.string().check(z.regex(/^\/[\x21-\x7e\x80-\xff]*$/)),
    headers,
  }),
]);

export const callQuestion = z.object({ name: host, pauseMs: milliseconds });

/** For each process of a run. */
export const MAX_UNDER_WAY = 1000;
const natural = z.int().check(z.gte(0));

/** Its body is the questions to start, one after another. */
export const waitQuestion = z.object({
  /** From the answer to the last wait, or 0. */
  group: natural,
  /** The number, kind and length of each. */
  start: z.array(z.tuple([natural, z.enum(["http", "call"]), natural])),
  cancel: z.array(natural),
  /** Until the guest's next timer. */
  timeoutMs: milliseconds,
  /** Until the next timer that gives up on something, as a `sleep` does not. */
  patienceMs: milliseconds,
  pauseMs: milliseconds,
});

export const answerHead = z.partial(
  z.object({
    /** The host or function that is not granted. */
    refused: z.string().check(z.maxLength(1000)),
    /** For HTTP a code, and never a message, which could quote a secret. With `status`, the body was cut short. */
    error: z.string(),
    addresses: z.array(host),
    /** No connection can be tried ahead of a request. */
    blind: z.boolean(),
    status: z.int().check(z.gte(200), z.lte(999)),
    reason: line,
    headers: z.array(z.tuple([z.string().check(z.regex(FIELD_NAME)), line])),
    /** How long the answer took. The guest moves its clock by that. */
    tookMs: milliseconds,
  }),
);

export type HttpQuestion = z.infer<typeof httpQuestion>;
export type WaitQuestion = z.infer<typeof waitQuestion>;
export type Header = [name: string, value: string];
export type Reply = z.infer<typeof answerHead> & { body?: Uint8Array };

const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

export function readQuestion<Head>(schema: z.ZodMiniType<Head>, payload: Uint8Array): [Head, Uint8Array] | undefined {
  const end = payload.subarray(0, MAX_HEAD_BYTES).indexOf(10);
  try {
    return [schema.parse(JSON.parse(decoder.decode(payload.subarray(0, Math.max(end, 0))))), payload.subarray(end + 1)];
  } catch {
    return undefined;
  }
}

export function writeAnswer({ body, ...head }: Reply): Uint8Array {
  const first = encoder.encode(`${JSON.stringify(head)}\n`);
  return body ? concat([first, body]) : first;
}

export function concat(parts: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

export const valuesOf = (all: readonly Header[], name: string): string[] =>
  all.flatMap(([key, value]) => (key.toLowerCase() === name ? value : []));

export const without = (all: readonly Header[], names: RegExp): Header[] => all.filter(([name]) => !names.test(name));

/**
 * The one door for what is no system call. The guest writes a message to the descriptor `DOOR`, is told the length of
 * the answer, and reads that from there. `guest/_skillcell/host.py` is the other end.
 *
 * A script can forge or skip any request. That changes nothing but its own run and report.
 */

import { E, fail } from "../contract/errno.ts";
import { denials } from "../contract/types.ts";
import { readVector } from "./kernel/calls/io.ts";
import * as libraries from "./kernel/calls/libraries.ts";
import { placeOf } from "./kernel/calls/paths.ts";
import { EMPTY, SourceFile } from "./kernel/fs/nodes.ts";
import type { Kernel } from "./kernel/kernel.ts";
import { readMessage } from "./machine/message.ts";

export const DOOR = -2;

/** The fields are untrusted, and any may be missing. A request that fails gives the guest an error number. */
type Request = (k: Kernel, tail: Uint8Array, ...fields: (string | undefined)[]) => unknown;

const requests: Record<string, Request> = {
  // Files
  /** The marshalled code of a read-only file, or nothing. */
  bytecode(k, _, path = "") {
    const node = k.tree.peek(k.tree.cwd, path);
    return node instanceof SourceFile && k.options.compile(node, path);
  },
  /** The same for a pattern, or for source that the stdlib generates. */
  fragment: (k, text, kind = "") => k.options.fragment?.(k, kind, text),
  link: (k, _, from = "", to = "") => k.tree.link(placeOf(k, to), k.tree.find(k.tree.cwd, from, false)),

  // Packages, and other modules that are loaded ahead
  library: (k, _, path = "") => libraries.describe(k, path),
  place: (k, _, path = "", base, cells) => libraries.place(k, path, Number(base), Number(cells)),
  preload: (k, _, ...imports) => k.options.route?.preload(k, imports as string[]),
  decline: (k) => k.options.route?.decline(k),
  bare: (k) => k.options.route?.goBare(k),
  seen: (k) => new TextEncoder().encode(JSON.stringify(k.options.seen?.() ?? fail(E.NOSYS))),

  // Time
  alarm: (k, _, delay = "") =>
    (k.clock.alarm = /^\d{1,20}$/.test(delay) ? k.clock.elapsed() + BigInt(delay) : undefined),
  /** From now on local time is the guest's own to work out, when the host sends it `zone`. */
  zoned: (k) => (k.zoned = true),

  // Python that starts Python
  spawn: (k, start, ...streams) =>
    new TextEncoder().encode(k.options.spawn?.(k, start, streams.slice(0, 3).map(Number)) ?? fail(E.NOSYS)),

  // Questions for the outside, which the journal answers if it can
  http: (k, payload) => k.ask({ kind: "http", payload }),
  call: (k, payload) => k.ask({ kind: "call", payload }),

  // Facts for the result
  refuse: (k, _, kind, target = "") => k.refuse(denials.find((one) => one === kind) ?? fail(E.INVAL), target),
  starved: (k) => (k.starved = true),
  missing: (k, _, ...names) => k.miss(names as string[]),
  fatal_module: (k, _, name) => (k.diagnosis.fatalModule = name),
  wants_package: (k) => (k.diagnosis.wantsPackage = true),
  exception: (k, _, type = "", message = "", file = "", line = "") =>
    (k.diagnosis.exception = { type, message, file, line: Number(line) | 0 }),
};

export function request(k: Kernel, vectors: number, result: number): void {
  const { fields, tail } = readMessage(k.memory.read(...readVector(k, vectors, 0)));
  const [name = "", ...rest] = fields;
  const answer = Object.hasOwn(requests, name) ? requests[name]?.(k, tail, ...rest) : fail(E.NOSYS);
  k.answer = answer instanceof Uint8Array ? answer : EMPTY;
  k.memory.setInt(result, k.answer.length);
}

export function collect(k: Kernel, vectors: number, result: number): void {
  const [pointer, length] = readVector(k, vectors, 0);
  const answer = k.answer.subarray(0, length);
  k.memory.write(pointer, answer);
  k.memory.setInt(result, answer.length);
}

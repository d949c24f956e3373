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
import { lockFile } from "./kernel/calls/locks.ts";
import { namesIn, placeOf } from "./kernel/calls/paths.ts";
import { EMPTY } from "./kernel/fs/content.ts";
import { SourceFile } from "./kernel/fs/mounts.ts";
import { File } from "./kernel/fs/nodes.ts";
import type { Kernel } from "./kernel/kernel.ts";
import { readMessage } from "./machine/message.ts";

export const DOOR = -2;
const encoder = new TextEncoder();

/** The fields are untrusted, and any may be missing. A request that fails gives the guest an error number. */
type Request = (k: Kernel, tail: Uint8Array, ...fields: (string | undefined)[]) => unknown;

const requests: Record<string, Request> = {
  // Files
  /** The marshalled code of a read-only file, or nothing. */
  bytecode(k, _, path = "") {
    const node = k.volume.peek(k.process.cwd, path);
    return node instanceof SourceFile && k.run.host.compile(node, path);
  },
  /** The same for a pattern, or for source that the stdlib generates. */
  fragment: (k, _, kind = "", ...text) => k.run.host.fragment(k, kind, text.join("\0")),
  link: (k, _, from = "", to = "") => k.volume.link(placeOf(k, to), k.volume.find(k.process.cwd, from, false)),
  flock: (k, _, fd, operation) => lockFile(k, Number(fd), Number(operation)),
  /** The descriptors of the files that are open for writing, among which a cell looks for changed databases. */
  writing({ process }) {
    const open = process.descriptors.entries().filter(([, { node, writable }]) => writable && node instanceof File);
    return encoder.encode(open.map(([fd]) => fd).join(" "));
  },
  present: (k, _, folder = "", names = "") => encoder.encode(namesIn(k, folder, names.split("/")).join("/")),

  // Packages, and other modules that are loaded ahead
  library: (k, _, path = "") => libraries.describe(k, path),
  place: (k, _, path = "", base, cells) => libraries.place(k, path, Number(base), Number(cells)),
  move: (k, _, ...modules) => k.run.host.move(k, modules as string[]),
  /** These three are for `engine/recorder.ts`, which hears of every request. In a run they do nothing. */
  private() {},
  excuse() {},
  watch_again() {},

  // Time
  alarm({ process: { clock } }, _, delay = "") {
    clock.alarm = /^\d{1,20}$/.test(delay) ? clock.read().monotonic + BigInt(delay) : undefined;
  },
  zone: (k) => encoder.encode(k.run.given.timeZone),

  // Python that starts Python
  spawn: (k, start, ...streams) => encoder.encode(k.run.host.spawn(k, start, streams.slice(0, 3).map(Number))),

  // Questions for the outside, which the journal answers if it can
  http: (k, payload) => k.run.ask({ kind: "http", payload }),
  call: (k, payload) => k.run.ask({ kind: "call", payload }),
  wait: (k, payload) => k.run.ask({ kind: "wait", payload }),

  // Facts for the result
  display: (k, bytes) => k.run.display(bytes),
  refuse: (k, _, kind, target = "") => k.run.refuse(denials.find((one) => one === kind) ?? fail(E.INVAL), target),
  starved: (k) => (k.starved = true),
  missing: (k, _, ...names) => k.run.miss(names as string[]),
  fatal_module: (k, _, name) => (k.diagnosis.fatalModule = name),
  wants_package: (k) => (k.diagnosis.wantsPackage = true),
  exception: (k, _, type = "", message = "", file = "", line = "") =>
    (k.diagnosis.exception = { type, message, file, line: Number(line) | 0 }),
};

export function request(k: Kernel, vectors: number, result: number): void {
  const { fields, tail } = readMessage(k.memory.read(...readVector(k, vectors, 0)));
  const [name = "", ...rest] = fields;
  k.run.host.admit(k, `request ${name}`);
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

/** The lasting part of a state: each cell, with all that it was given and a summary of what it did. */

import type { WrittenFiles } from "../contract/backend.ts";
import type { Replay, RunRequest, RunResult } from "../contract/types.ts";
import type { Chunk } from "./chunks.ts";
import { Counted } from "./counted.ts";
import { contentOf, costOf, type Edits } from "./files.ts";

/** A larger file is compared as it is. */
const MAX_MASKED_BYTES = 1024 * 1024;
const DIGEST_LENGTH = 64;

/** What a rebuild compares, in the order in which it reports a difference. */
export const ASPECTS = ["outcome", "output", "value", "files"] as const;
export type Summary = Record<(typeof ASPECTS)[number], string>;

/** A step's JSON. */
export interface CellRecord {
  request: Pick<RunRequest, "skill" | "argv" | "env" | "cwd"> & { cell: string };
  replay: Replay;
  /** The highest number that an input had. */
  inodes: number;
  summary: Summary;
}

export class Step extends Counted {
  readonly previous: Step | undefined;
  readonly record: Chunk;
  readonly stdin: Chunk | undefined;
  /** Each batch of them is laid over the files in turn, before the cell. */
  readonly edits: Edits[];
  /** How much the cell read of the host's folder. */
  readonly readBytes: number;
  /** Of the whole history up to here. */
  readonly bytes: number;

  constructor(previous: Step | undefined, record: Chunk, stdin: Chunk | undefined, edits: Edits[], readBytes: number) {
    const all = edits.flatMap(({ files, tmpFiles }) => [...files, ...tmpFiles]);
    super([previous, record, stdin, ...all.map(([, entry]) => contentOf(entry))]);
    this.previous = previous;
    this.record = record;
    this.stdin = stdin;
    this.edits = edits;
    this.readBytes = readBytes;
    const own = all.reduce((sum, edit) => sum + costOf(edit), record.size + (stdin?.size ?? 0) + readBytes);
    this.bytes = own + (previous?.bytes ?? 0);
  }
}

/** From the first cell on. */
export function stepsOf(last: Step | undefined): Step[] {
  const steps: Step[] = [];
  for (let step = last; step; step = step.previous) steps.push(step);
  return steps.reverse();
}

/** Objects' addresses, and the lines of libraries in tracebacks and warnings, belong to one runtime. */
const withoutAddresses = (text: string): string =>
  text
    .replace(/\bat 0x[\da-f]{4,16}\b/gi, "at 0x")
    .replace(/^ {2}File "(?:\/lib\/|\/packages\/|<frozen ).*\n(?: {4}.*\n){0,100}/gm, "")
    .replace(/^(\/(?:lib|packages)\/\S+):\d+:/gm, "$1:");

/** `inTmp` is what the cell wrote to `/tmp`. */
export function summaryOf(result: RunResult, inTmp: WrittenFiles, digest: (bytes: Uint8Array) => string): Summary {
  const brief = (text: string): string => (text.length < DIGEST_LENGTH ? text : digest(new TextEncoder().encode(text)));
  const ofFile = (bytes: Uint8Array): string =>
    bytes.length > MAX_MASKED_BYTES ? digest(bytes) : brief(withoutAddresses(new TextDecoder("latin1").decode(bytes)));
  const shown = result.displays.map((display) => display["text/plain"]);
  const written = Object.entries(result.files).map(([path, bytes]) => `${path}\0${ofFile(bytes)}`);
  for (const [path, bytes] of inTmp) written.push(`/tmp/${path}\0${ofFile(bytes)}`);
  return {
    outcome: `${result.exitCode} ${result.error?.exception?.type ?? ""}`,
    output: brief(withoutAddresses([result.stdout, result.stderr, ...shown].join("\0"))),
    value: brief(withoutAddresses(result.value ?? "")),
    files: brief([...written.sort(), ...result.deleted].join("\0")),
  };
}

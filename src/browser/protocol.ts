/** What the page and its workers send each other. */

import type { Parcel } from "../backends/wasm/parcel.ts";
import type { Answer, Question } from "../contract/job.ts";
import type { Limits } from "../contract/limits.ts";
import type { Report } from "../sandbox/engine/report.ts";
import type { Track } from "../sandbox/kernel/kernel.ts";

/** The image's data. Each part is a file of Zstandard. */
export type Part = "manifest" | "memory" | "sources";

export interface Asset {
  url: URL;
  bytes: number;
}

export type ToWorker =
  | { kind: "unpack"; manifest: Uint8Array; memory: Uint8Array }
  | { kind: "start"; module: WebAssembly.Module; sources: Uint8Array; limits: Limits }
  /** The only task of its worker. `interpreter` is gzip. */
  | { kind: "add barrier"; interpreter: Blob; cardTable: number }
  | { kind: "track"; module: WebAssembly.Module }
  /** Comes before a job that has packages, if the worker lacks any of it. */
  | { kind: "stock"; shelf: Map<string, Blob> }
  | { kind: "run"; parcel: Parcel }
  | { kind: "answer"; answer: Answer };

export type FromWorker =
  | { kind: "write"; writes: [Track, Uint8Array][] }
  | { kind: "ask"; question: Question }
  | { kind: "ready" }
  | { kind: "shelve"; key: string; blob: Blob }
  | { kind: "barrier"; wasm: Uint8Array<ArrayBuffer> }
  | { kind: "done"; report: Report; bloated: boolean }
  | { kind: "failed"; message: string };

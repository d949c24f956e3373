/** What the page and its workers send each other. */

import type { Limits } from "../contract/limits.ts";
import type { Denial } from "../contract/types.ts";
import type { Report, SandboxJob } from "../sandbox/engine/sandbox.ts";

/** The image's data. Each part is a file of Zstandard. */
export type Part = "manifest" | "memory" | "sources";

export interface Asset {
  url: URL;
  bytes: number;
}

/** A skill's files, by normalised relative path. Never changed once made. */
export type FileMap = ReadonlyMap<string, Uint8Array>;

export type ToWorker =
  | { kind: "unpack"; manifest: Uint8Array; memory: Uint8Array }
  | { kind: "start"; module: WebAssembly.Module; sources: Uint8Array; limits: Limits }
  /** The only task of its worker. `interpreter` is gzip. */
  | { kind: "add barrier"; interpreter: Blob; cardTable: number }
  | { kind: "track"; module: WebAssembly.Module }
  /** `files` comes only when the worker does not have them. */
  | { kind: "run"; job: SandboxJob; files: FileMap | undefined }
  | { kind: "forget"; root: string };

export type Recording =
  { kind: "write"; fd: 1 | 2; bytes: Uint8Array } | { kind: "deny"; denial: Denial } | { kind: "clear" };

export type FromWorker =
  | Recording
  | { kind: "ready" }
  | { kind: "barrier"; wasm: Uint8Array<ArrayBuffer> }
  | { kind: "done"; report: Report; littered: boolean }
  | { kind: "failed"; message: string };

/** The JSON form of requests and results, for `--json`, batches, queues and MCP. */

import { isUtf8 } from "node:buffer";
import { isMap } from "../contract/is-map.ts";
import { stringifyJson } from "../contract/json.ts";
import { invalid } from "../contract/refusal.ts";
import type { Display, FileInfo, FileValue, RunFailure, RunRequest, RunResult } from "../contract/types.ts";
import { readTime } from "./replay.ts";
import { notStarted } from "./result.ts";

/** UTF-8 travels as text, and anything else as base64. */
export type Content = string | { base64: string };

export type FileJson = Content | { data: Content; mode?: number; mtime?: string } | { link: string };

/** A time travels in ISO 8601. */
export type InfoJson = { mode: number; mtime: string };

export type RequestJson = Omit<
  RunRequest,
  "stdin" | "files" | "tmpFiles" | "now" | "signal" | "onOutput" | "functions"
> & {
  stdin?: Content;
  files?: Record<string, FileJson>;
  tmpFiles?: Record<string, FileJson>;
  now?: string;
};

export type ResultJson = Omit<
  RunFailure,
  "ok" | "error" | "displays" | "files" | "tmpFiles" | "fileInfo" | "tmpFileInfo" | "stdoutBytes" | "stderrBytes"
> & {
  ok: boolean;
  error?: RunFailure["error"];
  displays: Record<string, Content>[];
  files: Record<string, Content>;
  tmpFiles: Record<string, Content>;
  fileInfo: Record<string, InfoJson>;
  tmpFileInfo: Record<string, InfoJson>;
  /** Present only when the stream is not UTF-8, so that its text is not exact. */
  stdoutBase64?: string;
  stderrBase64?: string;
};

export const bufferOf = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** Below this, what escapes cost does not matter. */
const SMALL_BYTES = 65_536;

/** JSON takes six characters for a control character, so a large run of them is no text, though it is UTF-8. */
export function isText(bytes: Uint8Array): boolean {
  if (!isUtf8(bytes)) return false;
  if (bytes.length < SMALL_BYTES) return true;
  // A sample is enough. The step is prime, so that records of a round length do not fool it.
  let controls = 0;
  for (let at = 0; at < bytes.length; at += 17) {
    const byte = bytes[at] as number;
    if (byte < 32 && byte !== 9 && byte !== 10 && byte !== 13) controls++;
  }
  return controls * 17 < bytes.length / 8;
}

export function encodeContent(content: string | Uint8Array): Content {
  if (typeof content === "string") return content;
  return isText(content) ? bufferOf(content).toString() : { base64: bufferOf(content).toString("base64") };
}

/** Throws a `Refusal` for base64 that is damaged. */
export function decodeContent(content: Content): Uint8Array {
  if (typeof content === "string") return new TextEncoder().encode(content);
  const digits = content.base64.replace(/\s+/g, "");
  if (!/^[\w+/-]*={0,2}$/.test(digits) || digits.length % 4 === 1) invalid('A "base64" value is not base64.');
  return new Uint8Array(Buffer.from(digits, "base64"));
}

function mapValues<A, B>(record: Readonly<Record<string, A>>, map: (value: A) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value)]));
}

function encodeFile(file: FileValue): FileJson {
  if (typeof file === "string" || file instanceof Uint8Array) return encodeContent(file);
  return "data" in file ? { ...file, data: encodeContent(file.data), mtime: file.mtime?.toISOString() } : file;
}

/** Bytes always travel as base64, so that a reader can tell them from text. */
const encodeDisplay = (display: Display): Record<string, Content> =>
  mapValues(display, (form) => (typeof form === "string" ? form : { base64: bufferOf(form).toString("base64") }));

const encodeInfo = ({ mode, mtime }: FileInfo): InfoJson => ({ mode, mtime: mtime.toISOString() });

/** Leaves out `signal`, `onOutput` and `functions`. Throws a `Refusal` for a streamed `stdin`. */
export function requestToJson({
  stdin,
  files,
  tmpFiles,
  now,
  signal: _,
  onOutput: __,
  functions: ___,
  ...rest
}: RunRequest): RequestJson {
  if (typeof stdin === "object" && !(stdin instanceof Uint8Array)) invalid('"stdin" must be text or bytes here.');
  return {
    ...rest,
    stdin: stdin === undefined ? undefined : encodeContent(stdin),
    files: files && mapValues(files, encodeFile),
    tmpFiles: tmpFiles && mapValues(tmpFiles, encodeFile),
    now: now instanceof Date ? now.toISOString() : now,
  };
}

/** Decodes the base64 in parsed JSON. Whatever else is wrong with it is for `run()` to say. Throws a `Refusal`. */
export function requestFromJson(json: unknown): RunRequest {
  const decode = (value: unknown): unknown =>
    isMap(value) && typeof value.base64 === "string" ? decodeContent({ base64: value.base64 }) : value;
  if (!isMap(json)) return json as RunRequest;
  const decodeTime = (time: unknown): unknown => (typeof time === "string" ? readTime("mtime", time) : time);
  const decodeFile = (file: unknown): unknown =>
    isMap(file) && "data" in file ? { ...file, data: decode(file.data), mtime: decodeTime(file.mtime) } : decode(file);
  const decodeTree = (tree: unknown): unknown => (isMap(tree) ? mapValues(tree, decodeFile) : tree);
  const decoded = { stdin: decode(json.stdin), files: decodeTree(json.files), tmpFiles: decodeTree(json.tmpFiles) };
  return { ...json, ...decoded } as RunRequest;
}

/** Reads no `json`, which is parsed when it is first read. */
export function resultToJson(result: RunResult): ResultJson {
  const json: Record<string, unknown> = {};
  for (const field of Object.keys(result) as (keyof RunResult)[]) {
    if (field === "stdoutBytes" || field === "stderrBytes" || field === "json" || field === "state") continue;
    if (field === "files" || field === "tmpFiles") json[field] = mapValues(result[field], encodeContent);
    else if (field === "fileInfo" || field === "tmpFileInfo") json[field] = mapValues(result[field], encodeInfo);
    else if (field === "displays") json[field] = result[field].map(encodeDisplay);
    else json[field] = result[field];
  }
  if (!isUtf8(result.stdoutBytes)) json.stdoutBase64 = bufferOf(result.stdoutBytes).toString("base64");
  if (!isUtf8(result.stderrBytes)) json.stderrBase64 = bufferOf(result.stderrBytes).toString("base64");
  return json as ResultJson;
}

export interface ResultLine {
  text: string;
  /** False if the result was too large, and the text holds a failure that says so. */
  whole: boolean;
}

export const TOO_LARGE = "The result is too large for one line of JSON. Give the script less work.";

function lineOf(result: RunResult, labels: object): string {
  const record = { ...labels, ...resultToJson(result) };
  try {
    return `${stringifyJson({ ...record, json: result.json })}\n`;
  } catch {
    // A number such as 1e999, or very deep nesting, can be parsed but not written. It is still there in `stdout`.
    return `${stringifyJson(record)}\n`;
  }
}

/** A result as one line of JSON, after any `labels`. */
export function resultLine(result: RunResult, labels: object = {}): ResultLine {
  try {
    return { text: lineOf(result, labels), whole: true };
  } catch {
    // A string has at most 2^29 characters.
    const failure = notStarted({ code: "output_limit", message: TOO_LARGE }, result.backend);
    return {
      text: lineOf({ ...failure, runId: result.runId, exitCode: result.exitCode, replay: result.replay }, labels),
      whole: false,
    };
  }
}

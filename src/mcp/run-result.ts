/**
 * A run's result as a tool result. Some hosts show a model only the text, and others only the structured content, so
 * each says all that the model needs.
 */

import { isUtf8 } from "node:buffer";
import * as z from "zod";
import type { RunResult } from "../contract/types.ts";
import { quoted } from "../files/quote.ts";
import { bufferOf, type Content, encodeContent } from "../run/serialize.ts";
import { contentSchema } from "../tools/content.ts";
import { resultText } from "../tools/run-skill-script.ts";
import { clip, type ToolResult } from "../tools/tool.ts";
import { newRunId, type OutputStore, outputUri } from "./outputs.ts";
import { PAGE_LENGTH } from "./reading.ts";

const STDERR_LENGTH = 4000;
const FILES_LENGTH = 16_000;
const NAMES_LENGTH = 4000;
const MAX_NAMED = 10;

export const replaySchema = z.object({ now: z.string(), seed: z.number(), entropy: z.string() });

export const runOutput = z.object({
  ok: z.boolean(),
  exitCode: z.number().nullable(),
  stdout: z.string(),
  stderr: z.string(),
  stdoutBase64: z.string().optional().describe("The exact bytes, where they are not UTF-8."),
  stderrBase64: z.string().optional(),
  files: z.record(z.string(), contentSchema).describe("Written files that are small enough to include."),
  largeFiles: z.record(z.string(), z.number()).optional().describe("Other written files, with their size in bytes."),
  deleted: z.array(z.string()),
  backend: z.string(),
  denied: z.array(z.string()).describe("What the sandbox refused, even if the script went on."),
  replay: replaySchema.optional(),
  error: z.object({ code: z.string(), message: z.string() }).optional(),
  run: z.string().optional().describe("Present when something was cut or left out. For read_run_output."),
  savedIn: z.string().optional().describe("The folder that holds the written files, relative to the workspace."),
  notes: z.array(z.string()).optional(),
});
export type RunOutput = z.output<typeof runOutput>;

/** What the workspace adds to a result. */
export type Remarks = Pick<RunOutput, "savedIn" | "notes">;

/** Takes each item that still fits. */
function thatFit<Item>(items: readonly Item[], room: number, cost: (item: Item, room: number) => number): Item[] {
  return items.filter((item) => {
    const needed = cost(item, room);
    const fits = needed <= room;
    if (fits) room -= needed;
    return fits;
  });
}

const lengthOf = (content: Content): number => (typeof content === "string" ? content : content.base64).length;

/** Works only on what it includes, however large the result. */
export function toToolResult(result: RunResult, store: OutputStore, remarks: Remarks = {}): ToolResult {
  let run: string | undefined;
  const keep = (): string => {
    run ??= newRunId();
    return run;
  };
  const howToRead = (part: string, offset?: number): string =>
    `Call read_run_output with ${JSON.stringify({ run: keep(), part, offset })}.`;
  const cut = (part: "stdout" | "stderr", length: number): string =>
    result[part].length > length ? clip(result[part], howToRead(part, length / 2), length) : result[part];

  const written = Object.keys(result.files);
  const bytesOf = (path: string): Uint8Array => result.files[path] as Uint8Array;
  const small = thatFit(
    written,
    FILES_LENGTH,
    (path, room) =>
      // A character takes at most three bytes.
      path.length + 8 + (bytesOf(path).length > 3 * room ? room : lengthOf(encodeContent(bytesOf(path)))),
  );
  const files = Object.fromEntries(small.map((path) => [path, encodeContent(bytesOf(path))]));
  const large = written.filter((path) => !Object.hasOwn(files, path));
  const named = thatFit(large, NAMES_LENGTH, (path) => path.length + 12);
  const deleted = thatFit(result.deleted, NAMES_LENGTH, (path) => path.length + 3);
  // `json` would repeat stdout, and its integers past 2^53 would not survive a client's parser.
  const { ok, exitCode, backend, denied, replay } = result;
  const output: RunOutput = {
    ok,
    exitCode,
    stdout: cut("stdout", PAGE_LENGTH),
    stderr: cut("stderr", STDERR_LENGTH),
    files,
    deleted,
    backend,
    denied,
    replay,
    error: result.error && { code: result.error.code, message: result.error.message },
    savedIn: remarks.savedIn,
  };

  const notes = [...(remarks.notes ?? [])];
  for (const stream of ["stdout", "stderr"] as const) {
    const bytes = result[`${stream}Bytes`];
    if (isUtf8(bytes)) continue;
    if (bytes.length <= 0.75 * STDERR_LENGTH) output[`${stream}Base64`] = bufferOf(bytes).toString("base64");
    else notes.push(`${stream} is not UTF-8. ${howToRead(`${stream}.bin`)}`);
  }
  if (result.denied.length > 0) notes.push(`The sandbox refused: ${result.denied.join(", ")}.`);
  if (written.length > 0 && remarks.savedIn === undefined) {
    notes.push(`The script wrote ${quoted(written)}, not saved on disk. ${howToRead(`files/${written[0]}`)}`);
  }
  if (large.length > 0) {
    keep();
    output.largeFiles = Object.fromEntries(named.map((path) => [path, bytesOf(path).length]));
  }
  if (named.length < large.length || deleted.length < result.deleted.length) {
    notes.push(`Not all written and removed files are listed. ${howToRead("index")}`);
  }
  if (notes.length > 0) output.notes = notes;

  const text = ok ? output.stdout.trim() : resultText(result);
  const onlyStderr =
    text === "" && output.stderr !== "" ? [`The script printed only to stderr:\n${output.stderr}`] : [];
  const links: ToolResult["links"] = [];
  if (run !== undefined) {
    const { stdout, stderr, stdoutBytes, stderrBytes } = result;
    store.set(run, { stdout, stderr, stdoutBytes, stderrBytes, files: result.files, deleted: result.deleted });
    output.run = run;
    for (const path of remarks.savedIn === undefined ? named.slice(0, MAX_NAMED) : []) {
      links.push({ uri: outputUri(run, `files/${path}`), name: path, size: bytesOf(path).length });
    }
  }
  return { text, isError: !ok, remark: [...notes, ...onlyStderr].join("\n"), structured: output, links };
}

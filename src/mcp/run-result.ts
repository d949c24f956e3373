/**
 * A run's result as a tool result. Some hosts show a model only the text, and others only the structured content, so
 * each says all that the model needs.
 */

import * as z from "zod";
import type { RunResult } from "../contract/types.ts";
import { type Content, resultToJson } from "../run/serialize.ts";
import { contentSchema } from "../tools/content.ts";
import { resultText } from "../tools/run-skill-script.ts";
import { clip, type ToolResult } from "../tools/tool.ts";
import { lengthOf, newRunId, type OutputStore, outputUri } from "./outputs.ts";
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

/** The script chose these names, so they are quoted. */
export function quoted(paths: readonly string[]): string {
  const shown = paths.slice(0, MAX_NAMED).map((path) => JSON.stringify(path.slice(0, 300)));
  return shown.join(", ") + (paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : "");
}

/** Takes each item that still fits. */
function thatFit<Item>(items: readonly Item[], room: number, cost: (item: Item) => number): Item[] {
  return items.filter((item) => {
    const fits = cost(item) <= room;
    if (fits) room -= cost(item);
    return fits;
  });
}

export function toToolResult(result: RunResult, store: OutputStore, remarks: Remarks = {}): ToolResult {
  // `json` would repeat stdout, and its integers past 2^53 would not survive a client's parser.
  const { json: _, missing: __, stdoutBase64, stderrBase64, ...whole } = resultToJson(result);
  let run: string | undefined;
  const keep = (): string => {
    run ??= newRunId();
    return run;
  };
  const howToRead = (part: string, offset?: number): string =>
    `Call read_run_output with ${JSON.stringify({ run: keep(), part, offset })}.`;
  const cut = (part: "stdout" | "stderr", length: number): string =>
    whole[part].length > length ? clip(whole[part], howToRead(part, length / 2), length) : whole[part];

  const written = Object.entries(whole.files);
  const small = thatFit(written, FILES_LENGTH, ([path, content]) => path.length + lengthOf(content) + 8);
  const files = Object.fromEntries(small);
  const large = written.map(([path]) => path).filter((path) => !Object.hasOwn(files, path));
  const named = thatFit(large, NAMES_LENGTH, (path) => path.length + 12);
  const deleted = thatFit(whole.deleted, NAMES_LENGTH, (path) => path.length + 3);
  const sizeOf = (path: string): number => result.files[path]?.length ?? 0;
  const output: RunOutput = {
    ...whole,
    stdout: cut("stdout", PAGE_LENGTH),
    stderr: cut("stderr", STDERR_LENGTH),
    files,
    deleted,
    ...remarks,
  };

  const notes = [...(remarks.notes ?? [])];
  const parts = new Map<string, Content>();
  for (const [stream, base64] of [
    ["stdout", stdoutBase64],
    ["stderr", stderrBase64],
  ] as const) {
    if (base64 === undefined) continue;
    parts.set(`${stream}.bin`, { base64 });
    if (base64.length <= STDERR_LENGTH) output[`${stream}Base64`] = base64;
    else notes.push(`${stream} is not UTF-8. ${howToRead(`${stream}.bin`)}`);
  }
  if (result.denied.length > 0) notes.push(`The sandbox refused: ${result.denied.join(", ")}.`);
  if (written.length > 0 && remarks.savedIn === undefined) {
    const paths = written.map(([path]) => path);
    notes.push(`The script wrote ${quoted(paths)}, not saved on disk. ${howToRead(`files/${paths[0]}`)}`);
  }
  if (large.length > 0) {
    keep();
    output.largeFiles = Object.fromEntries(named.map((path) => [path, sizeOf(path)]));
  }
  if (named.length < large.length || deleted.length < whole.deleted.length) {
    notes.push(`Not all written and removed files are listed. ${howToRead("index")}`);
  }
  if (notes.length > 0) output.notes = notes;

  const text = result.ok ? resultText({ ...result, stdout: output.stdout }) : resultText(result);
  const onlyStderr =
    text === "" && output.stderr !== "" ? [`The script printed only to stderr:\n${output.stderr}`] : [];
  const links: ToolResult["links"] = [];
  if (run !== undefined) {
    const index = [
      ...written.map(([path]) => `wrote ${JSON.stringify(path)}, ${sizeOf(path)} bytes`),
      ...whole.deleted.map((path) => `removed ${JSON.stringify(path)}`),
    ];
    parts.set("stdout", whole.stdout).set("stderr", whole.stderr).set("index", index.join("\n"));
    for (const [path, file] of written) parts.set(`files/${path}`, file);
    store.set(run, parts);
    output.run = run;
    for (const path of remarks.savedIn === undefined ? named.slice(0, MAX_NAMED) : []) {
      links.push({ uri: outputUri(run, `files/${path}`), name: path, size: sizeOf(path) });
    }
  }
  return { text, isError: !result.ok, remark: [...notes, ...onlyStderr].join("\n"), structured: output, links };
}

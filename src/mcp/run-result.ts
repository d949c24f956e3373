/**
 * A run's result as a tool result. Some hosts show a model only the text, and others only the structured content, so
 * each says all that the model needs.
 */

import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { Refusal } from "../contract/refusal.ts";
import type { RunError, RunResult } from "../contract/types.ts";
import { quoted } from "../files/quote.ts";
import { remarksOn } from "../run/remarks.ts";
import { notStarted } from "../run/result.ts";
import { bufferOf, type Content, encodeContent } from "../run/serialize.ts";
import { contentSchema } from "../tools/content.ts";
import { presentDisplays } from "../tools/displays.ts";
import { reportOf, textWithin } from "../tools/run-skill-script.ts";
import { clip, type ToolResult } from "../tools/tool.ts";
import { PICTURE_BYTES, shrinkToFit, weigh } from "./hosts.ts";
import { type JournalStore, keepReplay, replaySchema } from "./journals.ts";
import { newRunId, type OutputStore, outputUri } from "./outputs.ts";
import { toCallResult } from "./tool.ts";

const MAX_NAMED = 10;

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
  refused: z.array(z.object({ kind: z.string(), target: z.string() })).describe("The same, with what was asked for."),
  missingModules: z.array(z.string()).describe("What the script failed to import, even if it went on."),
  replay: replaySchema.optional(),
  error: z
    .object({
      code: z.string(),
      message: z.string(),
      limit: z.string().optional(),
      exception: z.object({ type: z.string(), message: z.string(), file: z.string(), line: z.number() }).optional(),
    })
    .optional(),
  run: z.string().optional().describe("Present when something was cut or left out. For read_run_output."),
  runId: z.string().optional().describe("Its id in the server's log."),
  savedIn: z.string().optional().describe("The folder that holds the written files, relative to the workspace."),
  notes: z.array(z.string()).optional(),
});
export const sessionOutput = runOutput.extend({
  value: z.string().optional().describe("The value of a cell's last expression."),
  session: z.string().optional().describe("Pass it as session to go on from this call."),
});
export type RunOutput = z.output<typeof sessionOutput>;

/** What the workspace and the session add to a result. */
export type Remarks = Pick<RunOutput, "savedIn" | "notes" | "session"> & {
  /** Why the session does not have a step that ran. It makes the call an error. */
  failure?: string | undefined;
  /** Whether stdout is what a terminal showed, which is the text of a failure too. */
  isTerminal?: boolean;
  /** Whether all that was left in `/tmp` is saved. */
  savedTmp?: boolean;
};

/** The result of a call that started no run. */
export const refused = (error: unknown): RunResult =>
  notStarted({ code: error instanceof Refusal ? error.code : "invalid_request", message: (error as Error).message });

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

/**
 * A result with a pointer to more fits whole, so that no host cuts the pointer away. One that leaves nothing out need
 * only fit in each of its two forms.
 */
export function toToolResult(
  result: RunResult,
  { outputs: store, journals }: { outputs: OutputStore; journals: JournalStore },
  maxBytes: number,
  remarks: Remarks = {},
): ToolResult {
  const id = newRunId();
  const fits = (made: ToolResult): boolean => {
    // Hosts count pictures apart from text.
    const whole = toCallResult({ ...made, images: [] });
    return (made.structured?.run ? [whole] : [whole.content, whole.structuredContent]).every(
      (part) => weigh(part) <= maxBytes,
    );
  };
  const replay = result.replay && keepReplay(result.replay, id, journals);
  const made = shrinkToFit(maxBytes, (room) => abridge(result, replay, id, room, remarks), fits);
  const { stdout, stderr, stdoutBytes, stderrBytes, value, displays, files, tmpFiles, deleted } = result;
  if (made.structured?.run)
    store.set(id, { stdout, stderr, stdoutBytes, stderrBytes, value, displays, files, tmpFiles, deleted });
  return made;
}

/** Gives stdout `room` characters, and the rest shares of that. Works only on what it includes. */
function abridge(
  result: RunResult,
  replay: RunOutput["replay"],
  id: string,
  room: number,
  remarks: Remarks,
): ToolResult {
  // Even, because a cut text keeps two halves.
  const share = (part: number): number => 2 * Math.ceil((room * part) / 2);
  let run: string | undefined;
  const keep = (): string => {
    run = id;
    return id;
  };
  const howToRead = (part: string, offset?: number): string =>
    `Call read_run_output with ${JSON.stringify({ run: keep(), part, offset })}.`;
  const cut = (part: "stdout" | "stderr" | "value", length: number): string => {
    const whole = result[part] ?? "";
    return whole.length > length ? clip(whole, howToRead(part, length / 2), length) : whole;
  };

  const written = Object.keys(result.files);
  const bytesOf = (path: string): Uint8Array => result.files[path] as Uint8Array;
  const small = thatFit(
    written,
    share(1 / 2),
    (path, room) =>
      // A character takes at most three bytes.
      path.length + 8 + (bytesOf(path).length > 3 * room ? room : lengthOf(encodeContent(bytesOf(path)))),
  );
  const files = Object.fromEntries(small.map((path) => [path, encodeContent(bytesOf(path))]));
  const large = written.filter((path) => !Object.hasOwn(files, path));
  const named = thatFit(large, share(1 / 8), (path) => path.length + 12);
  const deleted = thatFit(result.deleted, share(1 / 8), (path) => path.length + 3);
  // `json` would repeat stdout, and its integers past 2^53 would not survive a client's parser.
  const { ok, exitCode, backend, denied, refused, missingModules } = result;
  const { session, failure, isTerminal } = remarks;
  const error: RunError | undefined = result.error ?? (failure ? { code: "crashed", message: failure } : undefined);
  const output: RunOutput = {
    ok: !error,
    exitCode,
    stdout: cut("stdout", share(1)),
    stderr: cut("stderr", share(1 / 4)),
    value: result.value === undefined ? undefined : cut("value", share(1)),
    session,
    files,
    deleted,
    backend,
    denied,
    refused,
    missingModules,
    replay,
    error: error && {
      code: error.code,
      message: clip(error.message, "", share(1 / 2)),
      limit: error.limit,
      exception: error.exception && { ...error.exception, message: clip(error.exception.message, "", share(1 / 16)) },
    },
    savedIn: remarks.savedIn,
    ...(result.runId && { runId: result.runId }),
  };

  const notes = [...(failure ? [failure] : []), ...(remarks.notes ?? [])];
  for (const stream of ["stdout", "stderr"] as const) {
    // The text of a failure has only the end of each stream, without the marker.
    if (!ok && !isTerminal && output[stream] !== result[stream]) notes.push(`${stream} is cut. ${howToRead(stream)}`);
    const bytes = result[`${stream}Bytes`];
    if (isUtf8(bytes)) continue;
    if (bytes.length <= share(1 / 8)) output[`${stream}Base64`] = bufferOf(bytes).toString("base64");
    else notes.push(`${stream} is not UTF-8. ${howToRead(`${stream}.bin`)}`);
  }
  const shown = presentDisplays(result, { pictureBytes: PICTURE_BYTES, length: share(1 / 2), advice: "See below." });
  // A host that shows only the structured content drops the pictures, so the way to them is always given.
  if (shown.text) notes.push(shown.text, `Each display can be read by its number. ${howToRead("displays/1")}`);
  notes.push(...remarksOn(result));
  const inTmp = Object.keys(result.tmpFiles).filter((path) => !path.endsWith("/"));
  if (inTmp.length > 0 && !remarks.savedTmp) {
    const [first, ...more] = inTmp.map((path) => `/tmp/${path}`) as [string];
    const others = more.length > 0 ? ` and ${more.length} more` : "";
    const lasting = session ? "/tmp lasts only in this session." : "/tmp does not last.";
    notes.push(`${lasting} The script left ${quoted([first])}${others} there. ${howToRead(others ? "index" : first)}`);
  }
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

  const printed = isTerminal
    ? [output.stdout.trimEnd(), result.error && output.error?.message]
    : [output.stdout.trim(), output.value];
  const text = ok || isTerminal ? printed.filter(Boolean).join("\n") : textWithin(result, Math.min(4000, share(1 / 4)));
  // A notebook shows a cell's warnings, logs and test reports, which may be all that says that its value is wrong.
  const isCell = session !== undefined && !isTerminal;
  const label = isCell && ok ? "stderr:" : text === "" && "The script printed only to stderr:";
  const stderr = label && output.stderr !== "" && `${label}\n${output.stderr}`;
  const links: ToolResult["links"] = [];
  if (run !== undefined) {
    output.run = run;
    for (const path of remarks.savedIn === undefined ? named.slice(0, MAX_NAMED) : []) {
      links.push({ uri: outputUri(run, `files/${path}`), name: path, size: bytesOf(path).length });
    }
  }
  return {
    text,
    isError: !output.ok,
    remark: [...notes, stderr, !isTerminal && reportOf(result, output.stdout), session && `session: ${session}`]
      .filter(Boolean)
      .join("\n"),
    images: shown.images,
    structured: output,
    links,
  };
}

import { isUtf8 } from "node:buffer";
import { isMap } from "../contract/is-map.ts";
import { parseJson } from "../contract/json.ts";
import { invalid } from "../contract/refusal.ts";
import type { RunFailure, Runner, RunRequest, RunResult } from "../contract/types.ts";
import { notStarted } from "../run/result.ts";
import { requestFromJson, resultLine, TOO_LARGE } from "../run/serialize.ts";
import { type Line, readLines } from "./lines.ts";
import { mapInOrder } from "./ordered.ts";
import type { Tally } from "./progress.ts";

export interface BatchOptions {
  runner: Runner;
  /** Fields for the lines that leave them out. */
  defaults: Partial<RunRequest>;
  /** Throws for a line's request that must not run. */
  check?(request: RunRequest): Promise<void>;
  /** Runs handed to the runner at once. */
  concurrency: number;
  maxLineBytes: number;
  /** Updated as lines finish. */
  tally: Tally;
  /** No more lines are started after it fires. */
  signal?: AbortSignal;
  /** Gets one line of JSON for each request, in the input's order. */
  write(text: string): Promise<void>;
}

/** Runs each line of a JSON Lines stream. A bad line gets a failed result of its own. */
export async function runBatch(input: AsyncIterable<Uint8Array>, options: BatchOptions): Promise<void> {
  const { runner, defaults, concurrency, maxLineBytes, tally, signal, write } = options;

  async function runLine(line: Line): Promise<string> {
    if (signal?.aborted) return "";
    let id: unknown;
    let result: RunResult;
    try {
      const text = textOf(line, maxLineBytes);
      if (text === "") return "";
      const { id: given, ...fields } = objectIn(text);
      if (given !== undefined && !isId(given)) invalid('"id" must be a string or a number.');
      id = given;
      const request = withDefaults(requestFromJson(fields), defaults);
      await options.check?.(request);
      result = await runner.run(request);
    } catch (error) {
      result = notStarted({ code: "invalid_request", message: (error as Error).message });
    } finally {
      tally.bytes += line.size;
    }
    const { text, whole } = resultLine(result, { line: line.number, id });
    const message = whole ? result.error && summaryOf(result) : TOO_LARGE;
    if (result.ok && tally.missingModules.size < 100)
      for (const name of result.missingModules) tally.missingModules.add(name);
    tally.done++;
    if (message !== undefined) {
      tally.failed++;
      const isFirst = line.number < (tally.firstFailure?.line ?? Number.POSITIVE_INFINITY);
      if (isFirst) tally.firstFailure = { line: line.number, message };
    }
    return text;
  }

  const window = { running: concurrency, ahead: Math.max(4096, concurrency), bytes: 32 * 1024 * 1024 };
  await mapInOrder(readLines(input, maxLineBytes), runLine, write, window);
}

/** Without what the script printed. */
const summaryOf = ({ error, exitCode }: RunFailure): string =>
  error.summary ?? (exitCode === null ? error.message : `The script exited with code ${exitCode}.`);

const isId = (value: unknown): boolean =>
  typeof value === "string" || typeof value === "bigint" || Number.isFinite(value);

function textOf({ bytes }: Line, maxLineBytes: number): string {
  if (!bytes) invalid(`The line is longer than ${maxLineBytes} bytes. Give it less input, or raise limits.inputBytes.`);
  if (!isUtf8(bytes) || bytes.includes(0)) invalid("The line is not UTF-8. Save the file as UTF-8.");
  // This also removes a byte order mark.
  return bytes.toString().trim();
}

function objectIn(text: string): Record<string, unknown> {
  const expected = "It must be one whole JSON object.";
  let value: unknown;
  try {
    value = parseJson(text);
  } catch (error) {
    invalid(`The line is not JSON (${(error as Error).message}). ${expected}`);
  }
  if (!isMap(value)) invalid(`The line is not an object. ${expected}`);
  return value;
}

/** A line's field replaces the default, and that of its alternative. `env` and `files` are merged. */
function withDefaults(request: RunRequest, defaults: Partial<RunRequest>): RunRequest {
  const merged: Record<string, unknown> = { ...defaults };
  if ((request.script ?? request.module ?? request.code ?? request.main) !== undefined) {
    merged.script = merged.module = merged.code = merged.main = undefined;
  }
  if (request.args !== undefined || request.argv !== undefined) merged.args = merged.argv = undefined;
  for (const [field, value] of Object.entries(request)) {
    const merges = (field === "env" || field === "files") && value?.constructor === Object;
    if (value !== undefined) merged[field] = merges ? { ...defaults[field], ...value } : value;
  }
  return merged as unknown as RunRequest;
}

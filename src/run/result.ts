import { emptyOutcome, type FileAttributes, type Outcome } from "../contract/backend.ts";
import { parseJson } from "../contract/json.ts";
import {
  type BackendName,
  type Display,
  denials,
  type RunError,
  type RunFailure,
  type RunResult,
} from "../contract/types.ts";
import { clampTime } from "../files/times.ts";
import { decodeDisplays, type Shown } from "./displays.ts";

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
/** Longer output is decoded and parsed only if the caller asks, since that can hold up the event loop for seconds. */
const EAGER_BYTES = 64 * 1024;

/** Sets a property now, or with `later` when it is first read. */
export function derive(result: object, key: string, later: boolean, compute: () => unknown): void {
  const set = (value: unknown): void =>
    void Reflect.defineProperty(result, key, { value, writable: true, enumerable: true, configurable: true });
  const get = (): unknown => {
    const value = compute();
    set(value);
    return value;
  };
  if (later) Object.defineProperty(result, key, { get, set, enumerable: true, configurable: true });
  else {
    const value = compute();
    if (value !== undefined) (result as Record<string, unknown>)[key] = value;
  }
}

function addDisplays(result: RunResult, bytes: Uint8Array): void {
  let shown: Required<Shown> | undefined;
  const decoded = (): Required<Shown> => (shown ??= decodeDisplays(bytes));
  const later = bytes.length > EAGER_BYTES;
  derive(result, "displays", later, () => decoded().displays);
  derive(result, "displayOffsets", later, () => (decoded().displays.length > 0 ? decoded().displayOffsets : undefined));
}

function jsonIn(text: string): unknown {
  try {
    return /^\s*[[{"\dtfn-]/.test(text) ? parseJson(text) : undefined;
  } catch {
    return undefined;
  }
}

function infoOf(attributes: FileAttributes | undefined): RunResult["fileInfo"] {
  if (!attributes?.length) return {};
  return Object.fromEntries(
    attributes.map(([path, { mode, mtimeMs }]) => [path, { mode: mode & 0o777, mtime: new Date(clampTime(mtimeMs)) }]),
  );
}

export function resultOf(
  outcome: Omit<Outcome, "ending">,
  backend: BackendName,
  exitCode: number | null,
  error: RunError | undefined,
): RunResult {
  const { stdout, stderr, displays, refused } = outcome;
  const result = {
    ok: !error,
    exitCode,
    stdout: "",
    stderr: "",
    stdoutBytes: stdout,
    stderrBytes: stderr,
    displays: [] as Display[],
    files: Object.fromEntries(outcome.files),
    tmpFiles: Object.fromEntries(outcome.tmpFiles),
    fileInfo: infoOf(outcome.attributes),
    tmpFileInfo: infoOf(outcome.tmpAttributes),
    deleted: outcome.deleted,
    backend,
    denied: denials.filter((denial) => refused.some(({ kind }) => kind === denial)),
    refused,
    missingModules: outcome.missingModules ?? [],
  } as RunResult;
  if (outcome.tmpLinks?.length) result.tmpLinks = Object.fromEntries(outcome.tmpLinks);
  if (outcome.bash) result.bash = outcome.bash;
  // It is for our own front ends, which know what else those folders hold, so it is no part of a result's JSON.
  if (outcome.listed?.length) Object.defineProperty(result, "listed", { value: outcome.listed });
  if (outcome.missing?.length) result.missing = outcome.missing;
  if (stderr.length > 0) derive(result, "stderr", stderr.length > EAGER_BYTES, () => decoder.decode(stderr));
  if (displays?.length) addDisplays(result, displays);
  derive(result, "stdout", stdout.length > EAGER_BYTES, () => decoder.decode(stdout));
  derive(result, "json", stdout.length > EAGER_BYTES, () => jsonIn(result.stdout));
  if (error) result.error = error;
  return result;
}

/** The result of a request whose script never started. */
export function notStarted(error: RunError, backend: BackendName = "sandbox"): RunFailure {
  return resultOf(emptyOutcome({ kind: "closed" }), backend, null, error) as RunFailure;
}

import * as z from "zod/mini";
import { Deadline, type InputFile, type Job } from "../contract/job.ts";
import { stringifyJson } from "../contract/json.ts";
import type { Limits } from "../contract/limits.ts";
import { invalid } from "../contract/refusal.ts";
import type { Replay, RunRequest } from "../contract/types.ts";
import { InputBudget } from "../files/budget.ts";
import { byteLength } from "../files/bytes.ts";
import { keptIn } from "../files/kept.ts";
import { isText } from "../files/paths.ts";
import { StateHandle } from "../states/state.ts";
import { checker } from "./check.ts";
import { filesField, isContent, readFiles, takeContent } from "./input-files.ts";
import { dropObservedTimes, IN_TMP, recordTimes, restoreTimes } from "./input-times.ts";
import { type CommonOptions, functionsField, timeZoneField } from "./options.ts";
import { MAX_CALLER } from "./record.ts";
import { ISO_TIME, isReplay, pinReplay } from "./replay.ts";

const NO_BYTES = new Uint8Array();

const text = z.custom(isText);
const name = z.custom((value) => isText(value) && value !== "" && (value as string).length < 4096);
const dottedName = z.string().check(z.regex(/^[\p{L}\p{N}_-]+(\.[\p{L}\p{N}_-]+)*$/u));
const absolutePath = z.string().check(z.startsWith("/"), z.maxLength(4095), z.refine(isText));

const problemWith = checker("The request", {
  skill: [name, "a skill's name"],
  script: [name, "a script's file name or path"],
  module: [dottedName, "a dotted module name"],
  code: [z.string(), "Python source, as a string"],
  cell: [z.string(), "Python source, as a string"],
  state: [z.instanceof(StateHandle), 'a result\'s "state", or what loadState gave'],
  replaceFiles: [z.boolean(), "true or false"],
  main: [
    z.union([z.strictObject({ file: absolutePath }), z.strictObject({ module: name })]),
    "{ file } with an absolute path in the sandbox, or { module }",
  ],
  bash: [
    z.strictObject({ line: text, skills: z.optional(z.array(name)), hidden: z.optional(z.array(absolutePath)) }),
    "{ line, skills, hidden }, with text without NUL, skills' names and absolute paths",
  ],
  fallback: [z.literal("confined"), '"confined"'],
  cwd: [absolutePath, "an absolute path in the sandbox"],
  args: [z.unknown(), "JSON"],
  argv: [z.array(text), "a list of strings without NUL"],
  stdin: [z.custom((value) => isContent(value) || Symbol.asyncIterator in Object(value)), "text, bytes or a stream"],
  env: [z.record(z.string().check(z.regex(/^[^=\0]+$/)), text), "an object of variable names and strings"],
  files: filesField,
  tmpFiles: filesField,
  now: [z.union([z.date(), z.string().check(z.regex(ISO_TIME))]), "a Date or an ISO 8601 string"],
  seed: [z.int(), "an integer"],
  entropy: [z.string().check(z.minLength(1), z.maxLength(1024)), "a string of 1 to 1,024 characters"],
  timeZone: timeZoneField,
  fileTimes: [z.record(z.string(), z.string().check(z.regex(ISO_TIME))), "an object of paths and ISO 8601 strings"],
  timeoutMs: [z.number().check(z.positive()), "a positive number of milliseconds"],
  signal: [z.instanceof(AbortSignal), "an AbortSignal"],
  onOutput: [z.custom((value) => typeof value === "function"), "a function"],
  // Each entry is checked when the run comes to it.
  journal: [z.custom(Array.isArray), 'the list in a result\'s "replay"'],
  functions: functionsField,
  caller: [z.string().check(z.maxLength(MAX_CALLER)), "a string of at most 1,024 characters"],
  session: [z.string().check(z.maxLength(MAX_CALLER)), "a string of at most 1,024 characters"],
});

/** The part of a job that a request gives as it is. */
export type Inputs = Pick<Job, "argv" | "env" | "stdin" | "tmpFiles" | "deadline" | "inputTimeMs" | "workspace"> & {
  files: Map<string, InputFile>;
  replay: Replay;
  budget: InputBudget;
};

type Defaults = Pick<CommonOptions, "deterministic" | "timeZone">;

/** Checks a request and fills in its defaults. Throws a `Refusal`. */
export function readRequest(request: RunRequest, limits: Limits, defaults: Defaults = {}): Inputs {
  const unlessKept = (files: object | undefined): unknown => (keptIn(files) ? undefined : files);
  const lasting = keptIn(request?.files);
  const problem = problemWith(
    lasting ? { ...request, files: undefined, tmpFiles: unlessKept(request.tmpFiles) } : request,
  );
  if (problem) invalid(problem);
  const {
    script,
    module,
    code,
    cell,
    main,
    bash,
    args,
    env = {},
    stdin = NO_BYTES,
    timeoutMs = limits.timeoutMs,
  } = request;
  if (request.skill === undefined && (code ?? cell ?? main ?? bash) === undefined)
    invalid(`"skill" must be a skill's name, but is missing.`);
  if ([script, module, code, cell, main, bash].filter((entry) => entry !== undefined).length !== 1) {
    invalid('Give either "script" or "module", or else "code" or "cell".');
  }
  if (request.state && cell === undefined) invalid('"state" is where a "cell" starts. Scripts and code start afresh.');
  if (args !== undefined && request.argv !== undefined) invalid('Give "args" or "argv", not both.');
  if (timeoutMs > limits.maxTimeoutMs) {
    invalid(`"timeoutMs" may be at most ${limits.maxTimeoutMs} (limits.maxTimeoutMs), but is ${timeoutMs}.`);
  }

  const budget = new InputBudget(limits);
  if (bash) budget.spend(byteLength(bash.line));
  if (code !== undefined) checkCode("code", code, budget);
  if (cell !== undefined) checkCode("cell", cell, budget);
  if (typeof args === "string" && args.length > limits.inputBytes) budget.spend(args.length);
  const argv = args === undefined ? [...(request.argv ?? [])] : [argsText(args)];
  for (const word of [...argv, ...Object.entries(env).flat()]) budget.spend(byteLength(word) + 1);

  const { deterministic = false } = defaults;
  const isFixed = deterministic || isReplay(request);
  const { now = lasting && !deterministic ? new Date(lasting.now()) : undefined, seed, entropy, fileTimes } = request;
  const replay = pinReplay({ now, seed, entropy }, deterministic);
  const zone = env.TZ === undefined ? (request.timeZone ?? (isFixed ? undefined : defaults.timeZone)) : undefined;
  if (zone !== undefined && zone !== "UTC") replay.timeZone = zone;

  const files = readFiles("files", request.files, budget);
  const tmpFiles = readFiles("tmpFiles", request.tmpFiles, budget);
  if (files.size + tmpFiles.size > 0) {
    if (fileTimes ? !lasting : isFixed) for (const inputs of [files, tmpFiles]) dropObservedTimes(inputs);
    if (fileTimes) {
      restoreTimes(files, "", fileTimes);
      restoreTimes(tmpFiles, IN_TMP, fileTimes);
    }
    // A workspace's files bring their times to a replay themselves, and listing them all would slow every step.
    if (fileTimes || !isFixed) replay.fileTimes = lasting && !fileTimes ? {} : recordTimes(files, tmpFiles);
  }

  return {
    argv,
    env: { ...env },
    workspace: lasting?.id,
    files,
    tmpFiles,
    inputTimeMs: replay.fileTimes && Date.parse(replay.now),
    stdin: isContent(stdin) ? takeContent(stdin, budget) : stdin,
    deadline: new Deadline(timeoutMs),
    budget,
    replay,
  };
}

function checkCode(field: string, code: string, budget: InputBudget): void {
  budget.spend(code.length);
  budget.spend(byteLength(code) - code.length);
  if (isText(code)) return;
  const at = code.search(/\0|\p{Surrogate}/u);
  const what = code[at] === "\0" ? "a NUL character" : "half of a surrogate pair";
  invalid(`"${field}" has ${what} on line ${code.slice(0, at).split("\n").length}. Write it as an escape.`);
}

function argsText(args: unknown): string {
  try {
    if (typeof args !== "string") return stringifyJson(args);
    JSON.parse(args);
    if (args.isWellFormed()) return args;
    throw new Error("it has half of a surrogate pair");
  } catch (error) {
    const reason = error instanceof RangeError ? "it is circular, or nested too deeply" : (error as Error).message;
    return invalid(`"args" must be a JSON value or a string of JSON: ${reason}. For plain arguments use "argv".`);
  }
}

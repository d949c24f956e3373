/** The public contract of `run()`, the same in Node, in the browser and over a queue. */

import type { Limits } from "./limits.ts";
import type { InstalledPackage } from "./packages.ts";

export interface FileInfo {
  /** Permission bits. They never include set-user-ID, set-group-ID or sticky. */
  mode: number;
  /** When it was last modified. */
  mtime: Date;
}

/**
 * Text or bytes; the same with a mode (default: 0o644) and a time (default: the run's `now`); or a symbolic link, which
 * is never followed on the host.
 */
export type FileValue = string | Uint8Array | ({ data: string | Uint8Array } & Partial<FileInfo>) | { link: string };

export type OutputListener = (stream: "stdout" | "stderr", bytes: Uint8Array) => void;

/** What a script calls as `host.name(...)`, or awaits as `async_host.name(...)`. Its keywords are `input`, and the result must be JSON. */
// biome-ignore lint/suspicious/noExplicitAny: each function declares the input that it expects
export type HostFunction = (input: any, context: { signal: AbortSignal }) => unknown;

/** A file in the sandbox to run as `python file` does, or a module to run as `python -m module` does. */
export type Main = { file: string } | { module: string };

/** A command line for real bash. What it prints on either stream is in `stdout`, in order. */
export interface BashLine {
  line: string;
  /** Besides the request's `skill`, the skills that it sees at `/skills/<name>`, read-only and without their private files. */
  skills?: readonly string[];
  /** The absolute paths of files, among the inputs or in those skills, that it does not see. */
  hidden?: readonly string[];
}

/** What a shell carries from one line to the next. A request takes both fields. */
export interface ShellMemory {
  cwd: string;
  /** The exported variables that the request or the line has set. */
  env: Record<string, string>;
}

/** What a line of bash leaves, besides what any run does. */
export interface BashResult {
  /** The target of each link that it made or changed in the working directory. */
  links: Record<string, string>;
  /** Absent if bash did not get to its end, as after `exec`. */
  memory?: ShellMemory;
}

export interface RunRequest {
  /** The skill's name, or its folder's name. With `code` it is optional, and makes the skill readable and importable. */
  skill?: string;
  /** A file in `scripts/`, or a path relative to the skill folder. Give this, `module` or `code`. */
  script?: string;
  /** A dotted name, run as `python -m` would run it from the skill folder. */
  module?: string;
  /** Python source. It never gets a skill's grants. */
  code?: string;
  /** Python source, run as a notebook runs it, in place of `script` or `code`. It has the grants of `code`. */
  cell?: string;
  /** Where the cell starts. Default: a fresh interpreter. `files` are laid over the state's. */
  state?: State | undefined;
  /** `files` and `tmpFiles` take the place of all of the state's. A workspace's `input` always does. */
  replaceFiles?: boolean | undefined;
  /** In place of `code`, and with its grants: a file or a module that the request brought, or a package's module. */
  main?: Main;
  /** In place of `code`: a line that runs in a confined process. The policy must set `code.process`. */
  bash?: BashLine;
  /** As the runner's option, for this script alone. It counts only if the policy sets `code.process`. */
  fallback?: "confined";
  /** The current folder at the start, as an absolute path in the sandbox. Default: `/work`. */
  cwd?: string;
  /** A JSON value, or a string of JSON passed on untouched. It becomes `sys.argv[1]`. */
  args?: unknown;
  /** An ordinary argument list, in place of `args`. What a path in it names in the skill, and not in `files`, is copied in. */
  argv?: readonly string[];
  /** Empty by default. The sandbox consumes a stream only if the script reads its input. */
  stdin?: string | Uint8Array | AsyncIterable<Uint8Array>;
  /** Extra environment variables. The host's environment never enters. */
  env?: Readonly<Record<string, string>>;
  /** The working directory: relative path to content. A path that ends in `/` is an empty folder. */
  files?: Readonly<Record<string, FileValue>>;
  /** The starting contents of `/tmp`, in the form of `files`. */
  tmpFiles?: Readonly<Record<string, FileValue>>;
  /** Where the clock starts: a `Date` or an ISO 8601 string (UTC unless it has an offset). Default: the real time. */
  now?: Date | string;
  /** Seeds `random` where the script does not. Default: derived from `entropy`. */
  seed?: number;
  /** Keys the stream behind `os.urandom`, `secrets` and `uuid4`. Default: 256 fresh random bits. */
  entropy?: string;
  /** An IANA name or a POSIX rule. A `TZ` in `env` comes before it. Default: the runner's, or UTC. */
  timeZone?: string;
  /** From `replay`. These times replace those of the inputs. */
  fileTimes?: Readonly<Record<string, string>>;
  /** Milliseconds from the start of execution. Default: `limits.timeoutMs`. */
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Called as output is flushed, with each byte once and in order. The run does not wait for it. */
  onOutput?: OutputListener;
  /** From `replay`. The run is given these answers, and nothing is sent or called. */
  journal?: readonly JournalEntry[];
  /** Functions for this run, besides the runner's. The policy still says which may be called. */
  functions?: Readonly<Record<string, HostFunction>>;
  /** Whose run it is, in free text. It is copied to the log record, and callers take turns when runs have to wait. */
  caller?: string;
  /** Free text that names the conversation. The run's log record has only its digest. */
  session?: string;
}

export interface SaveOptions {
  /** `false` accepts bytes that only this runtime and these wheels can open, if the history has grown too large. */
  portable?: boolean;
}

export interface LoadOptions {
  signal?: AbortSignal | undefined;
  /** For the whole of a rebuild. Default: `limits.maxTimeoutMs`. */
  timeoutMs?: number;
  /** As in a request. The state counts against this caller's `limits.stateDiskBytes`. */
  caller?: string | undefined;
}

/** An interpreter and its files after a cell. It never changes: to fork, use it twice; to undo, use an earlier one. */
export interface State {
  /** Whether its memory did not fit this runtime or these wheels, so that its cells were run again. */
  readonly rebuilt: boolean;
  /** Bytes for `loadState`, in any later version and on any platform. They hold all of its data, unencrypted. */
  save(options?: SaveOptions): Promise<Uint8Array>;
  /** The relative paths of the files in the working directory, in order. */
  listFiles(): string[];
  /** A copy of a file, by its relative path or one in `/tmp`. Throws if there is none. */
  readFile(path: string): Uint8Array;
  /** Frees it now, and not when nobody holds it any more. Idempotent. Other states are not affected. */
  close(): void;
  /** The same as `close`, for `using`. */
  [Symbol.dispose](): void;
}

/** One answer that a run had from outside. It is plain JSON. */
export interface JournalEntry {
  /** The question in short, for people. */
  asked: string;
  /** SHA-256 of the whole question, in hex. */
  digest: string;
  answer: Record<string, unknown>;
  body?: string | { base64: string };
  /** For a question that was under way with others: when the answer came, or `false` if the run never took it. */
  arrived?: Arrival | false;
  /** On the first entry. Release 0.1.0 wrote none, and sent an event loop's requests one at a time. */
  overlapping?: true;
}

export interface Arrival {
  /** How often the event loop had waited without getting it. */
  waits: number;
  /** How long the wait took that brought it. */
  tookMs: number;
}

/** Spread into the same request, it reproduces a sandbox run byte for byte. */
export interface Replay {
  now: string;
  seed: number;
  entropy: string;
  /** Absent for UTC. */
  timeZone?: string;
  /**
   * In ISO 8601, for each input that had a time of its own. A path of `tmpFiles` starts with `/tmp/`. Other inputs have
   * `now`. In a replay without this field they have 2025-01-01.
   */
  fileTimes?: Record<string, string>;
  /** Present if the run had answers over HTTP or from functions. It holds no secret of the policy. */
  journal?: JournalEntry[];
}

export type ErrorCode =
  | "script_failed"
  | "timeout"
  | "memory_limit"
  | "output_limit"
  | "aborted"
  | "crashed"
  | "needs_process"
  | "not_allowed"
  | "not_found"
  | "invalid_request"
  | "busy"
  | "closed";

/** An exception that a script did not catch. `file` and `line` are of the innermost frame in its own code. */
export interface ScriptException {
  type: string;
  message: string;
  file: string;
  line: number;
}

export interface RunError {
  code: ErrorCode;
  /** Names the cause and the remedy. If the script failed, it ends with what that printed. */
  message: string;
  /** For a caller that shows the output anyway: the message without it. Absent if that would only give the exit code. */
  summary?: string;
  /** The one of the runner's `limits` that a running script passed, unless that is its time. */
  limit?: keyof Limits;
  exception?: ScriptException;
}

/** Something that a script tried and the sandbox refused. */
export type Denial = (typeof denials)[number];
/** In the order in which a result lists them. */
export const denials = [
  "network",
  "function",
  "subprocess",
  "threads",
  "native_code",
  "package",
  "skill_write",
] as const;

export interface Refused {
  kind: Denial;
  /** The host, function, program, library, module or path. Empty where the attempt named none. */
  target: string;
}

export type BackendName = "sandbox" | "confined" | "process";

/**
 * One thing that a run showed, in each form that it has, by media type: `{ "text/plain": "<Figure>", "image/png": … }`.
 * The script chose all of it, so its HTML and SVG are untrusted.
 */
export type Display = Record<string, string | Uint8Array>;

interface RunOutput {
  /** The `runId` of the run's log record. Absent if nothing takes records, so that equal runs give equal results. */
  runId?: string;
  stdout: string;
  stderr: string;
  stdoutBytes: Uint8Array;
  stderrBytes: Uint8Array;
  /** Present when stdout is one JSON document. Integers past 2^53 are `bigint`. A large one is parsed on first use. */
  json?: unknown;
  /** What a sandbox run showed, in order: figures, pictures, and what it gave to `display()`. It counts as output. */
  displays: Display[];
  /** For each of `displays`, how many of `stdoutBytes` came before it. Absent if nothing was shown. */
  displayOffsets?: number[];
  /** The `repr` of a cell's last expression. Absent after `;` and for `None`. */
  value?: string;
  /** After a cell. If it was cut off, or never started, this is the state that it was given. */
  state?: State;
  /** Databases that a cell left in an open transaction. They are in its state, and in `files` once that has ended. */
  unsaved?: string[];
  /** Files created or changed in the working directory. A path that ends in `/` is a new, empty folder. */
  files: Record<string, Uint8Array>;
  /** What was left in `/tmp`. */
  tmpFiles: Record<string, Uint8Array>;
  /** The target of each link that was left in `/tmp`. Absent if there is none. */
  tmpLinks?: Record<string, string>;
  /** The mode and time of each of `files`, of each new folder, and of each input whose mode or time changed. */
  fileInfo: Record<string, FileInfo>;
  /** The same, for everything in `/tmp`. */
  tmpFileInfo: Record<string, FileInfo>;
  /** Input files that the script removed. */
  deleted: string[];
  backend: BackendName;
  /** What the script tried and was refused, even if it swallowed the error. */
  denied: Denial[];
  /** The same, with the first 20 targets of each kind. */
  refused: Refused[];
  /** Top-level modules that the skill's own code failed to import, even if it went on. */
  missingModules: string[];
  /** The first paths that the script looked for in the sandbox and did not find, and links that could not come out. */
  missing?: string[];
  /** The paths among the arguments that named nothing in `files`, so that the script got the skill's own. */
  fromSkill?: string[];
  /** Present when a `bash` line has exited. */
  bash?: BashResult;
  /** Absent where no replay would hold: on the process backend, and when the script never started. */
  replay?: Replay;
}

export interface RunSuccess extends RunOutput {
  ok: true;
  exitCode: 0;
  error?: undefined;
}

export interface RunFailure extends RunOutput {
  ok: false;
  /** `null` when the script did not exit by itself. */
  exitCode: number | null;
  error: RunError;
}

export type RunResult = RunSuccess | RunFailure;

/** What a runner's policy allows, for a front end that must describe it. */
export interface Allowance {
  /** Whether some script is granted a host or a function. */
  scriptsReachOut: boolean;
  /** Whether some script runs as an unconfined process. */
  unconfined: boolean;
  /** Absent if code is turned off. */
  code?: { network: readonly string[]; functions: readonly string[] };
  /** Present if a request may have `bash`. It reaches the hosts of `network`, but not those of code's that are `narrowed`. */
  bash?: { network: readonly string[]; narrowed: readonly string[] };
}

export interface Runner {
  /** Absent without a policy, and on a queue's client. */
  readonly allows?: Allowance;
  /** The limits that it runs under, with the defaults filled in. */
  readonly limits: Readonly<Limits>;
  /** Always resolves: every failure is a result whose `ok` is false. */
  run(request: RunRequest): Promise<RunResult>;
  /** Opens what `state.save()` gave. Rejects with the cause if it is damaged, or with a `RebuildError`. */
  loadState(bytes: Uint8Array, options?: LoadOptions): Promise<State>;
  /** What scripts can import now, by name. Rejects if the wheels cannot be used. */
  packages(): Promise<InstalledPackage[]>;
  /** The same without waiting, for a tool's description. `undefined` while wheels are being read, and on a queue's client. */
  readonly knownPackages?: InstalledPackage[] | undefined;
  /** As `knownPackages`, the names of what the folder has for a confined process: wheels, and JavaScript packages. */
  readonly confinedPackages?: { python: string[]; npm: string[] } | undefined;
  /** Completes `skillcell packages` for its folder, for a message. Absent in a browser, and on a queue's client. */
  readonly packagesCommand?: ((words: string) => string) | undefined;
  /** Lets started runs finish, answers waiting and later ones with `closed`, and frees the workers. Idempotent. */
  close(): Promise<void>;
  /** The same as `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void>;
}

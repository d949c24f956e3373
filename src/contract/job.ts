/** What `run/` gives a backend. */

import type { Cell, CellSupply } from "./cell.ts";
import type { Packages } from "./packages.ts";
import type { Main, OutputListener, Refused, Replay } from "./types.ts";

/** What runs. A `path` is inside the skill, with `/` separators. */
export type EntryPoint =
  /** With `inPlugin`, which is where the skill's plugin is mounted, `path` is inside that. */
  | { kind: "script"; path: string; inPlugin?: string }
  /** As `python -m name` from the skill's folder. `path` is the file that it resolves to. */
  | { kind: "module"; path: string; name: string }
  /** What the request brought, which never has a skill's grants. With `main`, that runs and `source` is empty. With `bash`, it is a command line. */
  | { kind: "code"; source: string; main?: Main; bash?: { hidden: readonly string[] } };

/** Files by normalised relative path. Never changed once made. */
export type FileMap = ReadonlyMap<string, Uint8Array>;

/** A read-only tree that a run can see. */
export type Mount = (
  | { kind: "disk" /** A real path. */; root: string }
  | { kind: "memory" /** Never used for other files. */; id: number; files: FileMap }
) & {
  /** Leaves out what is private to its author, such as `.env` and `.git`. */
  publicOnly?: boolean;
  /** Leaves out every hidden file too. */
  visibleOnly?: boolean;
  /** Folders in it to leave out as well. */
  without?: readonly string[];
  /** The files such as `.DS_Store` that a skill's pin does not cover. No run may see them. */
  clutter?: readonly string[];
};

let trees = 0;
export const memoryMount = (files: FileMap): Mount => ({ kind: "memory", id: ++trees, files });

export const skillPath = (name: string): string => `/skills/${name}`;
export const pluginPath = (name: string): string => `/plugins/${name}`;

/** Bytes that are read by offset, and only where a run touches them. */
export interface LazyBytes {
  readonly size: number;
  /** Gives exactly `length` bytes, or throws an `Error` that says why it cannot. */
  read(offset: number, length: number): Uint8Array;
  /** All of them, if they are in memory anyway. */
  readonly held?: Uint8Array | undefined;
  /** Whether some of them may be out of reach. */
  readonly partial?: boolean;
}

export interface InputAttributes {
  mode?: number;
  /** In milliseconds since 1970. Without it, a file has the job's `inputTimeMs`. */
  mtimeMs?: number;
  /** A state's files keep theirs. Otherwise it follows from the path. */
  inode?: number;
  /** Set on a state's folder that may hold more, which a worker asks for when the run first looks in it. */
  unlisted?: boolean;
}

export type InputFile =
  Uint8Array | (InputAttributes & ({ data: Uint8Array } | { lazy: LazyBytes })) | { link: string };
/** Normalised relative paths that never conflict. One that ends in `/` is a folder. */
export type InputFiles = ReadonlyMap<string, InputFile>;

/** All of an input's bytes, if it is a file. */
export function dataOf(file: InputFile | undefined): Uint8Array | undefined {
  if (!file || file instanceof Uint8Array) return file;
  return "data" in file ? file.data : "lazy" in file ? file.lazy.read(0, file.lazy.size) : undefined;
}

/** An input as a worker has it. One with only a `size` is fetched as the run reads it. */
export type SentFile = Uint8Array | (InputAttributes & ({ data: Uint8Array } | { size: number })) | { link: string };

/** What a worker wants of such an input. The path starts with `/work/` or `/tmp/`. For a folder it gets JSON. */
export interface Fetch {
  path: string;
  offset: number;
  length: number;
}

/**
 * Something that a sandbox run cannot know by itself. The guest wrote `payload`, so it is untrusted. Only the worker
 * asks for a `part` of a state, whose index is the one byte.
 */
export interface Question {
  kind: "stdin" | "part" | "http" | "call" | "wait";
  payload: Uint8Array;
}

export type Answer = Uint8Array | Ending;

export type LimitName =
  "memoryBytes" | "processMemoryBytes" | "processes" | "outputBytes" | "inputBytes" | "fileBytes" | "fileEntries";

export type OutsideLimit = "httpRequests" | "httpBytes" | "functionCalls" | "functionBytes";

/** `stateFiles` is `limits.inputBytes`, which bounds a state's files. */
export type StateLimit = "stateBytes" | "stateDiskBytes" | "stateFiles";

export type Crash =
  | "trap"
  | "abort"
  | "stack"
  | "corruption"
  | "deadlock"
  | "ffi"
  | "divergence"
  | "wheel"
  | "state"
  | "misfit"
  | "stdin"
  | "input"
  | "outside"
  | "worker_start"
  | "worker_death"
  | "process_start"
  | "process_signal"
  | "process_files"
  | "shell_text";

/** Why a run ended. A backend reports the first cause, and `run/failure.ts` words it. */
export type Ending =
  | { kind: "exit"; code: number }
  | { kind: "timeout" | "aborted" | "closed" }
  /** Without `limit`, too many runs are waiting. */
  | { kind: "busy"; limit?: "waitingBytes" }
  | { kind: "limit"; limit: LimitName | OutsideLimit | StateLimit }
  /** The journal's entry at `index` is not for what was `asked`. It is for `recorded`, or is malformed or missing. */
  | { kind: "replay"; index: number; asked: string; recorded?: string; malformed: boolean }
  /** `detail` is what the system said. */
  | { kind: "crashed"; cause: Crash; detail?: string }
  | {
      kind: "not_found";
      cause: "skill_file" | "venv" | "foreign_venv" | "python" | "shell" | "confinement";
      detail?: string;
    };

/** A job's one time limit, whatever restarts and backends it goes through. It runs from the first look at it. */
export class Deadline {
  readonly timeoutMs: number;
  #end: number | undefined;

  constructor(timeoutMs: number) {
    this.timeoutMs = timeoutMs;
  }

  remainingMs(): number {
    const now = performance.now();
    this.#end ??= now + this.timeoutMs;
    return Math.max(this.#end - now, 0);
  }
}

/** A checked request, with its entry found and its defaults filled in. A backend needs nothing else. */
export interface Job extends Pick<Replay, "now" | "seed" | "entropy"> {
  entry: EntryPoint;
  /** The skill's name: one safe path segment. Its files are mounted at `skillPath(skill)`. Code may have none. */
  skill: string | undefined;
  /** By their absolute paths in the sandbox. */
  mounts: Readonly<Record<string, Mount>>;
  /** What a sandbox run sees at `/packages`. A confined run sees the pure and the native wheels there. */
  packages?: Packages;
  /** `sys.argv[1:]`. */
  argv: readonly string[];
  env: Readonly<Record<string, string>>;
  /** The current folder at the start. Default: `/work`. */
  cwd?: string | undefined;
  /** For a confined script that fell back, or is a session's: the home folder that it has in the sandbox. */
  home?: string | undefined;
  /** The zone of local time, unless the variable `TZ` names one. Default: UTC. */
  timeZone?: string | undefined;
  /** The part of `env` that the host's policy set. */
  grantedEnv?: Readonly<Record<string, string>>;
  stdin: Uint8Array | AsyncIterable<Uint8Array>;
  files: InputFiles;
  tmpFiles: InputFiles;
  /** The same number for the runs of one workspace, so that a worker can keep its files and be sent only the changes. */
  workspace?: number | undefined;
  /** When the inputs that have no time of their own were last modified. Default: 2025-01-01. */
  inputTimeMs?: number;
  /** Callers take turns when jobs have to wait. */
  caller?: string | undefined;
  deadline: Deadline;
  signal?: AbortSignal;
  /** It never throws. */
  onOutput?: OutputListener;
  /** Told of each refusal while a sandbox run goes on, and before any question that follows it. */
  onRefused?: (refused: Refused) => void;
  /**
   * Answers the `http`, `call` and `wait` questions of a sandbox run, and keeps the journal that a result
   * gives. A restart asks none again. `signal` fires when the run must end.
   */
  outside?: (question: Question, signal: AbortSignal) => Promise<Answer>;
  /** Present if the code is a notebook's cell. Its `files` and `tmpFiles` are then all of its state's. */
  cell?: (Cell & { supply: CellSupply }) | undefined;
  /** The entry of the policy that a remedy would add to. */
  policyKey?: string;
  /** In the sandbox, the script loads no code that the request brought. */
  sealed?: boolean;
  /** It is granted secrets, functions or a narrowed host, which no process can have. */
  sandboxOnly?: boolean;
}

/** The real path of a job's skill, if it has one and that is on disk. */
export function skillFolder({ skill, mounts }: Pick<Job, "skill" | "mounts">): string | undefined {
  const mount = mounts[skillPath(skill ?? "")];
  return mount?.kind === "disk" ? mount.root : undefined;
}

/** What the library exports of the contract, in Node and in a browser alike. */

export type { LoggedRequests, NarrowHost, NetworkItem, RunEvent } from "./events.ts";
export { defaultLimits, type Limits } from "./limits.ts";
export type { InstalledPackage } from "./packages.ts";
export { RebuildError } from "./rebuild-error.ts";
export type {
  BackendName,
  Denial,
  Display,
  ErrorCode,
  FileInfo,
  FileValue,
  HostFunction,
  JournalEntry,
  LoadOptions,
  Refused,
  Replay,
  RunError,
  RunFailure,
  Runner,
  RunRequest,
  RunResult,
  RunSuccess,
  SaveOptions,
  ScriptException,
  State,
} from "./types.ts";

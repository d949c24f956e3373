export { defaultLimits, type Limits } from "../contract/limits.ts";
export type { InstalledPackage } from "../contract/packages.ts";
export { RebuildError } from "../contract/rebuild-error.ts";
export type {
  BackendName,
  Denial,
  Display,
  ErrorCode,
  FileValue,
  HostFunction,
  JournalEntry,
  LoadOptions,
  LoggedRequests,
  NarrowHost,
  NetworkItem,
  Refused,
  Replay,
  RunError,
  RunEvent,
  RunFailure,
  Runner,
  RunRequest,
  RunResult,
  RunSuccess,
  SaveOptions,
  ScriptException,
  State,
} from "../contract/types.ts";
export type { Policy, PolicyEntry, Secret } from "../policy/types.ts";
export { readSkill, type SkillFiles, skillsIn } from "../skills/memory.ts";
export type { ParsedSkill } from "../skills/parse.ts";
export type { Diagnostic, SkillDocument } from "../skills/types.ts";
export { type BrowserRunner, type BrowserRunnerOptions, createRunner, type Progress } from "./create.ts";
export type { WheelInput } from "./wheels.ts";

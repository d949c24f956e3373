export { defaultLimits, type Limits } from "./contract/limits.ts";
export type { InstalledPackage } from "./contract/packages.ts";
export { RebuildError } from "./contract/rebuild-error.ts";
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
} from "./contract/types.ts";
export { createRegistry, type RegistryOptions } from "./policy/registry.ts";
export type { Policy, PolicyEntry, Secret } from "./policy/types.ts";
export { createRunner, type LocalRunner, type RunnerOptions } from "./run/create.ts";
export { activateSkill } from "./skills/activate.ts";
export type { Activation, ActivationMessage, ActivationOptions, ExecutionContext } from "./skills/activation.ts";
export { buildCatalog, type Catalog, type CatalogOptions, type CatalogSkill } from "./skills/catalog.ts";
export type { Discovery } from "./skills/discover.ts";
export { listSkillFiles, readSkillFile } from "./skills/files.ts";
export { filterSkills, type SkillFilter } from "./skills/filter.ts";
export { parseSkillText } from "./skills/load.ts";
export type { SkillFiles } from "./skills/memory.ts";
export type { ParsedSkill } from "./skills/parse.ts";
export type { SkillLocation, SkillRegistry } from "./skills/registry.ts";
export { searchSkills } from "./skills/search.ts";
export type { Diagnostic, FileDiagnostic, Plugin, Scope, Skill, SkillDocument } from "./skills/types.ts";
export { type Validation, validateSkills } from "./skills/validate.ts";

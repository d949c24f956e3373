export * from "../contract/public.ts";
export type { Policy, PolicyEntry, Secret } from "../policy/types.ts";
export { readSkill, type SkillFiles, skillsIn } from "../skills/memory.ts";
export type { ParsedSkill } from "../skills/parse.ts";
export type { Diagnostic, SkillDocument } from "../skills/types.ts";
export { type BrowserRunner, type BrowserRunnerOptions, createRunner, type Progress } from "./create.ts";
export type { WheelInput } from "./wheels.ts";

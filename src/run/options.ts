import * as z from "zod/mini";
import type { RunEvent } from "../contract/events.ts";
import { defaultLimits, type Limits } from "../contract/limits.ts";
import type { HostFunction } from "../contract/types.ts";
import { checker, type Fields } from "./check.ts";

/** The options that a runner has on every platform. */
export interface CommonOptions {
  /**
   * The most runs at once, and so the most worker threads. They start as needed. Default: the cores, up to 8, and no
   * more than fit in a container's memory.
   */
  workers?: number;
  limits?: Partial<Limits>;
  /** Skills in memory: each one's files, by the name of its folder. They are copied, and come before any on disk. */
  skills?: Readonly<Record<string, Readonly<Record<string, string | Uint8Array>>>>;
  /** `"fail"`, the default: a run that was refused something is not `ok`. `"report"` leaves that to the exit code. */
  onRefusal?: "fail" | "report";
  /** Fixes the defaults of `now`, `seed` and `entropy`, so that a request always gives the same bytes. */
  deterministic?: boolean;
  /** The default of a request's `timeZone`, but for a replay and under `deterministic`. Default: UTC. */
  timeZone?: string;
  /** What scripts and code can call as `host.name(...)`, where the policy grants it. */
  functions?: Readonly<Record<string, HostFunction>>;
  /** Called after each run, with a record that is safe to log. */
  onRun?: (event: RunEvent) => void;
}

/** So few that a container is not killed when each run reaches its limits. Node gives 0 or nothing outside one. */
export function defaultWorkers(cores: number, { memoryBytes, fileBytes }: Limits): number {
  const containerBytes = globalThis.process?.constrainedMemory?.() || Number.POSITIVE_INFINITY;
  return Math.max(Math.min(cores, 8, Math.floor(containerBytes / (memoryBytes + fileBytes))), 1);
}

/** For a front end that bounds the runs that it has under way itself, so that large ones are not answered `busy`. */
export const withoutWaitingBytes = <T extends CommonOptions>(options: T): T => ({
  ...options,
  limits: { ...options.limits, waitingBytes: Number.MAX_SAFE_INTEGER },
});

const MiB = 1024 * 1024;

const between = (least: number, most: number): Fields[string] => [
  z.int().check(z.gte(least), z.lte(most)),
  `a whole number from ${least} to ${most}`,
];

export const functionsField: Fields[string] = [
  z.record(
    z.string(),
    z.custom((value) => typeof value === "function"),
  ),
  "an object of names and functions",
];

export const timeZoneField: Fields[string] = [
  z.string().check(z.regex(/^[!-~]{1,255}$/)),
  'an IANA name such as "Europe/Paris", or a POSIX rule',
];

export const commonFields: Fields = {
  workers: between(1, 1024),
  limits: [z.record(z.string(), z.unknown()), "an object"],
  skills: [z.record(z.string(), z.unknown()), "an object of folder names and their files"],
  onRefusal: [z.enum(["fail", "report"]), '"fail" or "report"'],
  deterministic: [z.boolean(), "true or false"],
  timeZone: timeZoneField,
  policy: [z.unknown(), "a policy"],
  functions: functionsField,
  onRun: [z.custom((value) => typeof value === "function"), "a function"],
};

const problemWithLimits = checker("limits", {
  timeoutMs: between(1, 2 ** 30),
  maxTimeoutMs: between(1, 2 ** 30),
  memoryBytes: between(32 * MiB, 2048 * MiB),
  processMemoryBytes: between(16 * MiB, 2 ** 40),
  processes: between(1, 100_000),
  outputBytes: between(0, 500 * MiB),
  inputBytes: between(0, 1024 * MiB),
  fileBytes: between(0, 1024 * MiB),
  fileEntries: between(0, 10_000_000),
  httpRequests: between(0, 10_000_000),
  httpBytes: between(0, 256 * MiB),
  functionCalls: between(0, 10_000_000),
  functionBytes: between(0, 256 * MiB),
  stateBytes: between(0, Number.MAX_SAFE_INTEGER),
  stateDiskBytes: between(0, Number.MAX_SAFE_INTEGER),
  workspaceBytes: between(0, Number.MAX_SAFE_INTEGER),
  historyBytes: between(0, 1024 * MiB),
  concurrentCalls: between(1, 1000),
  waitingRuns: between(0, 10_000_000),
  waitingBytes: between(0, Number.MAX_SAFE_INTEGER),
});

/** Fills in the defaults. A time limit that is given moves the other one if they would disagree. */
export function resolveLimits(given: Partial<Limits> = {}): Limits {
  const problem = problemWithLimits(given);
  if (problem) throw new TypeError(problem);
  const defined = Object.entries(given).filter(([, value]) => value !== undefined);
  const limits: Limits = { ...defaultLimits, ...Object.fromEntries(defined) };
  if (given.maxTimeoutMs === undefined) limits.maxTimeoutMs = Math.max(limits.maxTimeoutMs, limits.timeoutMs);
  limits.timeoutMs = Math.min(limits.timeoutMs, limits.maxTimeoutMs);
  return limits;
}

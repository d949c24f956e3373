/** Flags that several commands share. */

import { appendFileSync, openSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { RegistryOptions } from "../policy/registry.ts";
import type { RunnerOptions } from "../run/create.ts";
import { say } from "./say.ts";

export interface SkillFlags {
  skillDir?: string[];
  disable?: string[];
  policy?: string;
}

export interface RunnerFlags extends SkillFlags {
  packages?: string;
  fallback?: "confined";
  allowProcess?: string[];
  workers?: number;
  limit?: string[];
  log?: string;
  onRefusal?: RunnerOptions["onRefusal"];
  deterministic?: boolean;
}

/** Makes an option repeatable. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function toNumber(value: string): number {
  if (value.trim() === "" || !Number.isFinite(Number(value))) throw new InvalidArgumentError("It must be a number.");
  return Number(value);
}

/** Reads the values of a repeatable `NAME=VALUE` option. */
export function toPairs(flag: string, values: readonly string[] = []): [name: string, value: string][] {
  return values.map((pair) => {
    const equals = pair.indexOf("=");
    if (equals < 1) throw new Error(`${flag} takes NAME=VALUE, but got "${pair}".`);
    return [pair.slice(0, equals), pair.slice(equals + 1)];
  });
}

export function addSkillFlags(command: Command): Command {
  return command
    .option("--skill-dir <dir>", "a skill, or a folder of them, in place of the default search (repeatable)", collect)
    .option("--disable <skill>", "leave a skill out (repeatable)", collect)
    .option("--policy <file>", "the policy that says which skills may run, and what they are granted");
}

export function addPackagesFlag(command: Command): Command {
  return command.option("--packages <dir>", "the folder of wheels, in place of the one in your data folder");
}

export function addRunnerFlags(command: Command): Command {
  return addPackagesFlag(addSkillFlags(command))
    .option("--fallback <confined>", "run what the sandbox cannot in a confined process")
    .option("--allow-process <skill>", "run this skill as a host process, with all your rights (repeatable)", collect)
    .option("--workers <count>", "the most runs at once", toNumber)
    .option("--limit <name=value>", "override a limit, such as memoryBytes=536870912 (repeatable)", collect)
    .addOption(
      new Option(
        "--on-refusal <mode>",
        "whether a run that the sandbox refused something fails (default: fail)",
      ).choices(["fail", "report"]),
    )
    .option("--deterministic", "fix the clock and all randomness, so that a request always gives the same bytes")
    .option("--log <file>", "append a JSON line for each run; - is stderr");
}

export function registryOptions(flags: SkillFlags): RegistryOptions {
  return { skillDirs: flags.skillDir, disabledSkills: flags.disable, policy: flags.policy };
}

export const limitsOf = ({ limit }: RunnerFlags): RunnerOptions["limits"] =>
  Object.fromEntries(toPairs("--limit", limit).map(([name, value]) => [name, Number(value)]));

export function runnerOptions(flags: RunnerFlags): RunnerOptions {
  const { fallback, allowProcess, workers, log, onRefusal, deterministic } = flags;
  const options: RunnerOptions = {
    ...registryOptions(flags),
    packages: flags.packages,
    fallback,
    allowProcess,
    workers,
    limits: limitsOf(flags),
    onRefusal,
    deterministic,
  };
  return log === undefined ? options : { ...options, onRun: openLog(log) };
}

/** Gives a function that appends a record, with its time, to the file of `--log`. */
export function openLog(log: string): (event: object) => void {
  const file = log === "-" ? undefined : openSync(log, "a");
  return (event) => {
    const line = `${JSON.stringify({ time: new Date().toISOString(), ...event })}\n`;
    try {
      if (file === undefined) process.stderr.write(line);
      else appendFileSync(file, line);
    } catch (error) {
      say(`cannot write the log: ${(error as Error).message}`);
    }
  };
}

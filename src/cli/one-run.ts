/** What `run` and `exec` share. */

import { readFileSync } from "node:fs";
import { type Command, Option } from "commander";
import { ownStdin } from "../backends/process/own-stdin.ts";
import type { OutputListener, Replay, RunRequest } from "../contract/types.ts";
import { HostFolder } from "../files/host-folder.ts";
import { startRunner } from "../run/create.ts";
import { resolveLimits } from "../run/options.ts";
import { createRegistry } from "../skills/registry.ts";
import { addRunnerFlags, collect, type RunnerFlags, runnerOptions, toNumber, toPairs } from "./options.ts";
import { checkOutput, type OutputFlags, report } from "./run-report.ts";
import { say } from "./say.ts";
import { userTimeZone } from "./time-zone.ts";

export interface RunFlags extends RunnerFlags, OutputFlags, Partial<Replay> {
  args?: string;
  input?: string[];
  env?: string[];
  timeout?: number;
  replay?: string;
  batch?: string;
}

export function addRunFlags(command: Command): Command {
  command
    .option("--args <json>", "JSON, passed as the script's one argument")
    .option("--input <path>", "copy a file or folder into the working directory (repeatable)", collect)
    .option("--output <dir>", "where written files go (default: a new folder here)")
    .option("--overwrite", "let written files replace those in --output")
    .option("--env <name=value>", "set an environment variable (repeatable)", collect)
    .option("--timeout <seconds>", "the time limit", toNumber)
    .option("--now <time>", "where the clock starts, in ISO 8601")
    .option("--seed <integer>", "the seed of the random module", toNumber)
    .option("--entropy <text>", "the key behind os.urandom")
    .option("--replay <file>", "repeat the run whose result --json saved in this file")
    .addOption(
      new Option(
        "--batch <file>",
        "run each JSON line of a file (- is stdin); the rest gives their defaults",
      ).conflicts(["output", "overwrite"]),
    )
    .option("--json", "print the whole result as JSON, written files included");
  return addRunnerFlags(command);
}

/** `entry` says what runs. */
export async function runOnce(entry: RunRequest, argv: string[], flags: RunFlags): Promise<void> {
  const options = { ...runnerOptions(flags), timeZone: userTimeZone() };
  const guarded = { ...options, log: flags.log };
  if (flags.output !== undefined) await checkOutput(flags.output, guarded);
  let registry: ReturnType<typeof createRegistry> | undefined;
  const here = new HostFolder(".", {
    limits: resolveLimits(options.limits),
    terms: { input: "--input", overwrite: "give --overwrite" },
    caller: "user",
    locate(name) {
      registry ??= createRegistry(options);
      return registry.locate(name);
    },
  });
  const recorded = flags.replay === undefined ? {} : readReplay(flags.replay);
  const interrupt = new AbortController();
  const asked: RunRequest = {
    args: flags.args,
    argv: argv.length > 0 ? argv : undefined,
    stdin: ownStdin,
    env: Object.fromEntries(toPairs("--env", flags.env)),
    now: flags.now ?? recorded.now,
    seed: flags.seed ?? recorded.seed,
    entropy: flags.entropy ?? recorded.entropy,
    timeZone: recorded.timeZone,
    fileTimes: recorded.fileTimes,
    journal: recorded.journal,
    timeoutMs: flags.timeout === undefined ? undefined : flags.timeout * 1000,
    signal: interrupt.signal,
    ...entry,
  };
  const staged = await here.stage(asked, flags.input ?? []);
  const { request } = staged;

  if (flags.batch !== undefined) {
    for (const note of here.notesOnInputs(staged.inputs)) say(note);
    const { batch } = await import("./batch.ts");
    return batch(flags.batch, { ...request, stdin: undefined, signal: undefined }, options, here);
  }
  const runner = await startRunner(options, { oneRun: true });
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interrupt.abort());
  const onOutput: OutputListener | undefined = flags.json ? undefined : (stream, bytes) => process[stream].write(bytes);
  await report(await runner.run({ ...request, onOutput }), staged, here, flags, guarded);
  ownStdin.close();
  await runner.close();
}

function readReplay(file: string): Partial<Replay> {
  let replay: Partial<Replay> | undefined;
  try {
    const saved = JSON.parse(new TextDecoder().decode(readFileSync(file)));
    replay = saved.replay ?? saved;
  } catch (error) {
    throw new Error(`--replay: cannot read ${file} as UTF-8 JSON: ${(error as Error).message}`);
  }
  if (!replay?.entropy) throw new Error(`--replay: ${file} has no replay record. Only sandbox runs have one.`);
  return replay;
}

import { type Command, InvalidArgumentError, Option } from "commander";
import type { Serving } from "../../mcp/service.ts";
import { createRunner, type LocalRunner } from "../../run/create.ts";
import { addRunnerFlags, collect, openLog, type RunnerFlags, runnerOptions, toNumber } from "../options.ts";
import { say } from "../say.ts";
import { userTimeZone } from "../time-zone.ts";

interface Flags extends RunnerFlags {
  workspace?: string;
  stateDir?: string;
  sessionIdle?: number;
  tokens?: string;
  maxChars?: number;
  maxResultBytes?: number;
  http?: boolean;
  host?: string;
  port?: number;
  allowHost?: string[];
}

const DEFAULT_HOST = "127.0.0.1";
const DEFAULT_PORT = 8765;

const between =
  (least: number, most: number) =>
  (value: string): number => {
    const number = toNumber(value);
    if (Number.isInteger(number) && number >= least && number <= most) return number;
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };

export function register(command: Command): void {
  const ofHttp = (flags: string, description: string): Option => new Option(flags, description).implies({ http: true });
  command
    .option("--workspace <dir>", "let calls read files in this folder, and save their outputs there")
    .option("--state-dir <dir>", "keep sessions in this folder, so that they outlast a restart and replicas share them")
    .option(
      "--session-idle <seconds>",
      "how long a session lasts without a call (default: an hour; a day with --state-dir)",
      between(1, 21 * 24 * 3600),
    )
    .option(
      "--max-chars <count>",
      "the size of the catalog in the tool list (default: what fits 2 KB)",
      between(1, 1_000_000),
    )
    .option(
      "--max-result-bytes <count>",
      "the size of a result (default: 8000; 30000 for Claude Code and Codex)",
      between(4000, 1_000_000),
    )
    .option("--http", "serve Streamable HTTP in place of stdio; SKILLCELL_TOKEN sets a bearer token")
    .addOption(ofHttp("--tokens <file>", "serve many callers: JSON from each name to sha256:<hex> of its token"))
    .addOption(
      ofHttp("--host <address>", `where to listen; beyond loopback it needs a token (default: ${DEFAULT_HOST})`),
    )
    .addOption(ofHttp("--port <number>", `0 picks a free one (default: ${DEFAULT_PORT})`).argParser(between(0, 65535)))
    .addOption(ofHttp("--allow-host <name>", "another name that clients use (repeatable)").argParser(collect));
  addRunnerFlags(command).action(serve);
}

type Start = (runner: LocalRunner) => Promise<Serving>;

async function loadTransport(flags: Flags, onEvent: ((event: object) => void) | undefined): Promise<Start> {
  const { workspace, maxChars, maxResultBytes, log, stateDir, tokens } = flags;
  const privatePaths = tokens === undefined ? [] : [tokens];
  const sessionIdleMs = flags.sessionIdle && 1000 * flags.sessionIdle;
  const options = { maxChars, maxResultBytes, log, stateDir, sessionIdleMs, privatePaths, onEvent, warn: say };
  if (!flags.http) {
    const { serveOverStdio } = await import("../../mcp/stdio.ts");
    return async (runner) => serveOverStdio(runner, options, workspace);
  }
  const { serveOverHttp } = await import("../../mcp/http.ts");
  const { host = DEFAULT_HOST, port = DEFAULT_PORT, allowHost } = flags;
  // Its holder would have the whole workspace, and with it every caller's folder.
  if (tokens !== undefined && process.env.SKILLCELL_TOKEN) say("with --tokens, SKILLCELL_TOKEN is not used");
  const token = tokens === undefined ? process.env.SKILLCELL_TOKEN : undefined;
  return async (runner) => {
    const serving = await serveOverHttp(runner, { ...options, workspace, host, port, allowHost, token, tokens });
    say(`listening on ${serving.url}`);
    return serving;
  };
}

async function serve(flags: Flags): Promise<void> {
  const record = flags.log === undefined ? undefined : openLog(flags.log);
  // Over HTTP the callers may be anywhere.
  const timeZone = flags.http ? undefined : userTimeZone();
  const options = { ...runnerOptions({ ...flags, log: undefined }), onRun: record, timeZone };
  // The first worker starts while the SDK loads.
  const [runner, start] = await Promise.all([createRunner(options), loadTransport(flags, record)]);
  try {
    const serving = await start(runner);
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, serving.stop);
    await serving.stopped;
  } finally {
    await runner.close();
  }
}

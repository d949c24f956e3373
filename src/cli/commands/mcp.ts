import { type Command, InvalidArgumentError, Option } from "commander";
import type { Service, Serving } from "../../mcp/server.ts";
import { createRunner } from "../../run/create.ts";
import { addRunnerFlags, collect, type RunnerFlags, runnerOptions, toNumber } from "../options.ts";
import { say } from "../say.ts";
import { userTimeZone } from "../time-zone.ts";

interface Flags extends RunnerFlags {
  workspace?: string;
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
    .addOption(
      ofHttp("--host <address>", `where to listen; beyond loopback it needs a token (default: ${DEFAULT_HOST})`),
    )
    .addOption(ofHttp("--port <number>", `0 picks a free one (default: ${DEFAULT_PORT})`).argParser(between(0, 65535)))
    .addOption(ofHttp("--allow-host <name>", "another name that clients use (repeatable)").argParser(collect));
  addRunnerFlags(command).action(serve);
}

async function start(service: Service, flags: Flags): Promise<Serving> {
  if (!flags.http) return (await import("../../mcp/stdio.ts")).serveOverStdio(service);
  const { serveOverHttp } = await import("../../mcp/http.ts");
  const { host = DEFAULT_HOST, port = DEFAULT_PORT, allowHost } = flags;
  const serving = await serveOverHttp(service, { host, port, allowHost, token: process.env.SKILLCELL_TOKEN });
  say(`listening on ${serving.url}`);
  return serving;
}

async function serve(flags: Flags): Promise<void> {
  // Over HTTP the callers may be anywhere.
  const options = { ...runnerOptions(flags), timeZone: flags.http ? undefined : userTimeZone() };
  // The first worker starts while the SDK loads.
  const [runner, { createService }] = await Promise.all([createRunner(options), import("../../mcp/server.ts")]);
  try {
    const { workspace, maxChars, maxResultBytes, log } = flags;
    const serving = await start(
      createService(runner, { ...options, workspace, maxChars, maxResultBytes, log, warn: say }),
      flags,
    );
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, serving.stop);
    await serving.stopped;
  } finally {
    await runner.close();
  }
}

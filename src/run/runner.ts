import type { RunEvent } from "../contract/events.ts";
import type { Limits } from "../contract/limits.ts";
import { type InstalledPackage, isPure, type Packages } from "../contract/packages.ts";
import type { Runner, RunRequest, RunResult } from "../contract/types.ts";
import { allowanceOf } from "../policy/grants.ts";
import type { CellRun } from "./cell.ts";
import { execute } from "./execute.ts";
import { CLOSED } from "./failure.ts";
import { Notebook } from "./notebook.ts";
import type { CommonOptions } from "./options.ts";
import type { Platform, Run } from "./platform.ts";
import { recordOf } from "./record.ts";
import { notStarted } from "./result.ts";

/** The runner of every platform. `execute` takes each request through its steps. */
export function assembleRunner(platform: Platform, limits: Limits, options: CommonOptions): Runner {
  const { onRun } = options;
  const { policy, channel, digest } = platform;
  const policyDigest = policy && `sha256:${digest(policy.bytes)}`;
  let closing: Promise<void> | undefined;

  const runOf = (request: RunRequest, event?: Partial<RunEvent>): Run => ({
    request,
    platform,
    limits,
    options,
    backend: "sandbox",
    event,
    skillDigest: undefined,
  });
  const executeIfOpen = (run: Run, cell?: CellRun): Promise<RunResult> =>
    closing ? Promise.resolve(notStarted({ code: "closed", message: CLOSED })) : execute(run, cell);

  async function executeAndReport(request: RunRequest, cell?: CellRun): Promise<RunResult> {
    const started = performance.now();
    const found: Partial<RunEvent> = policyDigest ? { policyDigest } : {};
    const run = runOf(request, found);
    const result = await executeIfOpen(run, cell);
    if (cell?.isRebuild) found.rebuild = true;
    if (run.skillDigest) found.skillDigest = await run.skillDigest;
    const event = recordOf(request, result, found, performance.now() - started, digest);
    result.runId = event.runId;
    channel?.publish(event);
    try {
      onRun?.(event);
    } catch (error) {
      console.error("skillcell: onRun threw:", error);
    }
    return result;
  }

  const carryOut = (request: RunRequest, cell?: CellRun): Promise<RunResult> =>
    (onRun || channel?.hasSubscribers) && !cell?.isProbe
      ? executeAndReport(request, cell)
      : executeIfOpen(runOf(request), cell);
  const notebook = new Notebook(platform.home, carryOut);

  function ifKnown<T>(list: (packages: Packages | undefined) => T): T | undefined {
    const packages = platform.packages();
    if (!(packages instanceof Promise)) return list(packages);
    // The next run says what is wrong with them.
    packages.catch(() => {});
    return undefined;
  }

  const close = (): Promise<void> => {
    closing ??= platform.close();
    return closing;
  };
  return {
    limits: Object.freeze({ ...limits }),
    ...(policy && { allows: allowanceOf(policy.policy) }),
    run: (request) => (request?.cell === undefined ? carryOut(request) : notebook.run(request)),
    loadState: (bytes, how) => notebook.load(bytes, how),
    packages: async () => listOf(await platform.packages()),
    get knownPackages() {
      return ifKnown(listOf);
    },
    get confinedPackages() {
      return ifKnown(namesForConfined);
    },
    packagesCommand: platform.packagesCommand,
    close,
    [Symbol.asyncDispose]: close,
  };
}

function namesForConfined(packages: Packages | undefined): Runner["confinedPackages"] {
  const wheels = [...(packages?.native?.wheels ?? []), ...(packages?.wheels.filter(isPure) ?? [])];
  const atTop = packages?.npm?.filter(({ name, path }) => path === `node_modules/${name}`) ?? [];
  return { python: [...new Set(wheels.map(({ name }) => name))].sort(), npm: atTop.map(({ name }) => name) };
}

const listOf = (packages: Packages | undefined): InstalledPackage[] =>
  packages?.wheels.map(({ name, version }) => ({ name, version })) ?? [];

import type { Limits } from "../contract/limits.ts";
import type { InstalledPackage, Packages } from "../contract/packages.ts";
import type { RunEvent, Runner, RunRequest, RunResult } from "../contract/types.ts";
import { allowanceOf } from "../policy/grants.ts";
import { execute } from "./execute.ts";
import { CLOSED } from "./failure.ts";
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
  const executeIfOpen = (run: Run): Promise<RunResult> =>
    closing ? Promise.resolve(notStarted({ code: "closed", message: CLOSED })) : execute(run);

  async function executeAndReport(request: RunRequest): Promise<RunResult> {
    const started = performance.now();
    const found: Partial<RunEvent> = policyDigest ? { policyDigest } : {};
    const run = runOf(request, found);
    const result = await executeIfOpen(run);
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

  const close = (): Promise<void> => {
    closing ??= platform.close();
    return closing;
  };
  return {
    limits: Object.freeze({ ...limits }),
    ...(policy && { allows: allowanceOf(policy.policy) }),
    run: (request) => (onRun || channel?.hasSubscribers ? executeAndReport(request) : executeIfOpen(runOf(request))),
    packages: async () => listOf(await platform.packages()),
    get knownPackages() {
      const packages = platform.packages();
      if (!(packages instanceof Promise)) return listOf(packages);
      // The next run says what is wrong with them.
      packages.catch(() => {});
      return undefined;
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}

const listOf = (packages: Packages | undefined): InstalledPackage[] =>
  packages?.wheels.map(({ name, version }) => ({ name, version })) ?? [];

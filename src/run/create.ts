import { createHash } from "node:crypto";
import { availableParallelism } from "node:os";
import * as z from "zod/mini";
import { createGrants } from "../backends/process/grants.ts";
import { PiscinaThread, type ThreadOptions } from "../backends/wasm/piscina-thread.ts";
import { Pool } from "../backends/wasm/pool.ts";
import type { Backend } from "../contract/backend.ts";
import type { Runner } from "../contract/types.ts";
import { DiskSource } from "../files/disk.ts";
import { createRegistry, type RegistryOptions } from "../skills/registry.ts";
import { checker, type Fields } from "./check.ts";
import { type CommonOptions, commonFields, defaultWorkers, resolveLimits } from "./options.ts";
import { invalid } from "./refusal.ts";
import { assembleRunner, type Platform } from "./runner.ts";

export interface RunnerOptions extends CommonOptions, RegistryOptions {
  /**
   * Skills (`name`, `name/script.py` or a folder's path) that run as a host process, with all of the user's rights.
   * Empty by default.
   */
  allowProcess?: readonly string[];
}

const names: Fields[string] = [z.array(z.string().check(z.minLength(1))), "a list of strings"];
const problemWith = checker("The options object", {
  skillDirs: names,
  disabledSkills: names,
  allowProcess: names,
  ...commonFields,
});

/** Starts a runner. It does not keep the process alive while it is idle. */
export function createRunner(options: RunnerOptions = {}): Promise<Runner> {
  return startRunner(options, {});
}

/** `guard` wraps the process backend, for a caller that must act before any job reaches it. */
export async function startRunner(
  options: RunnerOptions,
  threadOptions: ThreadOptions,
  guard = (processes: Backend): Backend => processes,
): Promise<Runner> {
  const problem = problemWith(options);
  if (problem) throw new TypeError(problem);
  const { allowProcess = [], workers = defaultWorkers(availableParallelism()) } = options;
  const limits = resolveLimits(options.limits);
  const registry = createRegistry(options);
  const grants = createGrants(allowProcess, registry.foldersNamed);
  const processes =
    allowProcess.length > 0
      ? guard((await import("../backends/process/backend.ts")).createProcessBackend({ concurrency: workers, limits }))
      : undefined;
  const pool = new Pool(() => new PiscinaThread(limits, threadOptions), workers, limits);

  const platform: Platform = {
    findSkill(name) {
      const found = registry.locate(name);
      return found && { name: found.name, root: found.dir, source: new DiskSource(found.dir) };
    },
    skillNames: registry.names,
    backendFor({ skill, root, script }) {
      const verdict = grants.check({ name: skill, dir: root, script });
      if (verdict.kind === "refused") invalid(verdict.message);
      return processes && verdict.kind === "granted"
        ? { name: "process", backend: processes }
        : { name: "sandbox", backend: pool };
    },
    digest: (bytes) => createHash("sha256").update(bytes).digest("hex"),
    close: async () => void (await Promise.all([pool.close(), processes?.close()])),
  };
  try {
    await pool.start();
  } catch (error) {
    await platform.close();
    throw error;
  }
  return assembleRunner(platform, limits, options.onRun);
}

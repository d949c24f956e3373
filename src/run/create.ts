import { createHash } from "node:crypto";
import { availableParallelism } from "node:os";
import * as z from "zod/mini";
import { createGrants } from "../backends/process/grants.ts";
import { PiscinaThread, type ThreadOptions } from "../backends/wasm/piscina-thread.ts";
import { Pool } from "../backends/wasm/pool.ts";
import { skillFolder } from "../contract/job.ts";
import type { Runner } from "../contract/types.ts";
import { DiskSource } from "../files/disk.ts";
import { PackageFolder } from "../packages/folder.ts";
import { packagesCommand } from "../packages/remedy.ts";
import { createRegistry, type RegistryOptions } from "../skills/registry.ts";
import { checker, type Fields } from "./check.ts";
import { fitsSandbox } from "./fallback.ts";
import { type CommonOptions, commonFields, defaultWorkers, resolveLimits } from "./options.ts";
import { invalid } from "./refusal.ts";
import { assembleRunner, type Platform } from "./runner.ts";

export interface RunnerOptions extends CommonOptions, RegistryOptions {
  /**
   * Skills (`name`, `name/script.py` or a folder's path) that run as a host process, with all of the user's rights.
   * Empty by default.
   */
  allowProcess?: readonly string[];
  /** A folder of wheels, which every script can import. Default: the one that `skillcell packages add` fills. */
  packages?: string;
  /** `"confined"` runs a script that the sandbox cannot run in a confined process. By default it fails. */
  fallback?: "confined";
}

const names: Fields[string] = [z.array(z.string().check(z.minLength(1))), "a list of strings"];
const problemWith = checker("The options object", {
  skillDirs: names,
  disabledSkills: names,
  allowProcess: names,
  packages: [z.string().check(z.minLength(1)), "a folder's path"],
  fallback: [z.literal("confined"), '"confined"'],
  ...commonFields,
});

/** Starts a runner. It does not keep the process alive while it is idle. */
export function createRunner(options: RunnerOptions = {}): Promise<Runner> {
  return startRunner(options, {});
}

/** For our own front ends, which know more about the process that they are in. */
export async function startRunner(
  options: RunnerOptions,
  { beforeEffect, ...threadOptions }: ThreadOptions & Pick<Platform, "beforeEffect">,
): Promise<Runner> {
  const other = ["Deno", "Bun"].find((name) => name in globalThis);
  if (other) {
    throw new Error(
      `skillcell needs Node.js 20.19 or later. ${other} cannot stop a thread that is busy in WebAssembly, so a ` +
        `script could run on after its time limit. Run \`skillcell mcp\` with Node, and call that from ${other}.`,
    );
  }
  const problem = problemWith(options);
  if (problem) throw new TypeError(problem);
  const { allowProcess = [], workers = defaultWorkers(availableParallelism()) } = options;
  const limits = resolveLimits(options.limits);
  const registry = createRegistry(options);
  const grants = createGrants(allowProcess, registry.foldersNamed);
  const processes =
    allowProcess.length > 0 || options.fallback
      ? (await import("../backends/process/backend.ts")).createProcessBackend({
          concurrency: workers,
          limits,
          hidden: registry.roots,
        })
      : undefined;
  const held = options.skills && new (await import("../skills/memory.ts")).MemorySkills(options.skills);
  held?.disable(options.disabledSkills ?? []);
  const folder = new PackageFolder(options.packages);
  const pool = new Pool(() => new PiscinaThread(limits, threadOptions), workers, limits);

  const platform: Platform = {
    findSkill(name) {
      const inMemory = held?.find(name);
      const found = inMemory ? undefined : registry.locate(name);
      if (!found) return inMemory;
      return { name: found.name, mount: { kind: "disk", root: found.dir }, source: new DiskSource(found.dir) };
    },
    skillNames: () => [...(held?.names() ?? []), ...registry.names()],
    packages: () => folder.current(),
    packagesCommand: (words) => packagesCommand(words, folder.dir),
    beforeEffect,
    backendFor(job) {
      const dir = skillFolder(job);
      if (job.entry.kind === "code" || dir === undefined) return { name: "sandbox", backend: pool };
      const verdict = grants.check({ name: job.skill as string, dir, script: job.entry.path });
      if (verdict.kind === "refused") invalid(verdict.message);
      if (processes && verdict.kind === "granted") return { name: "process", backend: processes };
      const fallback = options.fallback && processes?.confined([]);
      if (fallback && !fitsSandbox(job)) return { name: "confined", backend: fallback };
      return { name: "sandbox", backend: pool, fallback };
    },
    digest: (bytes) => createHash("sha256").update(bytes).digest("hex"),
    close: async () => void (await Promise.all([pool.close(), processes?.close()])),
  };
  try {
    await Promise.all([pool.start(), folder.current()]);
  } catch (error) {
    await platform.close();
    throw error;
  }
  return assembleRunner(platform, limits, options);
}

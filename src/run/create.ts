import { hash } from "node:crypto";
import { channel } from "node:diagnostics_channel";
import { availableParallelism } from "node:os";
import { basename } from "node:path";
import * as z from "zod/mini";
import { warnIfUnwritable } from "../backends/wasm/cache-folder.ts";
import { PiscinaThread, type ThreadOptions } from "../backends/wasm/piscina-thread.ts";
import { otherRuntime } from "../backends/wasm/piscina-worker.ts";
import { Pool } from "../backends/wasm/pool.ts";
import { skillFolder } from "../contract/job.ts";
import type { Runner } from "../contract/types.ts";
import { realPath } from "../files/host-paths.ts";
import { openImage } from "../image/store.ts";
import { PackageFolder } from "../packages/folder.ts";
import { packagesCommand } from "../packages/remedy.ts";
import type { FolderDigests } from "../policy/folder-digest.ts";
import { diskFolders } from "../policy/folders.ts";
import { createGrants } from "../policy/grants.ts";
import type { Network } from "../policy/guard.ts";
import type { Neighbours } from "../policy/neighbours.ts";
import type { Policy } from "../policy/types.ts";
import { createRegistry, type RegistryOptions } from "../skills/registry.ts";
import { nodeHome } from "../states/node-home.ts";
import { HOME } from "../states/state.ts";
import { checker, type Fields } from "./check.ts";
import { skillOnDisk } from "./disk-skill.ts";
import { fitsSandbox } from "./fallback.ts";
import { type CommonOptions, commonFields, defaultWorkers, resolveLimits } from "./options.ts";
import type { Platform } from "./platform.ts";
import { assembleRunner } from "./runner.ts";
import { warmUp } from "./warm-up.ts";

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
  /** Which skills may run, and what they are granted: a policy, or the path of its file. None is looked for. */
  policy?: Policy | string;
}

/** A runner in this process. */
export interface LocalRunner extends Runner {
  /** What it was made with, for a front end that must show the same skills and protect the same files. */
  readonly options: Readonly<RunnerOptions>;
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
export function createRunner(options: RunnerOptions = {}): Promise<LocalRunner> {
  return startRunner(options, {});
}

interface ProcessOptions extends ThreadOptions, Pick<Platform, "beforeEffect"> {
  network?: Network;
  /** The command ends after a few runs, too soon to gain from a warm-up. */
  shortLived?: boolean;
}

/** A policy can hold secrets, which a line of bash must not read. */
async function checkUnseen(policy: string): Promise<void> {
  const folder = (await import("../backends/process/confined/mounts.ts")).systemFolderOf(realPath(policy));
  if (folder)
    throw new Error(`The policy ${policy} lies in ${folder}, whose files confined bash can read. Move it out.`);
}

/** For our own front ends, which know more about the process that they are in. */
export async function startRunner(
  options: RunnerOptions,
  { beforeEffect, network, shortLived, ...threadOptions }: ProcessOptions,
): Promise<LocalRunner> {
  const other = otherRuntime();
  if (other) {
    throw new Error(
      `skillcell needs Node.js 20.19 or later. ${other} cannot stop a thread that is busy in WebAssembly, so a ` +
        `script could run on after its time limit. Run \`skillcell mcp\` with Node, and call that from ${other}.`,
    );
  }
  const problem = problemWith(options);
  if (problem) throw new TypeError(problem);
  const limits = resolveLimits(options.limits);
  const { allowProcess = [], workers = defaultWorkers(availableParallelism(), limits) } = options;
  const registry = createRegistry(options);
  const policy =
    options.policy === undefined ? undefined : (await import("../policy/file.ts")).loadPolicy(options.policy);
  const grants = createGrants(policy?.policy, allowProcess, diskFolders(registry.foldersNamed, policy?.folder));
  if (grants.hasBash && typeof options.policy === "string") await checkUnseen(options.policy);
  const shown = policy ? (await import("../policy/registry.ts")).underPolicy(registry, grants) : registry;
  let digests: Promise<FolderDigests> | undefined;
  let neighbours: Promise<Neighbours> | undefined;
  const loadDigests = (): Promise<FolderDigests> => {
    digests ??= import("../policy/folder-digest.ts").then(({ FolderDigests }) => new FolderDigests());
    return digests;
  };
  const processes =
    grants.mayRun("unconfined") || grants.mayRun("confined") || grants.hasBash || options.fallback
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
    findSkill: (name) => held?.find(name) ?? skillOnDisk(registry.locate(name)),
    skillNames: () => [...(held?.names() ?? []), ...shown.names()],
    packages: () => folder.current(),
    packagesCommand: (words) => packagesCommand(words, folder.dir),
    beforeEffect,
    policy,
    grants,
    folderDigest: async (skill, exact) => (await loadDigests()).current(skill, exact),
    async refusedBeside(own, { at, dir }) {
      neighbours ??= import("../policy/neighbours.ts").then(
        async ({ Neighbours }) => new Neighbours(registry, grants, await loadDigests()),
      );
      return (await neighbours).refused(own, { name: basename(at), dir });
    },
    openTransport: async (rules, signal) =>
      (await import("../policy/broker/node-transport.ts")).nodeTransport(rules, signal, network),
    home: nodeHome(limits),
    channel: channel("skillcell:run"),
    backendFor(job, grant, request) {
      if (processes && request.bash) return { name: "confined", backend: processes.confined(grant.network) };
      if (!processes || job.entry.kind === "code" || !skillFolder(job)) return { name: "sandbox", backend: pool };
      if (grant.process === "unconfined") return { name: "process", backend: processes };
      const confined = processes.confined(grant.network);
      const mayFallBack = options.fallback || (request.fallback && grants.hasBash);
      const fallback = mayFallBack && !job.sandboxOnly ? confined : undefined;
      if (grant.process || (fallback && !fitsSandbox(job))) return { name: "confined", backend: confined };
      return { name: "sandbox", backend: pool, fallback };
    },
    digest: (bytes) => hash("sha256", bytes),
    close: async () =>
      void (await Promise.all([
        pool.close(),
        processes?.close(),
        ...[digests, neighbours].map(async (kept) => (await kept)?.close()),
      ])),
  };
  try {
    // A single run is made ready while its worker starts, and says so itself if that fails.
    const [, packages] = await Promise.all([threadOptions.oneRun ? openImage() : pool.start(), folder.current()]);
    warnIfUnwritable(packages?.wheels ?? []);
  } catch (error) {
    await platform.close();
    throw error;
  }
  // Calls are the same without it, only slower.
  if (!threadOptions.oneRun && !shortLived) warmUp(pool, platform).catch(() => {});
  return Object.assign(assembleRunner(platform, limits, options), { options: { ...options }, [HOME]: platform.home });
}

import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import * as z from "zod/mini";
import { Pool } from "../backends/wasm/pool.ts";
import type { InstalledPackage, Packages } from "../contract/packages.ts";
import type { Runner } from "../contract/types.ts";
import { fetchTransport } from "../policy/broker/fetch-transport.ts";
import { createGrants } from "../policy/grants.ts";
import { loadPolicyObject } from "../policy/parse.ts";
import type { Policy } from "../policy/types.ts";
import { checker } from "../run/check.ts";
import { type CommonOptions, commonFields, defaultWorkers, resolveLimits } from "../run/options.ts";
import type { Platform } from "../run/platform.ts";
import { assembleRunner } from "../run/runner.ts";
import { MemorySkills, type SkillFiles } from "../skills/memory.ts";
import { ChunkStore } from "../states/chunks.ts";
import { watchDownload } from "./download.ts";
import { gzip } from "./gzip.ts";
import { WebThread } from "./web-thread.ts";
import { type WheelInput, withWheels } from "./wheels.ts";

export interface Progress {
  loadedBytes: number;
  totalBytes: number;
}

export interface BrowserRunnerOptions extends CommonOptions {
  /** Wheels that every script can import, with all of their dependencies. */
  packages?: readonly WheelInput[];
  /** Which skills may run, and what they are granted. Requests go over `fetch`, so CORS limits them too. */
  policy?: Policy;
  /** Called as the runtime downloads, until `createRunner` settles. */
  onProgress?: (progress: Progress) => void;
}

export interface BrowserRunner extends Runner {
  /** Adds a skill, or replaces all of its files. Runs that were asked for earlier keep the old ones. */
  setSkill(folder: string, files: SkillFiles): void;
  /** Says whether there was such a skill. */
  removeSkill(folder: string): boolean;
  /** Adds all of these wheels, each in place of any other version of its package, or none of them. */
  addPackages(wheels: readonly WheelInput[]): Promise<InstalledPackage[]>;
}

const isWheelInput = (value: unknown): boolean =>
  typeof value === "string" || [URL, Uint8Array, ArrayBuffer, Blob].some((kind) => value instanceof kind);

const problemWith = checker("The options object", {
  packages: [z.array(z.custom(isWheelInput)), "a list of wheels, each a URL or bytes"],
  onProgress: [z.custom((value) => typeof value === "function"), "a function"],
  ...commonFields,
});

/** Downloads the runtime, once for the page, and starts a runner. */
export async function createRunner(options: BrowserRunnerOptions = {}): Promise<BrowserRunner> {
  const problem = problemWith(options);
  if (problem) throw new TypeError(problem);
  if (typeof Worker === "undefined") throw new Error('There are no Web Workers here. In Node, import "skillcell".');
  const limits = resolveLimits(options.limits);
  const { workers = defaultWorkers(navigator.hardwareConcurrency || 1, limits), onProgress } = options;
  const skills = new MemorySkills(options.skills);
  const policy = options.policy === undefined ? undefined : loadPolicyObject(options.policy);
  const pool = new Pool(() => new WebThread(limits), workers, limits);
  let packages: Packages | undefined;
  let lastAdd: Promise<unknown> = Promise.resolve();
  function addPackages(wheels: readonly WheelInput[]): Promise<InstalledPackage[]> {
    const adding = lastAdd.then(async () => {
      const problem = problemWith({ packages: wheels ?? null });
      if (problem) throw new TypeError(problem);
      if (wheels.length === 0) return [];
      const next = await withWheels(packages, wheels);
      packages = next.packages;
      return next.added;
    });
    lastAdd = adding.catch(() => {});
    return adding;
  }

  const platform: Platform = {
    findSkill: skills.find,
    skillNames: skills.names,
    packages: () => packages,
    policy,
    grants: createGrants(policy?.policy, []),
    openTransport: async (_rules, signal) => fetchTransport(signal),
    home: { store: new ChunkStore(limits, undefined), gzip },
    backendFor: () => ({ name: "sandbox", backend: pool }),
    digest: (bytes) => bytesToHex(sha256(bytes)),
    close: () => pool.close(),
  };
  const unwatch = watchDownload((loadedBytes, totalBytes) => onProgress?.({ loadedBytes, totalBytes }));
  try {
    await Promise.all([pool.start(), addPackages(options.packages ?? [])]);
  } catch (error) {
    await pool.close();
    throw error;
  } finally {
    unwatch();
  }
  return {
    ...assembleRunner(platform, limits, options),
    setSkill: skills.set,
    removeSkill: skills.remove,
    addPackages,
  };
}

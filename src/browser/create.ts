import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import * as z from "zod/mini";
import { Pool } from "../backends/wasm/pool.ts";
import type { Backend } from "../contract/backend.ts";
import type { Runner } from "../contract/types.ts";
import { checker } from "../run/check.ts";
import { type CommonOptions, commonFields, defaultWorkers, resolveLimits } from "../run/options.ts";
import { assembleRunner, type Platform } from "../run/runner.ts";
import { watchDownload } from "./download.ts";
import { type HeldSkill, holdSkill, type SkillFiles } from "./skills.ts";
import { WebThread } from "./web-thread.ts";

export interface Progress {
  loadedBytes: number;
  totalBytes: number;
}

export interface BrowserRunnerOptions extends CommonOptions {
  /** Each skill's files, by the name of its folder. They are copied. */
  skills?: Readonly<Record<string, SkillFiles>>;
  /** Called as the runtime downloads, until `createRunner` settles. */
  onProgress?: (progress: Progress) => void;
}

export interface BrowserRunner extends Runner {
  /** Adds a skill, or replaces all of its files. Runs that were asked for earlier keep the old ones. */
  setSkill(folder: string, files: SkillFiles): void;
  /** Says whether there was such a skill. */
  removeSkill(folder: string): boolean;
}

const problemWith = checker("The options object", {
  skills: [z.record(z.string(), z.unknown()), "an object of folder names and their files"],
  onProgress: [z.custom((value) => typeof value === "function"), "a function"],
  ...commonFields,
});

/** Downloads the runtime, once for the page, and starts a runner. */
export async function createRunner(options: BrowserRunnerOptions = {}): Promise<BrowserRunner> {
  const problem = problemWith(options);
  if (problem) throw new TypeError(problem);
  if (typeof Worker === "undefined") throw new Error('There are no Web Workers here. In Node, import "skillcell".');
  const { workers = defaultWorkers(navigator.hardwareConcurrency || 1), onProgress } = options;
  const limits = resolveLimits(options.limits);
  const skills = new Map<string, HeldSkill>();
  const setSkill = (folder: string, files: SkillFiles): void => void skills.set(folder, holdSkill(folder, files));
  for (const [folder, files] of Object.entries(options.skills ?? {})) setSkill(folder, files);
  const pool = new Pool(() => new WebThread(limits), workers, limits);

  const platform: Platform = {
    findSkill(name) {
      const namesake = skills.get(name);
      return namesake?.name === name
        ? namesake
        : ([...skills.values()].find((skill) => skill.name === name) ?? namesake);
    },
    skillNames: () => Array.from(skills.values(), ({ name }) => name),
    backendFor({ root }) {
      const extra = { skillFiles: skills.get(root)?.files };
      const backend: Backend = { run: (job, signal) => pool.run({ ...job, ...extra }, signal), close: platform.close };
      return { name: "sandbox", backend };
    },
    digest: (bytes) => bytesToHex(sha256(bytes)),
    close: () => pool.close(),
  };
  const unwatch = watchDownload((loadedBytes, totalBytes) => onProgress?.({ loadedBytes, totalBytes }));
  try {
    await pool.start();
  } catch (error) {
    await pool.close();
    throw error;
  } finally {
    unwatch();
  }
  return { ...assembleRunner(platform, limits, options.onRun), setSkill, removeSkill: (name) => skills.delete(name) };
}

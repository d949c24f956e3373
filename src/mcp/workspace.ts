/** `--workspace`: the one folder of the host that calls can read from and save in. */

import type { Limits } from "../contract/limits.ts";
import type { RunRequest, RunResult } from "../contract/types.ts";
import { type DeliveryOptions, deliver } from "../files/deliver.ts";
import { HostFolder, type Staged } from "../files/host-folder.ts";
import { isFolder, pathInside, realPath } from "../files/host-paths.ts";
import type { ModelSource } from "../files/model-source.ts";
import type { Protected } from "../files/protected.ts";
import { Quota } from "../files/quota.ts";
import { planSave, protectorOf } from "../files/save-plan.ts";
import { type Stored, saveStream } from "../files/save-stream.ts";
import { eachInSlices } from "../files/slices.ts";
import { hiddenPaths, type ProtectedOptions, protectedPaths } from "../run/protected-paths.ts";
import { createRegistry } from "../skills/registry.ts";
import { searchRoots } from "../skills/roots.ts";
import type { Remarks } from "./run-result.ts";

export interface Prepared {
  request: RunRequest;
  /** Saves what the run wrote, and says where. */
  finish(result: RunResult): Promise<Remarks>;
}

interface Saved extends Remarks {
  notes: string[];
  /** As `savedIn`, for the files of `/tmp`. */
  savedTmpIn: string | undefined;
}

export interface ServedWorkspace extends Pick<HostFolder, "root" | "find" | "pathOf"> {
  readonly limits: Limits;
  /** What a model may see of it, for one call. */
  source(): ModelSource;
  /** Saves what a run wrote, and says where. */
  save(result: RunResult, staged: Staged, replace: DeliveryOptions["replace"]): Promise<Saved>;
  /** Those of the paths at which a file could be saved, if it might replace what is there. */
  canTake(paths: readonly string[]): Promise<Set<string>>;
  /** Adds the files that a call names to its request. Throws a `Refusal`. */
  prepare(request: RunRequest, inputs: readonly string[], overwrite: boolean): Promise<Prepared>;
  /** Makes or replaces a file. Throws an `Obstacle`. */
  store(path: string, chunks: AsyncIterable<Uint8Array>): Promise<Stored>;
}

const TERMS = { input: '"inputs"', overwrite: 'name it in "inputs" and set "overwrite"' };
/** Among many skills, finding them all takes longer than a run. */
const RECHECK_MS = 1000;

export function openWorkspace(
  path: string,
  options: ProtectedOptions,
  limits: Limits,
  hasGrants: boolean,
  maxBytes?: number,
): ServedWorkspace {
  if (!isFolder(path)) throw new Error(`--workspace: ${path} is not a folder.`);
  const { locate } = createRegistry(options);
  const hidden = (): Protected[] => hiddenPaths(options);
  const host = new HostFolder(path, { limits, terms: TERMS, caller: "model", locate, hidden });
  const { root } = host;
  const hider = protectorOf(root, hidden());
  if (hider) throw new Error(`The workspace ${path} is part of ${hider.what}. Choose another folder for one of them.`);
  const around = searchRoots(options.skillDirs).find((skills) => pathInside(realPath(skills.path), root) !== undefined);
  if (around && hasGrants) {
    throw new Error(
      `--workspace is within the skills in ${around.path}, so a sandboxed script could write the code that ` +
        "a grant runs. Choose another folder.",
    );
  }

  const quota = maxBytes === undefined ? undefined : new Quota(root, maxBytes);
  let known: { until: number; paths: Promise<Protected[]> } | undefined;
  async function protect(): Promise<Protected[]> {
    const now = performance.now();
    if (!known || now > known.until) known = { until: now + RECHECK_MS, paths: protectedPaths(options, root) };
    // The log may have been rotated since.
    return [...(await known.paths), ...hidden()];
  }
  const show = (folder: string): string =>
    folder === root ? "the workspace" : `the folder ${pathInside(root, folder)} of the workspace`;

  const relative = (folder: string | undefined): string | undefined => folder && (pathInside(root, folder) || ".");

  const save: ServedWorkspace["save"] = async (result, staged, replace) => {
    const to = { folder: root, direct: true, rescue: false, replace, protect, show, quota } as const;
    const { folder, tmpFolder, notes, savedTmp } = await deliver(result, staged, host, to);
    const sentences = notes.map(({ text }) => text.replace(/\.?$/, "."));
    return { savedTmp, savedIn: relative(folder), savedTmpIn: relative(tmpFolder), notes: sentences };
  };
  async function canTake(files: readonly string[]): Promise<Set<string>> {
    const taken = new Set<string>();
    // Finding the protected places walks every folder of skills, so it is done once, and only if it is needed.
    const places = files.length > 0 && (await protect().catch(() => undefined));
    if (!places) return taken;
    const rules = { protect: places, keep: async () => undefined };
    await eachInSlices(files, async (file) => {
      if (await planSave({ [file]: new Uint8Array() }, root, rules, new Map()).catch(() => undefined)) taken.add(file);
    });
    return taken;
  }
  /** Calls copy their inputs one at a time, since no limit counts that memory before it is with the runner. */
  let staging: Promise<unknown> = Promise.resolve();
  const prepare: ServedWorkspace["prepare"] = async (request, inputs, overwrite) => {
    const copying = staging.then(() => host.stage(request, inputs));
    staging = copying.then(
      () => {},
      () => {},
    );
    const staged = await copying;
    return {
      request: staged.request,
      async finish(result) {
        const saved = await save(result, staged, overwrite ? "inputs" : "none");
        return { ...saved, notes: [...saved.notes, ...host.notesOn(result, staged)] };
      },
    };
  };
  return {
    root,
    limits,
    prepare,
    save,
    canTake,
    source: () => host.modelSource(),
    find: (file, source) => host.find(file, source),
    pathOf: (input) => host.pathOf(input),
    store: (file, chunks) =>
      quota?.during((reserve) => saveStream(file, chunks, root, protect, reserve)) ??
      saveStream(file, chunks, root, protect),
  };
}

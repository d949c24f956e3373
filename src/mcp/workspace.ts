/** `--workspace`: the one folder of the host that calls can read from and save in. */

import { existsSync, realpathSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Limits } from "../contract/limits.ts";
import type { RunRequest, RunResult } from "../contract/types.ts";
import { DiskSource } from "../files/disk.ts";
import { relocate } from "../files/inputs.ts";
import { findConflict, fold, saveFiles, saveInNewFolder } from "../files/outputs.ts";
import { pathInside } from "../files/path-inside.ts";
import { TOOLING_FOLDERS } from "../skills/layout.ts";
import { isFolder } from "../skills/walk.ts";
import { quoted, type Remarks } from "./run-result.ts";
import { kindIn, readNamed } from "./workspace-inputs.ts";

type Files = Map<string, Uint8Array>;

export interface Staged {
  request: RunRequest;
  /** Saves what the run wrote, and says where. */
  finish(result: RunResult): Remarks;
}

export interface WorkspaceOptions {
  limits: Limits;
  /** The folders that hold skills, or would. A script that could write there could change what a grant runs. */
  skillFolders: readonly string[];
  hasGrants: boolean;
}

export class HostWorkspace {
  readonly #root: string;
  /** The root as it was named and as it really is, in the form that `relocate` takes. */
  readonly #places: Map<string, string>;
  /** Every read goes through this, and it shows no link that leads out. */
  readonly #source: DiskSource;
  readonly #limits: Limits;
  readonly #skillFolders: string[];

  constructor(folder: string, { limits, skillFolders, hasGrants }: WorkspaceOptions) {
    if (!isFolder(folder)) throw new Error(`--workspace: ${folder} is not a folder.`);
    const root = realpathSync.native(folder);
    this.#root = root;
    this.#places = new Map([root, resolve(folder)].map((path) => [path, ""]));
    this.#source = new DiskSource(root);
    this.#limits = limits;
    const real = skillFolders.map((path) => (existsSync(path) ? realpathSync.native(path) : path));
    const around = hasGrants && real.find((path) => pathInside(path, root) !== undefined);
    if (around) {
      throw new Error(
        `--workspace is within the skills in ${around}, so a sandboxed script could write the code that ` +
          "--allow-process runs. Choose another folder.",
      );
    }
    this.#skillFolders = real.flatMap((path) => pathInside(root, path) || []).map((path) => `${fold(path)}/`);
  }

  /** Adds the files that a call names to its request. Throws a `Refusal`. */
  stage(request: RunRequest, inputs: readonly string[], overwrite: boolean): Staged {
    const relative = (path: string): string => relocate(path, this.#root, { files: new Map(), places: this.#places });
    const argv = request.argv?.map(relative);
    const named = { inputs: inputs.map(relative), argv: argv ?? [], given: Object.keys(request.files ?? {}) };
    const copied = readNamed(this.#source, named, this.#limits);
    return {
      request: { ...request, argv, files: { ...Object.fromEntries(copied), ...request.files } },
      finish: (result) => this.#finish(result, copied, overwrite),
    };
  }

  #finish(result: RunResult, copied: Files, overwrite: boolean): Remarks {
    const notes: string[] = [];
    const forgotten = (result.missing ?? []).filter((path) => kindIn(this.#source, path));
    if (forgotten.length > 0) {
      notes.push(`The script looked for ${quoted(forgotten)}. To give it the workspace's, name it in "inputs".`);
    }
    const removed = result.deleted.filter((path) => copied.has(path));
    if (removed.length > 0) notes.push(`The script removed its copy of ${quoted(removed)}. The workspace keeps it.`);
    const paths = Object.keys(result.files);
    if (paths.length === 0) return notes.length > 0 ? { notes } : {};
    try {
      const obstacle = this.#obstacle(result, copied, overwrite);
      if (!obstacle) saveFiles(result.files, this.#root);
      const savedIn = obstacle ? basename(saveInNewFolder(result.files, this.#root)) : ".";
      const where = obstacle ? `the new folder ${savedIn} of the workspace, because ${obstacle}` : "the workspace";
      return { savedIn, notes: [`Saved ${quoted(paths)} in ${where}.`, ...notes] };
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      return { notes: [`Saving in the workspace failed: ${code ?? message}.`, ...notes] };
    }
  }

  /** Why the written files cannot go to their own paths, if they cannot. */
  #obstacle({ ok, files }: RunResult, copied: Files, overwrite: boolean): string | undefined {
    const guarded = Object.keys(files).find((path) => this.#isGuarded(fold(path)));
    if (guarded) return `${quoted([guarded])} is a place that other programs take code or settings from`;
    let cause = "is in the way";
    const conflict = findConflict(files, this.#root, (path, current) => {
      // A script that never saw a file may have meant to add to it.
      const seen = copied.get(path);
      if (!ok) cause = "exists, and the script failed";
      else if (!overwrite || !seen) cause = 'exists (to replace it, name it in "inputs" and set "overwrite")';
      else if (!current.equals(seen)) cause = "changed during the run";
      else return true;
      return false;
    });
    return conflict && `${quoted([conflict])} ${cause}`;
  }

  /** A file in `.git`, `.vscode` or `node_modules` would get a sandboxed script's code run outside the sandbox. */
  #isGuarded(path: string): boolean {
    const hidden = path.split("/").some((name) => name.startsWith(".") || TOOLING_FOLDERS.has(name));
    return hidden || this.#skillFolders.some((folder) => path.startsWith(folder));
  }
}

import { readFileSync, realpathSync, statSync } from "node:fs";
import { basename, isAbsolute, resolve } from "node:path";
import { Errno } from "../contract/errno.ts";
import type { Limits } from "../contract/limits.ts";
import { copyFrom, InputBudget } from "../run/copy.ts";
import { invalid } from "../run/refusal.ts";
import { DiskSource } from "./disk.ts";
import { pathInside } from "./path-inside.ts";

export interface HostInputs {
  /** A request's `files`. */
  files: Map<string, Uint8Array>;
  /** Where each input is in the working directory, by its absolute path on the host. */
  places: Map<string, string>;
}

/**
 * Reads host files and folders as a run's input. One that is under `base` keeps its relative path, and any other goes
 * to the top by its own name. Links that lead out of a folder are left out of it. Throws a `Refusal`.
 */
export function readHostInputs(paths: readonly string[], base: string, limits: Limits): HostInputs {
  const inputs: HostInputs = { files: new Map(), places: new Map() };
  const budget = new InputBudget(limits);
  for (const given of paths) {
    const path = resolve(base, given);
    const place = pathInside(base, path) ?? basename(path);
    const stats = statSync(path, { throwIfNoEntry: false }) ?? invalid(`The input ${given} does not exist.`);
    const files = new Map<string, Uint8Array>();
    try {
      if (stats.isDirectory()) copyFrom(new DiskSource(realpathSync(path)), "", place, files, budget);
      else if (!stats.isFile()) invalid(`The input ${given} is not a file or a folder.`);
      else
        files.set(
          place,
          budget.take(stats.size, () => readFileSync(path)),
        );
    } catch (error) {
      throw error instanceof Errno ? new Error(`Something in the input ${given} cannot be read.`) : error;
    }
    for (const [name, content] of files) {
      const earlier = inputs.files.get(name);
      if (earlier && Buffer.compare(earlier, content) !== 0) invalid(`Two different inputs are both named ${name}.`);
      inputs.files.set(name, content);
    }
    inputs.places.set(path, place);
  }
  return inputs;
}

/** Rewrites an argument that names an input by a path that means nothing in the working directory. */
export function relocate(argument: string, base: string, { places }: HostInputs): string {
  const [, flag = "", value = ""] = /^(--?[\w-]+=)?(.*)$/s.exec(argument) ?? [];
  if (!isAbsolute(value) && pathInside(base, value) !== undefined) return argument;
  for (const [path, place] of places) {
    const rest = pathInside(path, resolve(base, value));
    if (rest !== undefined) return flag + ([place, rest].filter(Boolean).join("/") || ".");
  }
  return argument;
}

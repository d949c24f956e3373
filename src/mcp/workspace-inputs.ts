import { posix } from "node:path";
import { Errno } from "../contract/errno.ts";
import type { Limits } from "../contract/limits.ts";
import { findIn, type Source } from "../files/source.ts";
import { copyFrom, InputBudget } from "../run/copy.ts";
import { invalid } from "../run/refusal.ts";
import { insidePath } from "../run/request.ts";
import { quoted } from "./run-result.ts";

/** Paths relative to the workspace. `given` are those whose content came with the call. */
export interface Named {
  inputs: readonly string[];
  argv: readonly string[];
  given: readonly string[];
}

export function kindIn(source: Source, path: string): "file" | "folder" | undefined {
  try {
    return findIn(source, path)?.kind;
  } catch {
    return undefined;
  }
}

const normalise = (path: string): string | undefined => (path ? insidePath(path)?.replace(/\/$/, "") : undefined);

/** Lists each folder once, however many of its files a call names. */
function remembering(source: Source): Source {
  const lists = new Map<string, ReturnType<Source["list"]>>();
  return {
    list(folder) {
      const entries = lists.get(folder) ?? source.list(folder);
      lists.set(folder, entries);
      return entries;
    },
    size: (file) => source.size(file),
    read: (file) => source.read(file),
  };
}

/** Reads what a call names in the workspace. Throws a `Refusal`. */
export function readNamed(workspace: Source, { inputs, argv, given }: Named, limits: Limits): Map<string, Uint8Array> {
  const source = remembering(workspace);
  const budget = new InputBudget(limits);
  const files = new Map<string, Uint8Array>();
  const folders = new Set<string>();
  const copy = (path: string): void => {
    if (files.has(path) || files.has(`${path}/`)) return;
    try {
      copyFrom(source, path, path, files, budget);
    } catch (error) {
      const cause = error instanceof Errno ? "Something in it cannot be read." : (error as Error).message;
      invalid(`Cannot copy ${quoted([path || "."])} from the workspace. ${cause} Name less of it in "inputs".`);
    }
  };
  for (const input of inputs) {
    const path = normalise(input);
    if (path === undefined || !kindIn(source, path)) invalid(`${quoted([input])} is not in the workspace.`);
    copy(path);
  }
  const own = new Set(given.map(normalise));
  for (const argument of argv) {
    const path = normalise(argument.replace(/^--?[\w-]+=/, ""));
    if (path === undefined || own.has(path)) continue;
    const kind = kindIn(source, path);
    // A word may name a folder by chance, so a call that lists its inputs gets no other folders.
    if (kind === "file" || (kind === "folder" && inputs.length === 0)) copy(path);
    // It may name an output, whose folder the script expects to exist.
    else if (kindIn(source, posix.dirname(path)) === "folder") folders.add(`${posix.dirname(path)}/`);
  }
  for (const folder of folders) files.set(folder, new Uint8Array());
  for (const path of given) files.delete(insidePath(path) ?? path);
  return files;
}

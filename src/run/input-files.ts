import * as z from "zod/mini";
import { describe } from "../contract/describe.ts";
import type { InputFile } from "../contract/job.ts";
import { invalid } from "../contract/refusal.ts";
import type { FileValue } from "../contract/types.ts";
import { ENTRY_BYTES, type InputBudget } from "../files/budget.ts";
import { keptIn } from "../files/kept.ts";
import { LazyFile } from "../files/lazy-file.ts";
import { conflictIn, insidePath, isText } from "../files/paths.ts";
import { sharedCopy } from "../files/shared-copy.ts";
import { type DescribedFile, ObservedTime } from "../files/times.ts";
import type { Fields } from "./check.ts";
import { readTime } from "./replay.ts";

export const isContent = (value: unknown): value is string | Uint8Array =>
  typeof value === "string" || value instanceof Uint8Array;

const described = z.union([
  z.strictObject({
    data: z.custom((value) => isContent(value) || value instanceof LazyFile),
    mode: z.optional(z.int().check(z.gte(0), z.lte(0o177777))),
    mtime: z.optional(z.date()),
  }),
  z.strictObject({ link: z.string().check(z.minLength(1), z.maxLength(4095), z.refine(isText)) }),
]);

export const filesField: Fields[string] = [
  z.record(
    z.string(),
    z.custom((value) => isContent(value) || described.safeParse(value).success),
  ),
  "an object of paths and text, bytes, { data, mode, mtime } (a number and a Date) or { link }",
];

export function takeContent(content: string | Uint8Array, budget: InputBudget): Uint8Array {
  budget.spend(content.length);
  const bytes = sharedCopy(content);
  budget.spend(bytes.length - content.length);
  return bytes;
}

function takeFile(value: FileValue, budget: InputBudget): InputFile {
  if (isContent(value)) return takeContent(value, budget);
  if ("link" in value) {
    budget.spend(value.link.length);
    return { link: value.link };
  }
  const { data, mode, mtime } = value as Omit<typeof value, "data"> & { data: string | Uint8Array | LazyFile };
  if (data instanceof LazyFile) budget.spend(data.size);
  else if (mode === undefined && mtime === undefined) return takeContent(data, budget);
  const file: InputFile & Pick<DescribedFile, "observed"> = {
    ...(data instanceof LazyFile ? { lazy: data } : { data: takeContent(data, budget) }),
    // A mode straight from `stat` has the file's type in it. Set-user-ID bits never enter.
    mode: mode && mode & 0o777,
    mtimeMs: mtime && readTime("mtime", mtime).getTime(),
    observed: mtime instanceof ObservedTime,
  };
  return file;
}

/** Checks and copies a request's `files` or `tmpFiles`. Throws a `Refusal`. */
export function readFiles(
  field: "files" | "tmpFiles",
  given: Readonly<Record<string, FileValue>> | undefined,
  budget: InputBudget,
): Map<string, InputFile> {
  const files = new Map<string, InputFile>();
  if (!given) return files;
  const kept = keptIn(given);
  if (kept) {
    budget.spend(kept.bytes);
    return new Map(kept.all);
  }
  const folder = field === "files" ? "the working directory" : "/tmp";
  for (const [written, value] of Object.entries(given)) {
    const path =
      insidePath(written) || invalid(`${describe(written)} in "${field}" must be a relative path inside ${folder}.`);
    if (files.has(path)) invalid(`"${field}" names ${describe(path)} twice.`);
    budget.spend(path.length + ENTRY_BYTES);
    const file = takeFile(value, budget);
    if (path.endsWith("/") && !(file instanceof Uint8Array) && (!("data" in file) || file.data.length > 0)) {
      invalid(`"${field}" has ${describe(path)} as a folder, so it has no content.`);
    }
    files.set(path, file);
  }
  const conflict = conflictIn(files);
  return conflict ? invalid(`"${field}" ${conflict}.`) : files;
}

import type { InputFile } from "../contract/job.ts";
import { ENTRY_BYTES, type InputBudget } from "../files/budget.ts";
import { joinPath, type Source } from "../files/source.ts";
import { FIXED_TIME_MS } from "../files/times.ts";
import { walk } from "../files/walk.ts";

/** Copies a file or a folder of a skill into a run's files, at the path `to`. */
export function copyFrom(
  source: Source,
  from: string,
  to: string,
  files: Map<string, InputFile>,
  budget: InputBudget,
): void {
  for (const { kind, path, place } of walk(source, from)) {
    const target = place === "" ? to : joinPath(to, place);
    budget.spend(ENTRY_BYTES + (kind === "file" ? source.size(path) : 0));
    // A copy, so that no more of a pooled buffer is sent than the file.
    if (kind === "file") files.set(target, { data: new Uint8Array(source.read(path)), mtimeMs: FIXED_TIME_MS });
    else if (target !== "") files.set(`${target}/`, new Uint8Array());
  }
}

import type { Outcome } from "../../contract/backend.ts";
import type { Ending } from "../../contract/job.ts";
import { changesIn } from "../kernel/fs/changes.ts";
import type { InputOrigin } from "../kernel/fs/inputs.ts";
import type { Kernel } from "../kernel/kernel.ts";

/** What a run leaves, besides what its monitor recorded. */
export type Report = Partial<Omit<Outcome, "stdout" | "stderr" | "displays" | "refused">> & {
  ending: Ending;
  /** Paths that the script looked for, and that are still not there. */
  absent?: string[];
  /** Links that it made, and that no copy can stand for. */
  leftOut?: string[];
};

export function reportOf(ending: Ending, { run, volume, diagnosis }: Kernel, isCell: boolean): Report {
  const { fileBytes } = run.limits;
  volume.finish();
  const changes = changesIn(volume, volume.work, volume.work.origin as InputOrigin, fileBytes);
  const left = changesIn(volume, volume.tmp, isCell ? (volume.tmp.origin as InputOrigin) : undefined, fileBytes);
  if (!changes || !left) return { ending: { kind: "limit", limit: "fileBytes" }, ...changes };
  const absent = [...volume.absent].filter((path) => !volume.peek(volume.work, path));
  const { missingModules } = run;
  return {
    ending,
    ...diagnosis,
    ...changes,
    tmpFiles: left.files,
    tmpAttributes: left.attributes,
    tmpLinks: left.links,
    absent,
    // A cell has all of its folders.
    listed: isCell ? [] : [...volume.listed],
    missingModules,
  };
}

/** The fields that only a cell's result has. */

import type { Outcome } from "../contract/backend.ts";
import type { RunResult } from "../contract/types.ts";
import { insidePath } from "../files/paths.ts";
import { clampTime } from "../files/times.ts";
import { contentOf, NO_BYTES, type Tree } from "../states/files.ts";
import { isSideFile } from "../states/withheld.ts";
import { decodeDisplays, encodeDisplays } from "./displays.ts";
import { derive } from "./result.ts";

/** The guest's `cells/` ends a cell with a display of these forms, so they count as output. A cell can forge them. */
const [VALUE, WITHHELD] = ["cell/value", "cell/withheld"];
const MAX_WITHHELD = 1000;

/** Takes that display out of an outcome. */
export function takeEnd(outcome: Outcome): { value: string | undefined; withheld: string[] } {
  const { displays, displayOffsets } = decodeDisplays(outcome.displays ?? NO_BYTES);
  const { [VALUE]: value, [WITHHELD]: paths } = displays.at(-1) ?? {};
  if (value !== undefined || paths !== undefined)
    outcome.displays = encodeDisplays({ displays: displays.slice(0, -1), displayOffsets });
  const listed = typeof paths === "string" ? paths.split("\0", MAX_WITHHELD) : [];
  const withheld = listed.filter((path) => path !== "" && path.length < 4096 && insidePath(path) === path);
  return { value: typeof value === "string" ? value : undefined, withheld };
}

/** A worker tells only what a cell changed in `/tmp`. All that is left there is copied if the caller asks. */
export function addCellFields(result: RunResult, value: string | undefined, withheld: string[], tmp: Tree): RunResult {
  const unsaved = withheld.filter((path) => !isSideFile(path));
  if (value !== undefined) result.value = value;
  if (unsaved.length > 0) result.unsaved = unsaved;
  if (tmp.size === 0) return result;
  const entries = [...tmp].flatMap(([path, entry]) => ("link" in entry ? [] : [[path, entry] as const]));
  const links = [...tmp].flatMap(([path, entry]) => ("link" in entry ? [[path, entry.link]] : []));
  if (links.length > 0) result.tmpLinks = Object.fromEntries(links);
  const parents = new Set(Array.from(tmp.keys(), (path) => path.slice(0, path.lastIndexOf("/", path.length - 2) + 1)));
  const given = entries.filter(([path]) => !parents.has(path));
  // The state may be closed before they are read, and that does not touch arrays that are in memory.
  const contents = given.map(([path, entry]) => [path, contentOf(entry)?.bytes ?? NO_BYTES] as const);
  derive(result, "tmpFiles", true, () => Object.fromEntries(contents.map(([path, bytes]) => [path, bytes.slice()])));
  result.tmpFileInfo = Object.fromEntries(
    entries.map(([path, { mode, mtimeMs }]) => [
      path,
      { mode: mode & 0o777, mtime: new Date(clampTime(Math.floor(mtimeMs))) },
    ]),
  );
  return result;
}

/** Saves in the workspace what a step of a session wrote. */

import type { RunRequest, RunResult } from "../../contract/types.ts";
import { sameBytes } from "../../files/bytes.ts";
import { databaseOf, isDatabase, JOURNALS } from "../../files/database.ts";
import { HostInputs } from "../../files/inputs.ts";
import type { ModelSource } from "../../files/model-source.ts";
import { foldersOf } from "../../files/paths.ts";
import { quoted } from "../../files/quote.ts";
import type { SaveRules } from "../../files/save-plan.ts";
import { eachInSlices } from "../../files/slices.ts";
import { spelledIn } from "../../files/spelling.ts";
import { namedInTmp } from "../../files/tmp-names.ts";
import { contentOf, type Entry, type Tree } from "../../states/files.ts";
import { OutsideFile } from "../../states/outside.ts";
import type { Remarks } from "../run-result.ts";
import type { ServedWorkspace } from "../workspace.ts";
import { unlessGone, versionOf, type WorkspaceView } from "./workspace-view.ts";

export interface StepToSave {
  /** Its `tmpFiles` are only those that the step changed. */
  result: RunResult;
  /** The code or the command line. */
  text: string;
  /** The state's working directory after the step. Absent if the step was cut off, and left no state. */
  tree: Tree | undefined;
  /** The databases that are in the middle of a change, and the side files of those that are open. */
  withheld: readonly string[];
  startedMs: number;
  /** Whether the call allows that this file of the user's is replaced. */
  mayReplace(path: string): boolean;
}

const HOW_TO_REPLACE = 'call again with it in "inputs" and "overwrite" set; the session has kept what it wrote';

/** All of a file of a state's. It throws if that is the workspace's, and has changed. */
export function bytesOf(entry: Entry | undefined, view: WorkspaceView): Uint8Array | undefined {
  const content = contentOf(entry);
  if (!(content instanceof OutsideFile) || !content.partial) return content?.bytes;
  return view.read(content.path, content.version, 0, content.size);
}

/** It notes in the view's ledger what became of each file. */
export async function saveStep(workspace: ServedWorkspace, view: WorkspaceView, step: StepToSave): Promise<Remarks> {
  const { made, unsaved } = view.ledger;
  const { text, tree, startedMs, mayReplace } = step;
  const result = await withOutputs(step, view, workspace);
  const source = view.source as ModelSource;
  const statOf = (path: string) => unlessGone(() => source.stat(spelledIn(source, path)));
  const versionNow = (path: string): string | undefined => {
    const stats = statOf(path);
    return stats && versionOf(stats);
  };

  const keep: SaveRules["keep"] = async (path) => {
    const version = versionNow(path);
    if (tree && version !== undefined && made.get(path) === version) return undefined;
    if (!result.ok || !tree) return "exists, and the run failed";
    if (!mayReplace(path) && !mayReplace(databaseOf(path) ?? path)) return `exists (to replace it, ${HOW_TO_REPLACE})`;
    return version === view.shownVersion(path) ? undefined : "is not as the run got it";
  };
  const inTmp = Object.entries(result.tmpFiles).map(([path, bytes]) => [`tmp/${path}`, bytes] as const);
  const written = Object.entries(result.files);
  const inputs = inputsOf(result, step, view, workspace);
  // These are saved too if only their mode or time is new, or another part of their database is.
  const besides = [...inputs.files].filter(([path]) => !Object.hasOwn(result.files, path)) as typeof written;
  const users = new Set<string>();
  await eachInSlices([...written, ...besides, ...inTmp], ([path]) => {
    if (versionNow(path) !== made.get(path) && statOf(path)) users.add(path);
  });

  const request: RunRequest = { code: text };
  const staged = { request, inputs, stagedMs: startedMs };
  const { savedTmpIn, ...remarks } = await workspace.save(result, staged, keep);

  remarks.savedTmp &&= Object.keys(result.tmpFiles).length === Object.keys(step.result.tmpFiles).length;
  view.watch(Object.keys(result.files));
  /** Somebody may have written the file since it was saved, and then its version is not the session's. */
  const check = (path: string, bytes: Uint8Array) => {
    const stats = statOf(path);
    const holds =
      stats?.size === bytes.length &&
      sameBytes(
        bytes,
        unlessGone(() => source.read(spelledIn(source, path))),
      );
    if (!holds || versionNow(path) !== versionOf(stats)) return undefined;
    if (!users.has(path)) made.set(path, versionOf(stats));
    return stats;
  };
  await eachInSlices(savedTmpIn === "." ? inTmp : [], ([path, bytes]) => check(path, bytes));
  await eachInSlices(remarks.savedIn === "." ? besides : [], ([path, bytes]) => {
    const stats = check(path, bytes);
    if (stats) view.noteSaved(path, stats);
  });
  // Saving a database removes its old journals, which must not take those of an open connection with them.
  for (const path of step.withheld) if (databaseOf(path) && !statOf(path)) view.noteSaved(path, undefined);
  await eachInSlices(written, ([path, bytes]) => {
    if (path.endsWith("/")) return;
    const stats = remarks.savedIn === "." ? check(path, bytes) : undefined;
    if (stats) view.noteSaved(path, stats);
    unsaved[stats ? "delete" : "add"](path);
  });

  const removed = result.deleted.filter((path) => !path.endsWith("/") && !databaseOf(path) && view.shownVersion(path));
  for (const path of result.deleted) unsaved.delete(path);
  if (removed.length > 0)
    remarks.notes.push(`The session removed its copy of ${quoted(removed)}. The workspace's is untouched.`);
  return remarks;
}

/**
 * A file that could not be saved before is tried again if the step wrote the same bytes once more, or the call allows
 * that it is replaced. Of `/tmp`, only what the code or its output names is a result.
 */
async function withOutputs(
  { result, text, tree, withheld, mayReplace }: StepToSave,
  view: WorkspaceView,
  workspace: ServedWorkspace,
): Promise<RunResult> {
  const again: [string, Uint8Array][] = [];
  // One that can never be saved would take all of the step's files aside with it.
  const replaceable = await workspace.canTake([...view.ledger.unsaved].filter((path) => result.ok && mayReplace(path)));
  await eachInSlices(view.ledger.unsaved, (path) => {
    const isWanted = Object.hasOwn(result.fileInfo, path) || replaceable.has(path);
    const bytes = isWanted && !withheld.includes(path) && unlessGone(() => bytesOf(tree?.get(path), view));
    if (bytes) again.push([path, bytes]);
  });
  const named = await namedInTmp(Object.keys(result.tmpFiles), [text, result.stdout, result.stderr]);
  // Not a copy, which would decode all that a result leaves for later.
  return Object.create(result, {
    files: { value: { ...Object.fromEntries(again), ...result.files } },
    tmpFiles: { value: Object.fromEntries(named.map((path) => [path, result.tmpFiles[path]])) },
  });
}

/** What the rules for outputs ask about: files with another mode or time, the rest of a database, and the folders above. */
function inputsOf(
  result: RunResult,
  { tree, withheld }: StepToSave,
  view: WorkspaceView,
  { limits }: ServedWorkspace,
): HostInputs {
  const inputs = new HostInputs(limits);
  const paths = [...Object.keys(result.files), ...Object.keys(result.fileInfo)];
  const databases = paths.flatMap((path) => databaseOf(path) ?? (isDatabase(result.files[path]) ? path : []));
  const parts = databases.flatMap((path) => [path, ...JOURNALS.map((suffix) => path + suffix)]);
  for (const path of new Set([...paths, ...parts, ...foldersOf(paths)])) {
    const found = view.entryAt(path);
    if (found) inputs.info.set(path, { mode: found.mode, mtime: new Date(found.mtimeMs) });
    const isWritten = Object.hasOwn(result.files, path);
    if (isWritten && !found) continue;
    const bytes = isWritten ? result.files[path] : unlessGone(() => bytesOf(tree?.get(path), view));
    if (bytes && !withheld.includes(path)) inputs.files.set(path, bytes);
  }
  return inputs;
}

/**
 * How the shell shares a session's files. They are those of its state: the workspace's changes enter the state, the
 * shell gets a copy of that, and what the line changed enters the state in turn. Both go in as an empty cell's files,
 * so the history has them, and a rebuild runs no command line again.
 */

import { posix } from "node:path";
import type { Outcome } from "../../contract/backend.ts";
import type { Limits } from "../../contract/limits.ts";
import { Refusal } from "../../contract/refusal.ts";
import type { FileValue, RunRequest, State } from "../../contract/types.ts";
import { foldersOf } from "../../files/paths.ts";
import { isPrivate, isSecret } from "../../files/private.ts";
import { quoted } from "../../files/quote.ts";
import { eachInSlices } from "../../files/slices.ts";
import { fitsWorkspace } from "../../files/workspace.ts";
import { contentOf, type Entry, type Field, NO_BYTES, type Tree } from "../../states/files.ts";
import { OutsideFile } from "../../states/outside.ts";
import { type Difference, TOPS } from "./mirror.ts";
import { filesOf } from "./session.ts";
import { type Step, toFileValue } from "./step.ts";
import type { WorkspaceView } from "./workspace-view.ts";

/** The shell's copy of the workspace may take half of what a run can have, which leaves the rest for the line. */
const roomOf = ({ fileEntries, inputBytes }: Limits) => ({
  entries: Math.floor(fileEntries / 2),
  bytes: Math.floor(inputBytes / 2),
});

const describeRoom = (limits: Limits): string => `${roomOf(limits).entries} files or ${roomOf(limits).bytes} bytes`;

/** Everything at and below some paths. Nothing if that is more than the shell has room for, which it finds early. */
async function pathsUnder(view: WorkspaceView, tops: string[], limits: Limits): Promise<string[] | undefined> {
  const room = roomOf(limits);
  const paths = new Set(tops);
  await eachInSlices(paths, async (path) => {
    if (paths.size > room.entries || room.bytes < 0) return;
    const isFolder = path === "" || path.endsWith("/");
    if (isFolder) for (const name of (await view.scan(path)).keys()) paths.add(path + name);
    else room.bytes -= view.entryAt(path)?.size ?? 0;
  });
  return paths.size > room.entries || room.bytes < 0 ? undefined : [...paths];
}

export interface ShellFiles extends Record<Field, Tree> {
  /** What the shell does not have. */
  notes: string[];
}

/** Brings the session's state up to date, and gives the files that the shell gets of it. Throws a `Refusal`. */
export async function filesForShell(
  step: Step,
  mentioned: string[],
  given: RunRequest["files"],
  limits: Limits,
): Promise<ShellFiles> {
  const { view, inputs, turn } = step;
  const all = await pathsUnder(view, [""], limits);
  const named = [...mentioned, ...inputs, ...inputs.map((path) => path && `${path}/`)];
  if (!all) await view.scanTo(named);
  const paths =
    all ??
    (await pathsUnder(
      view,
      named.filter((path) => path === "" || view.entryAt(path)),
      limits,
    ));
  if (!paths) {
    const message = `A command gets at most ${describeRoom(limits)} of the workspace, and this one names more. Name less, or use run_python, which reads only what it opens.`;
    throw new Refusal("invalid_request", message);
  }
  view.watch(paths);
  await view.refresh();
  // A state from the disk may turn out not to fit this server, which must show before the line has had any effect.
  if (view.edits.length > 0 || given || !step.next.state || turn.isLoaded) await enter(step, { files: given });

  const { files, tmpFiles } = filesOf(step.next.state as State);
  const wanted = new Set(paths);
  const isGiven = ([path, entry]: [string, Entry]): boolean =>
    !(contentOf(entry) instanceof OutsideFile) || (wanted.has(path) && "mode" in entry && entry.mode !== 0);
  const unfit: string[] = [];
  const fitting = (field: Field, entries: [string, Entry][]): Tree => {
    const tree = new Map(entries.filter(([path]) => fitsWorkspace(TOPS[field], path)));
    for (const [path] of entries) if (!tree.has(path) && !path.endsWith("/")) unfit.push(`${TOPS[field]}/${path}`);
    return tree;
  };
  const trees = { files: fitting("files", [...files].filter(isGiven)), tmpFiles: fitting("tmpFiles", [...tmpFiles]) };
  const note = `The workspace holds more than ${describeRoom(limits)}, so the command had only the session's own files, those that its words name, and "inputs". Name other files and folders in "inputs".`;
  const notes = all ? [] : [note];
  if (unfit.length > 0) notes.push(`A command cannot have a file at a path such as ${quoted(unfit)}. Use run_python.`);
  return { ...trees, notes };
}

async function enter(step: Step, files: Pick<RunRequest, "files" | "tmpFiles">): Promise<void> {
  const { error } = await step.runCell({ cell: "", ...files });
  if (error) throw new Refusal(error.code, error.message);
}

/** Puts what a line changed in the session's state. Throws a `Refusal`. */
export async function enterChanges(step: Step, work: Difference, tmp: Difference): Promise<void> {
  if ([work, tmp].every(({ changed, removed }) => changed.length + removed.length === 0)) return;
  const values = ({ changed }: Difference): Record<string, FileValue> =>
    Object.fromEntries(
      changed.map(([path, entry]) => [path, toFileValue(entry, "data" in entry ? entry.data : NO_BYTES)]),
    );
  step.view.edits = work.removed.map((path) => [path, undefined]);
  step.view.tmpRemoved = tmp.removed;
  await enter(step, { files: values(work), tmpFiles: values(tmp) });
}

/** Programs keep a repository or a cache up to date as they go. Saving those aside would make a folder for each line. */
const staysInSession = (path: string): boolean => path.split("/").some(isPrivate);

/** Says so when a line has made such a file or folder. */
export function noteOnKept({ changed }: Difference): string[] {
  const made = changed.filter(([path, , isRewritten]) => isRewritten && isSecret(posix.basename(path)));
  return made.length > 0 ? [`${quoted(made.map(([path]) => path))} lasts only in this session, and is not saved.`] : [];
}

/** A line's changes to the working directory as a run reports them, for the rules by which files are saved. */
export function asOutcome(work: Difference): Pick<Outcome, "files" | "attributes" | "deleted"> {
  const changed = work.changed.filter(([path]) => !staysInSession(path));
  const filled = foldersOf(changed.map(([path]) => path.replace(/\/$/, "")));
  const plain = changed.flatMap(([path, entry, isRewritten]) =>
    "data" in entry ? [{ path, entry, isRewritten }] : [],
  );
  return {
    files: plain.flatMap(({ path, entry, isRewritten }): [string, Uint8Array][] =>
      isRewritten && !filled.has(path) ? [[path, entry.data]] : [],
    ),
    attributes: plain.map(({ path, entry }): [string, { mode: number; mtimeMs: number }] => [path, entry]),
    deleted: work.removed.filter((path) => !staysInSession(path)),
  };
}

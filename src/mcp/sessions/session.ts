/** What lasts from one call of a session to the next. */

import type { FileInfo, State } from "../../contract/types.ts";
import { clampTime } from "../../files/times.ts";
import type { Attributes, Files } from "../../states/files.ts";
import { type Contents, StateHandle } from "../../states/state.ts";
import type { SavedShell } from "../../tools/shell/state.ts";

/** How the files of a session's state stand to those of the workspace. Paths are relative, and a folder's ends in `/`. */
export interface Ledger {
  /** For each folder that is followed for changes, the version of each name as the state was last given it. */
  folders: Map<string, Map<string, string>>;
  /** The files that the session made in the workspace, each with the version that it may replace. */
  made: Map<string, string>;
  /** The files that the session wrote, and that could not be saved at their own paths. */
  unsaved: Set<string>;
  /** The secrets that a call has named as inputs. */
  secrets: Set<string>;
  /** What is shown as it is on the disk only because a call has named it so: links to folders, and decomposed names. */
  literal: Set<string>;
}

export const emptyLedger = (): Ledger => ({
  folders: new Map([["", new Map()]]),
  made: new Map(),
  unsaved: new Set(),
  secrets: new Set(),
  literal: new Set(),
});

/** A call never changes one. It makes the next, which is kept or thrown away as a whole. */
export interface Session {
  /** The interpreter, and the files that cells and command lines share. */
  readonly state?: State | undefined;
  readonly ledger: Ledger;
  readonly shell?: SavedShell | undefined;
  /** The skills in `/skills`, by name. The last is the current one. */
  readonly skills: readonly string[];
  /** The time of the last of its caller's activations that it has taken over. */
  readonly activatedMs: number;
}

export const emptySession = (): Session => ({ ledger: emptyLedger(), skills: [], activatedMs: 0 });

export const contentsOf = (state: State): Contents => StateHandle.contentsOf(state as StateHandle);

export const filesOf = (state: State): Files => contentsOf(state).files;

/** A cell can give a file a mode or a time that no request or workspace takes. */
export const infoOf = ({ mode, mtimeMs }: Attributes): FileInfo => ({
  mode: mode & 0o777,
  mtime: new Date(clampTime(Math.floor(mtimeMs))),
});

export const withSkill = (skills: readonly string[], name: string): string[] => [
  ...skills.filter((other) => other !== name),
  name,
];

/** The most sessions that a caller has at once. */
export const MAX_SESSIONS = 1000;
/** Most calls without a session are never continued. This many of the latest are treated as if they will be. */
export const LIKELY_SESSIONS = 8;

export interface Usage {
  usedMs: number;
  /** Whether any call has named it. */
  isContinued: boolean;
}

/** Those that no call has continued, oldest first and without the latest few. */
export const abandoned = <T extends Usage>(all: readonly T[]): T[] =>
  all
    .filter(({ isContinued }) => !isContinued)
    .sort((a, b) => a.usedMs - b.usedMs)
    .slice(0, -LIKELY_SESSIONS);

/** The order in which sessions end when their caller has no room. */
export const inOrderOfEviction = <T extends Usage>(all: readonly T[]): T[] => [
  ...new Set([...abandoned(all), ...all.toSorted((a, b) => a.usedMs - b.usedMs)]),
];

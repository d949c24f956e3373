/** The one way from a run to the host's disk. */

import { randomBytes } from "node:crypto";
import {
  chmodSync,
  chownSync,
  mkdirSync,
  renameSync,
  rmdirSync,
  type Stats,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { constants, open, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hiddenBeside } from "./host-names.ts";
import { modeOf, realPath } from "./host-paths.ts";
import { foldersOf } from "./paths.ts";
import { ENTRY_BYTES, type Quota } from "./quota.ts";
import { quoted } from "./quote.ts";
import {
  type Files,
  LARGE_BYTES,
  Obstacle,
  type Plan,
  type PlannedFile,
  planSave,
  type SaveRules,
  type Wishes,
} from "./save-plan.ts";
import { eachInSlices } from "./slices.ts";

export interface Destination {
  /** A real path. */
  folder: string;
  /** Whether the files should go to their own paths in it, and not to a new folder there. */
  direct: boolean;
  /** Whether the system's temporary folder may take what this one cannot. */
  rescue: boolean;
  quota?: Quota | undefined;
}

export interface Saved {
  /** Where the files are. Absent if they could not be saved anywhere. */
  folder?: string;
  /** Why they went to a new folder in the destination. */
  because?: string;
  /** Why the destination could not take them at all. */
  failure?: string;
  notExecutable?: string[];
  renamed?: Plan["renamed"];
}

const CAUSES: Record<string, string> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "a file is larger than the system allows",
  EACCES: "permission is denied",
  EPERM: "permission is denied",
  EROFS: "the disk is read-only",
  ENOTDIR: "it is not a folder",
  EEXIST: "something is in the way",
  ENAMETOOLONG: "a path is too long",
};

/** Words an error without the host's paths, which its own message has. */
export function causeOf(error: unknown): string {
  if (error instanceof Obstacle) return `${quoted([error.path])} ${error.cause}`;
  const { code, message } = error as NodeJS.ErrnoException;
  return code ? `${CAUSES[code] ?? "it failed"} (${code})` : message;
}

/** One save looks at the disk only when the one before is done with it. */
let turn: Promise<unknown> = Promise.resolve();

export function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const done = turn.then(work);
  turn = done.catch(() => {});
  return done;
}

/** Saves all of the files in one place: at their own paths or, if any of them cannot go there, in a new folder. */
export function save(files: Files, to: Destination, rules: SaveRules, wishes: Wishes = new Map()): Promise<Saved> {
  if (!to.quota) return saveInTurn(files, to, rules, wishes);
  const paths = Object.keys(files);
  const content = Object.values(files).reduce((sum, { length }) => sum + length, 0);
  const saving = to.quota.during(async (reserve) => {
    await reserve(content + ENTRY_BYTES * (paths.length + foldersOf(paths).size));
    return saveInTurn(files, to, rules, wishes);
  });
  return saving.catch((error: unknown) => ({ failure: causeOf(error) }));
}

function saveInTurn(
  files: Files,
  { folder, direct, rescue }: Destination,
  rules: SaveRules,
  wishes: Wishes,
): Promise<Saved> {
  const fresh = (parent: string): string => join(parent, `skillcell-output-${randomBytes(4).toString("hex")}`);
  return inTurn(async () => {
    const saved: Saved = {};
    for (const place of [...(direct ? [folder] : []), fresh(folder), ...(rescue ? [fresh(realPath(tmpdir()))] : [])]) {
      try {
        const plan = await planSave(files, place, rules, wishes);
        await carryOut(plan, place);
        if (plan.notExecutable.length > 0) saved.notExecutable = plan.notExecutable;
        if (plan.renamed.length > 0) saved.renamed = plan.renamed;
        return { ...saved, folder: place };
      } catch (error) {
        if (place === folder) saved.because = causeOf(error);
        else saved.failure ??= causeOf(error);
      }
    }
    return saved;
  });
}

/** No file is replaced until all are on the disk, and a failure before then leaves nothing behind. */
async function carryOut({ folders, files }: Plan, folder: string): Promise<void> {
  const undo: (() => void)[] = [];
  const drafts: (PlannedFile & { draft: string })[] = [];
  try {
    if (mkdirSync(folder, { recursive: true })) undo.push(() => rmdirSync(folder));
    await eachInSlices(folders, ({ target, mode }) => {
      mkdirSync(target, mode);
      undo.push(() => rmdirSync(target));
    });
    await eachInSlices(files, async (file) => {
      const { target, content, mode, mtime, replaces, stale } = file;
      const path = replaces ? hiddenBeside(target) : target;
      const options = { flag: "wx", mode: replaces ? 0o600 : mode };
      undo.push(() => unlinkSync(path));
      try {
        if (content.length > LARGE_BYTES) await writeFile(path, content, options);
        else writeFileSync(path, content, options);
      } catch (error) {
        // Then the file is somebody else's.
        if ((error as NodeJS.ErrnoException).code === "EEXIST") undo.pop();
        throw error;
      }
      if (mtime) utimesSync(path, mtime, mtime);
      if (replaces || stale.length > 0) drafts.push({ ...file, draft: path });
    });
    await eachInSlices(drafts, (file) => withoutJournals(file.stale, () => putInPlace(file.draft, file)));
  } catch (error) {
    await eachInSlices(undo.reverse(), (step) => {
      try {
        step();
      } catch {
        // It is gone already, or was never made.
      }
    });
    throw error;
  }
}

/** Removes the journals of a database as it is replaced. If that fails they go back, so it never has the wrong ones. */
export async function withoutJournals(journals: readonly string[], replace: () => Promise<void>): Promise<void> {
  const moved = new Map<string, string>();
  try {
    for (const path of journals) {
      const aside = hiddenBeside(path);
      renameSync(path, aside);
      moved.set(path, aside);
    }
    await replace();
  } catch (error) {
    for (const [path, aside] of moved) renameSync(aside, path);
    throw error;
  }
  for (const aside of moved.values()) unlinkSync(aside);
}

async function putInPlace(draft: string, { target, content, mode, mtime, replaces }: PlannedFile): Promise<void> {
  if (!replaces) return;
  const narrowed = (replaces.mode & 0o7000) | mode;
  if (passesFor(draft, replaces, narrowed)) return renameSync(draft, target);
  // This frees the room that the new content needs.
  unlinkSync(draft);
  await rewrite(target, content, mode === modeOf(replaces) ? undefined : mode, mtime);
}

/** Gives a draft the owner of a file, and a mode. False if it still could not take that file's place unnoticed. */
export function passesFor(draft: string, { nlink, uid, gid }: Stats, mode: number): boolean {
  if (nlink > 1) return false;
  try {
    chownSync(draft, uid, gid);
    // As when a user writes to it, a program stops running with its owner's rights.
    chmodSync(draft, mode & (mode & 0o010 ? 0o1777 : 0o3777));
    return true;
  } catch {
    return false;
  }
}

/** Writes in place, which keeps hard links and any owner. The old content goes back if that fails. */
async function rewrite(target: string, content: Uint8Array, mode?: number, mtime?: Date): Promise<void> {
  const put = async (bytes: Uint8Array): Promise<void> => {
    const file = await open(target, constants.O_WRONLY | constants.O_NOFOLLOW);
    try {
      // First, so that what the script made private is never readable.
      if (mode !== undefined && bytes === content) await file.chmod(mode | 0o200);
      await file.writeFile(bytes);
      await file.truncate(bytes.length);
      if (bytes !== content) return;
      if (mode !== undefined) await file.chmod(mode);
      // Only its owner may date a file, and its content matters more.
      if (mtime) await file.utimes(mtime, mtime).catch(() => {});
    } finally {
      await file.close();
    }
  };
  const old = await readFile(target);
  await put(content).catch(async (error: unknown) => {
    await put(old);
    throw error;
  });
}

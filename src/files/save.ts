/** The one way from a run to the host's disk. */

import { randomBytes } from "node:crypto";
import { chmodSync, chownSync, mkdirSync, renameSync, rmdirSync, type Stats, unlinkSync, writeFileSync } from "node:fs";
import { constants, open, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { realPath } from "./host-paths.ts";
import { quoted } from "./quote.ts";
import { type Files, LARGE_BYTES, Obstacle, type Plan, planSave, type SaveRules } from "./save-plan.ts";
import { eachInSlices } from "./slices.ts";

export interface Destination {
  /** A real path. */
  folder: string;
  /** Whether the files should go to their own paths in it, and not to a new folder there. */
  direct: boolean;
  /** Whether the system's temporary folder may take what this one cannot. */
  rescue: boolean;
}

export interface Saved {
  /** Where the files are. Absent if they could not be saved anywhere. */
  folder?: string;
  /** Why they went to a new folder in the destination. */
  because?: string;
  /** Why the destination could not take them at all. */
  failure?: string;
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

/** Saves all of the files in one place: at their own paths or, if any of them cannot go there, in a new folder. */
export function save(files: Files, { folder, direct, rescue }: Destination, rules: SaveRules): Promise<Saved> {
  const fresh = (parent: string): string => join(parent, `skillcell-output-${randomBytes(4).toString("hex")}`);
  const done = turn.then(async () => {
    const saved: Saved = {};
    for (const place of [...(direct ? [folder] : []), fresh(folder), ...(rescue ? [fresh(realPath(tmpdir()))] : [])]) {
      try {
        await carryOut(await planSave(files, place, rules), place);
        return { ...saved, folder: place };
      } catch (error) {
        if (place === folder) saved.because = causeOf(error);
        else saved.failure ??= causeOf(error);
      }
    }
    return saved;
  });
  turn = done;
  return done;
}

/** No file is replaced until all are on the disk, and a failure before then leaves nothing behind. */
async function carryOut({ folders, files }: Plan, folder: string): Promise<void> {
  const undo: (() => void)[] = [];
  const drafts: (Plan["files"][number] & { draft: string })[] = [];
  try {
    if (mkdirSync(folder, { recursive: true })) undo.push(() => rmdirSync(folder));
    await eachInSlices(folders, (path) => {
      mkdirSync(path);
      undo.push(() => rmdirSync(path));
    });
    await eachInSlices(files, async (file) => {
      const { target, content, replaces } = file;
      const path = replaces ? join(dirname(target), `.skillcell-${randomBytes(8).toString("hex")}`) : target;
      const options = { flag: "wx", mode: replaces ? 0o600 : 0o666 };
      undo.push(() => unlinkSync(path));
      try {
        if (content.length > LARGE_BYTES) await writeFile(path, content, options);
        else writeFileSync(path, content, options);
      } catch (error) {
        // Then the file is somebody else's.
        if ((error as NodeJS.ErrnoException).code === "EEXIST") undo.pop();
        throw error;
      }
      if (replaces) drafts.push({ ...file, draft: path });
    });
    await eachInSlices(drafts, async ({ draft, target, content, replaces }) => {
      if (passesFor(draft, replaces as Stats)) return renameSync(draft, target);
      // This frees the room that the new content needs.
      unlinkSync(draft);
      await rewrite(target, content);
    });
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

/** Gives a draft the owner and mode of a file. False if it still could not take that file's place unnoticed. */
function passesFor(draft: string, { nlink, uid, gid, mode }: Stats): boolean {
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
async function rewrite(target: string, content: Uint8Array): Promise<void> {
  const put = async (bytes: Uint8Array): Promise<void> => {
    const file = await open(target, constants.O_WRONLY | constants.O_NOFOLLOW);
    try {
      await file.writeFile(bytes);
      await file.truncate(bytes.length);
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

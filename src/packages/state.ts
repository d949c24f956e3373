import { existsSync, readdirSync } from "node:fs";
import { settledFiles } from "./commit.ts";
import { type Lock, readLock } from "./lock.ts";

/** What a package folder holds, unchecked, for the commands that must work on a folder that runs refuse. */
export interface State {
  dir: string;
  files: string[];
  lock: Lock | undefined;
}

export function readState(dir: string): State {
  const lock = readLock(dir);
  return { dir, lock, files: existsSync(dir) ? settledFiles(dir, readdirSync(dir).sort(), lock) : [] };
}

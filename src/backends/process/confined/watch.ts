/** Applies the limits on memory, processes and files to a cell while it runs, and notes the programs that it sees. */

import { readdirSync, readFileSync, readlinkSync, statfsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Limits } from "../../../contract/limits.ts";
import { MAX_PROGRAMS } from "../place.ts";
import { PAGE_BYTES, PRIVATE_BYTES } from "./bubblewrap.ts";
import type { Folders } from "./cell.ts";

export type WatchedLimit = "processMemoryBytes" | "processes" | "fileBytes" | "fileEntries";

const INTERVAL_MS = 20;
/** For the home folder and `/dev/shm`, beyond `fileEntries`. */
const PRIVATE_ENTRIES = 2000;
/** Among a process's flags, until it starts a program of its own. */
const PF_FORKNOEXEC = 0x40;

interface Usage {
  bytes: number;
  entries: number;
}

/** The file system counts for us, so this takes the same time for any tree, and includes deleted files that are open. */
function usage(...folders: string[]): Usage {
  const total = { bytes: 0, entries: 0 };
  for (const { blocks, bfree, bsize, files, ffree } of folders.map((folder) => statfsSync(folder))) {
    total.bytes += (blocks - bfree) * bsize;
    total.entries += files - ffree;
  }
  return total;
}

/** A process chooses its own name, in which the kernel escapes a line feed, but not a carriage return. */
function field(text: string, ...names: string[]): number {
  return names.reduce((sum, name) => sum + Number(new RegExp(`\n${name}:\\s*(\\d+)`).exec(text)?.[1] ?? 0), 0);
}

/** A process whose first thread has exited shows its memory only under the others. */
function inspect(folder: string): { folder: string; threads: number; bytes: number } {
  try {
    let status = readFileSync(`${folder}/status`, "latin1");
    const threads = field(status, "Threads");
    if (threads > 1 && !status.includes("\nRssAnon:")) {
      folder = `${folder}/task/${readdirSync(`${folder}/task`).at(-1)}`;
      status = readFileSync(`${folder}/status`, "latin1");
    }
    return { folder, threads, bytes: 1024 * field(status, "RssAnon", "RssShmem", "VmSwap", "VmPTE") };
  } catch {
    // It has just ended.
    return { folder, threads: 0, bytes: 0 };
  }
}

/** The name of the file that a process has started. Not the name that it gives itself, which may hold its arguments. */
function programOf(folder: string): string | undefined {
  try {
    const stat = readFileSync(`${folder}/stat`, "latin1");
    const flags = Number(stat.slice(stat.lastIndexOf(")")).split(" ")[7]);
    return flags & PF_FORKNOEXEC ? undefined : basename(readlinkSync(`${folder}/exe`)).replace(/ \(deleted\)$/, "");
  } catch {
    // It has just ended.
    return undefined;
  }
}

/** Forked processes share pages, which the quick count has once for each. This one is exact, and slow. */
async function ownShare({ folder, bytes }: ReturnType<typeof inspect>): Promise<number> {
  try {
    const rollup = await readFile(`${folder}/smaps_rollup`, "latin1");
    return rollup.includes("Pss_Anon:") ? 1024 * field(rollup, "Pss_Anon", "Pss_Shmem", "SwapPss") : bytes;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EACCES" ? bytes : 0;
  }
}

export class Watcher {
  /** Those that were running at some look. */
  readonly programs = new Set<string>();
  readonly #folders: Folders;
  readonly #limits: Limits;
  readonly #before: [files: Usage, rest: Usage];
  readonly #timer: NodeJS.Timeout;
  #measuring = false;

  /** Make it when the inputs are in place. */
  constructor(folders: Folders, limits: Limits, onPassed: (limit: WatchedLimit) => void) {
    this.#folders = folders;
    this.#limits = limits;
    this.#before = this.#usage();
    this.#timer = setInterval(() => {
      const passed = this.#checkFiles() ?? this.#checkProcesses(onPassed);
      if (passed) onPassed(passed);
    }, INTERVAL_MS);
  }

  /** Stops, and looks at the files once more. */
  async finish(): Promise<WatchedLimit | undefined> {
    clearInterval(this.#timer);
    // If bubblewrap was killed from outside, the rest die a moment later. Until then they could swap a folder for a link.
    while (listProcesses(this.#folders.proc).length > 0) await sleep(5);
    return this.#checkFiles();
  }

  #usage(): [Usage, Usage] {
    const { work, tmp, run, shm } = this.#folders;
    return [usage(work, tmp), usage(run, shm)];
  }

  #checkFiles(): WatchedLimit | undefined {
    const { fileBytes, fileEntries } = this.#limits;
    const [[files, rest], [filesBefore, restBefore]] = [this.#usage(), this.#before];
    // The four folders share one budget, after an allowance that only the home folder and `/dev/shm` can use.
    const added = (what: keyof Usage, allowance: number): number =>
      files[what] - filesBefore[what] + Math.max(rest[what] - restBefore[what] - allowance, 0);
    if (added("entries", PRIVATE_ENTRIES) > fileEntries) return "fileEntries";
    // Each file is rounded up to a page. What comes back is counted to the byte when it is read.
    const slack = Math.min(files.entries, filesBefore.entries + fileEntries) * PAGE_BYTES;
    return added("bytes", PRIVATE_BYTES) > fileBytes + slack ? "fileBytes" : undefined;
  }

  #checkProcesses(onPassed: (limit: WatchedLimit) => void): WatchedLimit | undefined {
    const { proc } = this.#folders;
    const { processes, processMemoryBytes } = this.#limits;
    const pids = listProcesses(proc);
    if (pids.length > processes) return "processes";
    const found = pids.map((pid) => inspect(`${proc}/${pid}`));
    for (const { folder } of found) {
      const program = this.programs.size < MAX_PROGRAMS && programOf(folder);
      if (program) this.programs.add(program);
    }
    if (sum(found.map(({ threads }) => threads)) > processes) return "processes";
    if (found.some(({ bytes }) => bytes > processMemoryBytes)) return "processMemoryBytes";
    if (this.#measuring || sum(found.map(({ bytes }) => bytes)) <= processMemoryBytes) return undefined;
    this.#measuring = true;
    void Promise.all(found.map(ownShare)).then((shares) => {
      this.#measuring = false;
      if (sum(shares) > processMemoryBytes) onPassed("processMemoryBytes");
    });
    return undefined;
  }
}

/** All but process 1, which is skillcell's. */
function listProcesses(proc: string): string[] {
  try {
    return readdirSync(proc).filter((name) => Number(name) > 1);
  } catch {
    // A process that ends during the listing can fail it. The next one is a moment away.
    return [];
  }
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

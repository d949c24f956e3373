import { type ChildProcess, execFile, spawn } from "node:child_process";
import type { Socket } from "node:net";

const windows = process.platform === "win32";

/** Kills a process that was started as the leader of a group, with all that it started. */
export function killGroup(child: ChildProcess): void {
  if (child.pid === undefined) return;
  if (windows) {
    if (child.exitCode !== null) return;
    execFile("taskkill", ["/pid", String(child.pid), "/t", "/f"], { windowsHide: true }, () => child.kill());
    return;
  }
  try {
    process.kill(-child.pid, "SIGKILL");
  } catch {
    // The group is already gone.
  }
}

/** Each line replaces the last, and lists `group:folder` pairs. The folders are inside $1. */
const watch = `while read -r line; do runs=$line; done
for run in $runs; do kill -s KILL -- "-\${run%%:*}"; done
for run in $runs; do rm -rf -- "$1/\${run#*:}"; done`;

/**
 * Ends the running scripts when the host dies. Exit hooks miss SIGKILL and crashes, and a library should not take
 * over its host's signals. So a small process waits on a pipe, which the system closes however the host ends.
 * Windows needs none: there Node puts its children in a job object that dies with it.
 */
export class Reaper {
  readonly #runs = new Map<number, string>();
  readonly #pipe: Socket | undefined;

  constructor(scratchParent: string) {
    if (windows) return;
    const child = spawn("/bin/sh", ["-c", watch, "skillcell-reaper", scratchParent], {
      cwd: "/",
      env: { PATH: "/usr/bin:/bin" },
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    // Scripts still run, and are killed as usual, on a system without /bin/sh.
    child.on("error", () => {}).unref();
    this.#pipe = (child.stdin as Socket | undefined)?.on("error", () => {}).unref();
  }

  add(group: number, scratchName: string): void {
    this.#runs.set(group, `${group}:${scratchName}`);
    this.#send();
  }

  delete(group: number): void {
    this.#runs.delete(group);
    this.#send();
  }

  close(): void {
    this.#pipe?.end();
  }

  #send(): void {
    this.#pipe?.write(`${[...this.#runs.values()].join(" ")}\n`);
  }
}

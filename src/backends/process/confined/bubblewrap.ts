/** How bubblewrap is started, and what to say where it cannot be. */

import { readFileSync, statSync } from "node:fs";
import { release } from "node:os";
import type { Limits } from "../../../contract/limits.ts";
import { CannotStart } from "../place.ts";
import { programsNamed } from "../python.ts";
import { CONTROL, WRITABLE } from "./mounts.ts";

/** Confinement does not work on this machine. `reason` says why, and how to get it. */
export const unavailable = (reason: string): CannotStart =>
  new CannotStart({ kind: "not_found", cause: "confinement", detail: reason });

/** The descriptors that bubblewrap starts with, past the usual three. */
export const FD = { info: 3, filter: 4, channel: 5, hostStdin: 6 } as const;
/** The pipes that process 1 holds for the script. */
export const PIPE = { stdin: 7, stdout: 8, stderr: 9 } as const;

export const PAGE_BYTES = 4096;
/** For the home folder and for `/dev/shm`, beyond `fileBytes`: LibreOffice writes a profile before it does anything. */
export const PRIVATE_BYTES: number = 32 * 1024 * 1024;

/** The size of each of the run's folders. Every file takes whole pages. It is the same for most requests, so they can share spares. */
export function folderBytes(limits: Limits, inputEntries: number): number {
  const entries = limits.fileEntries + Math.ceil((inputEntries + 1) / 4096) * 4096;
  return limits.inputBytes + limits.fileBytes + PRIVATE_BYTES + entries * PAGE_BYTES;
}

export function findBubblewrap(): string {
  if (process.platform !== "linux") {
    const where = process.platform === "win32" ? "WSL 2" : "a Linux virtual machine";
    throw unavailable(`it uses bubblewrap, which runs only on Linux. Run skillcell in ${where}.`);
  }
  const path = programsNamed("bwrap").next().value;
  if (path) return path;
  throw unavailable(
    "bubblewrap (bwrap) is not on PATH. Install it: apt install bubblewrap, dnf install bubblewrap or apk add bubblewrap.",
  );
}

/**
 * Process 1 of a run. It makes the script's pipes, says that it is ready, and waits until the host has put the job in
 * place. When it ends, the kernel kills everything else in its namespace.
 *
 * The pipes are here-documents, opened again for writing. Node's own are sockets, which `> /dev/stderr` cannot open.
 *
 * In a cell that lasts, it kills the rest itself, and collects them by waiting for an empty subshell. Then it makes new
 * pipes, gives the exit code, and waits for the next job.
 */
function supervisor(limits: Limits, { prelude, lasts }: Layout): string {
  // Backstops. They count address space that was never touched, so the watcher applies the limits themselves.
  const dataKiB = Math.ceil((2 * limits.processMemoryBytes) / 1024) + 256 * 1024;
  const tasks = 2 * limits.processes + 2;
  // Before Linux 5.14 this would count all of the user's processes.
  const countsPerNamespace = release().localeCompare("5.14", "en", { numeric: true }) >= 0;
  const pipes = `exec 3<<E 4<<E ${PIPE.stdin}<<E
.
E
.
E
.
E
read _ <&3; read _ <&4; read _ <&${PIPE.stdin}
exec ${PIPE.stdout}>/proc/self/fd/3 ${PIPE.stderr}>/proc/self/fd/4 3<&- 4<&-`;
  const job = `(exec <&${PIPE.stdin} >&${PIPE.stdout} 2>&${PIPE.stderr} 7<&- 8>&- 9>&-; . ${CONTROL}/start)`;
  const eachJob = `while read _; do
${job}
code=$?
while kill -9 -1 2>&-; do (:); done
${pipes}
echo $code
done`;
  return `${pipes}
${prelude}
exec ${FD.channel}<&- ${FD.hostStdin}<&-
ulimit -c 0; ulimit -d ${dataKiB} 2>&-; ulimit -n 4096 2>&-
${countsPerNamespace ? `ulimit -u ${tasks} 2>&- || ulimit -p ${tasks} 2>&-` : ""}
echo
${lasts ? eachJob : `read _ || exit\n${job}`}
exit`;
}

export interface Layout {
  /** From `mountArguments`. */
  mounts: readonly string[];
  folderBytes: number;
  /** Shell commands of skillcell's own, run before the job is known. */
  prelude: string;
  /** It runs one job after another. */
  lasts?: boolean;
}

/** The program and its arguments. Nothing of a request is among them. */
export function commandLine(bubblewrap: string, layout: Layout, limits: Limits): [string, ...string[]] {
  const command: [string, ...string[]] = [
    bubblewrap,
    ...["user", "pid", "net", "ipc", "uts", "cgroup-try"].map((namespace) => `--unshare-${namespace}`),
    ...["--uid", "1000", "--gid", "1000", "--hostname", "skillcell", "--cap-drop", "ALL"],
    ...["--as-pid-1", "--die-with-parent", "--new-session"],
    ...["--info-fd", `${FD.info}`, "--seccomp", `${FD.filter}`],
    ...layout.mounts,
    ...["--proc", "/proc", "--dev", "/dev"],
    ...Object.values(WRITABLE).flatMap((folder) => ["--size", `${layout.folderBytes}`, "--tmpfs", folder]),
    ...["/proc", "/dev", "/"].flatMap((folder) => ["--remount-ro", folder]),
    ...["--chdir", WRITABLE.work, "/bin/sh", "-c", supervisor(limits, layout)],
  ];
  if (statSync("/dev/null").uid !== process.getuid?.()) return command;
  // Root owns the host's /dev/null, and needs no capability to change its mode. bubblewrap cannot mount a device
  // read-only, but it keeps that flag from the mount that it copies.
  const [unshare, mount] = ["unshare", "mount"].map((name) => programsNamed(name).next().value);
  if (!unshare || !mount) throw unavailable("as root it needs unshare and mount on PATH. Install util-linux.");
  const protectDevices = '"$0" -n -o remount,bind,ro /dev && exec "$@"';
  return [unshare, "--map-root-user", "--mount", "/bin/sh", "-c", protectDevices, mount, ...command];
}

function setting(path: string): string | undefined {
  try {
    return readFileSync(`/proc/sys/${path}`, "utf8").trim();
  } catch {
    return undefined;
  }
}

/** Why bubblewrap ended before the run began. It gives no code, so its own words are passed on. */
export function whyNot(said: string, version: string | undefined, read = setting): CannotStart {
  const remedy = (): string => {
    if (version && version.localeCompare("0.8", "en", { numeric: true }) < 0) {
      return `This is bubblewrap ${version}. Install 0.8 or later.`;
    }
    if (read("kernel/apparmor_restrict_unprivileged_userns") === "1") {
      return (
        "AppArmor restricts user namespaces here, as Ubuntu does by default. Give bwrap a profile that allows them: " +
        'see "Where confinement works" in docs/reference/processes.md.'
      );
    }
    for (const name of ["user/max_user_namespaces", "kernel/unprivileged_userns_clone"]) {
      const value = name.startsWith("user") ? 10_000 : 1;
      if (read(name) === "0") return `User namespaces are off. Turn them on: sysctl ${name.replace("/", ".")}=${value}`;
    }
    return (
      "It must be allowed to make user namespaces and mount /proc. In Docker that takes --security-opt " +
      "seccomp=unconfined, apparmor=unconfined and systempaths=unconfined."
    );
  };
  return unavailable(`bubblewrap could not start${said ? ` (${said})` : ""}. ${remedy()}`);
}

import { type ChildProcess, execFile, type StdioOptions, spawn } from "node:child_process";
import { close, constants, fstatSync, openSync, readdirSync, readSync, writeFileSync } from "node:fs";
import { type Server, Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { promisify } from "node:util";
import type { Limits } from "../../../contract/limits.ts";
import { commandLine, FD, findBubblewrap, type Layout, PIPE, unavailable, whyNot } from "./bubblewrap.ts";
import { WRITABLE } from "./mounts.ts";
import { systemCallFilter } from "./seccomp.ts";

const FOLDERS = { ...WRITABLE, proc: "/proc" };
export type Folders = Record<keyof typeof FOLDERS, string>;

/**
 * Descriptors that a child would inherit: Node passes on those that it got from its own parent. It cannot close them
 * for a child, but it can put an empty pipe in their place.
 */
const inherited = new Set<number>();

export interface CellOptions extends Layout {
  /** The prelude sends a listening socket over Node's channel. */
  listens: boolean;
  /** The prelude takes the host's stdin for the script's. */
  sharesStdin: boolean;
}

/**
 * One set of namespaces, for one run or for the lines of one shell. It is made without any request, and waits for `go()`.
 *
 * Its writable folders are file systems in memory, each of a fixed size. The host opens them through `/proc` while
 * only skillcell's own code has run inside, and so can still read them when every process in there is dead.
 */
export class Cell {
  /** False if it has a descriptor of the host's, and another must be made. Rejects if confinement is unavailable. */
  readonly ready: Promise<boolean>;
  /** When all of its processes are dead: the exit code, or null if bubblewrap itself was killed. */
  readonly ended: Promise<number | null>;
  /** The host's paths to the cell's folders. */
  readonly folders = {} as Folders;
  /** A socket that listens on the cell's own loopback. */
  listener: Server | undefined;
  /** What bubblewrap and process 1 said. The script cannot write here. */
  said = "";
  readonly #child: ChildProcess;
  readonly #held: number[] = [];
  #pid: number | undefined;
  #counters = -1;
  #strayPackets = 0;
  readonly #lasts: boolean;
  #onExit: ((code: number | null) => void) | undefined;

  constructor(options: CellOptions, limits: Limits) {
    const bubblewrap = findBubblewrap();
    const filter = systemCallFilter();
    if (!filter) throw unavailable(`it supports x64 and arm64, and this machine is ${process.arch}.`);
    const [file, ...args] = commandLine(bubblewrap, options, limits);
    const stdio: StdioOptions = ["pipe", "pipe", "pipe", "pipe", "pipe", options.listens ? "ipc" : "ignore"];
    if (options.sharesStdin) stdio[FD.hostStdin] = 0;
    const covered = new Set(inherited);
    while (stdio.length <= Math.max(...covered)) stdio.push(covered.has(stdio.length) ? "pipe" : "ignore");
    const child = spawn(file, args, { cwd: "/", env: {}, detached: true, stdio });
    this.#child = child;
    this.#lasts = options.lasts ?? false;
    this.ended = new Promise((resolve) => {
      child.on("error", (error) => {
        this.said ||= error.message;
        if (child.pid === undefined) resolve(null);
      });
      // Not "close", which a channel that the host has disconnected holds up for ever.
      child.once("exit", (code) =>
        child.stderr?.closed ? resolve(code) : child.stderr?.once("close", () => resolve(code)),
      );
    });
    void this.ended.then((code) => this.#onExit?.(code));
    for (const stream of child.stdio ?? []) stream?.on("error", () => {});
    for (const fd of covered) (child.stdio as unknown as Socket[] | undefined)?.[fd]?.destroy();
    child.stderr?.on("data", (chunk: Buffer) => {
      this.said = `${this.said}${chunk}`.slice(0, 1000);
    });
    (child.stdio?.[FD.filter] as Writable | undefined)?.end(filter);
    this.ready = this.#awaitReady(bubblewrap, options.listens, covered);
    // A spare that fails has nobody waiting for it.
    this.ready.catch(() => {});
  }

  async #awaitReady(bubblewrap: string, listens: boolean, covered: Set<number>): Promise<boolean> {
    const child = this.#child;
    const pid = new Promise<number>((resolve) => {
      let info = "";
      (child.stdio?.[FD.info] as Readable | undefined)?.on("data", (chunk: Buffer) => {
        info += chunk;
        const found = /"child-pid": *(\d+)\D/.exec(info);
        if (found) resolve(Number(found[1]));
      });
    });
    const waiting = new Promise((resolve) => child.stdout?.once("data", resolve));
    const listener = listens
      ? new Promise<Server>((resolve) => child.once("message", (_, got) => resolve(got as Server)))
      : undefined;
    const started = await Promise.race([Promise.all([pid, listener, waiting]), this.ended.then(() => undefined)]);
    if (!started) {
      const asked = await promisify(execFile)(bubblewrap, ["--version"], { timeout: 5000 }).catch(() => undefined);
      throw whyNot(this.said.trim(), /\d+\.[\d.]+/.exec(asked?.stdout ?? "")?.[0]);
    }
    [this.#pid, this.listener] = started;
    this.listener?.unref();
    if (child.connected) child.disconnect();
    const open = readdirSync(`/proc/${this.#pid}/fd`).map(Number);
    const leaked = open.filter((fd) => fd > PIPE.stderr && !covered.has(fd));
    for (const fd of leaked) inherited.add(fd);
    return leaked.length === 0;
  }

  get alive(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  /** Whether it keeps the host's process alive. */
  keepAlive(keep: boolean): void {
    const { stdio, channel } = this.#child;
    for (const handle of [this.#child, channel, ...((stdio ?? []) as unknown as (Socket | null)[])]) {
      // A socket that has closed would wait for ever to do it.
      if (!(handle as Socket | null)?.destroyed) handle?.[keep ? "ref" : "unref"]();
    }
  }

  /** Fills in `folders`. Call it once, when the cell is ready. */
  openFolders(): void {
    for (const [name, path] of Object.entries(FOLDERS)) {
      const fd = openSync(`/proc/${this.#pid}/root${path}`, constants.O_DIRECTORY);
      this.#held.push(fd);
      this.folders[name as keyof Folders] = `/proc/self/fd/${fd}`;
    }
    this.#counters = openSync(`/proc/${this.#pid}/net/snmp`, "r");
    this.#held.push(this.#counters);
  }

  /** Whether anything tried to get out without the proxy since the last call. The kernel counts missing routes, and unheard name look-ups. */
  triedNetwork(): boolean {
    const table = Buffer.allocUnsafe(16_384);
    const rows = table
      .toString("latin1", 0, readSync(this.#counters, table, 0, table.length, 0))
      .split("\n")
      .map((line) => line.split(" "));
    const count = (name: string): number => {
      const heading = rows.findIndex((row) => row.includes(name));
      return Number(rows[heading + 1]?.[rows[heading]?.indexOf(name) ?? 0]);
    };
    const before = this.#strayPackets;
    this.#strayPackets = count("OutNoRoutes") + count("NoPorts");
    return this.#strayPackets > before;
  }

  pipe(name: keyof typeof PIPE): Socket {
    const writable = name === "stdin";
    const access = writable ? constants.O_WRONLY : constants.O_RDONLY;
    const fd = openSync(`/proc/${this.#pid}/fd/${PIPE[name]}`, access | constants.O_NONBLOCK);
    if (fstatSync(fd).isFIFO()) return new Socket({ fd, readable: !writable, writable });
    close(fd, () => {});
    throw unavailable("/bin/sh is too old. It must be dash, BusyBox, or bash 5.1 or later.");
  }

  /** Starts the job. The result is as that of `ended`, but a cell that lasts gives it and lives on. */
  go(): Promise<number | null> {
    try {
      // Should the machine run out of memory, the kernel picks the run before the host.
      writeFileSync(`/proc/${this.#pid}/oom_score_adj`, "1000");
    } catch {
      // Some containers forbid it. The limits still hold.
    }
    if (!this.#lasts || !this.alive) {
      this.#child.stdin?.end("\n");
      return this.ended;
    }
    this.#child.stdin?.write("\n");
    return new Promise((resolve) => {
      this.#onExit = resolve;
      this.#child.stdout?.once("data", (code: Buffer) => resolve(Number(`${code}`)));
    });
  }

  /** bubblewrap is left to exit by itself, which it does only after the kernel has killed and collected the rest. */
  kill(): void {
    if (!this.alive) return;
    try {
      if (this.#pid) process.kill(this.#pid, "SIGKILL");
      // Process 1 may exist, and not yet be tied to its parent. Until then it is in bubblewrap's group.
      else if (this.#child.pid) process.kill(-this.#child.pid, "SIGKILL");
    } catch {
      // It has just ended.
    }
  }

  /** Closing the last descriptor frees a folder's files, so that happens off the event loop. */
  dispose(): void {
    this.kill();
    this.#child.stdin?.destroy();
    this.listener?.close();
    for (const fd of this.#held.splice(0)) close(fd, () => {});
  }
}

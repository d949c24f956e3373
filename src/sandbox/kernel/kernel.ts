import type { Diagnosis } from "../../contract/backend.ts";
import { E, fail } from "../../contract/errno.ts";
import type { Ending, LimitName, Question } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import type { Denial, Refused } from "../../contract/types.ts";
import type { Library } from "../machine/image.ts";
import type { Machine } from "../machine/machine.ts";
import type { GuestMemory } from "../machine/memory.ts";
import { Clock, type Times } from "./clock.ts";
import { Entropy } from "./entropy.ts";
import { EMPTY } from "./fs/content.ts";
import { O } from "./fs/descriptors.ts";
import type { InputTree } from "./fs/inputs.ts";
import type { Mounts } from "./fs/layout.ts";
import type { SourceFile } from "./fs/mounts.ts";
import { Device, S_IFIFO } from "./fs/nodes.ts";
import { Volume } from "./fs/volume.ts";
import { Process } from "./process.ts";

/**
 * What a run records as it goes, so that it survives the death of the worker. Refusals are lines of JSON. Displays are
 * the guest's own bytes, each after the length that stdout had then, which `run/displays.ts` reads.
 */
export const [STDOUT, STDERR, REFUSALS, DISPLAYS] = [1, 2, 3, 4] as const;
export type Track = 1 | 2 | 3 | 4;
const [MAX_TARGETS, MAX_MODULES, MAX_TARGET_LENGTH] = [20, 50, 200];
/** More than all of a run's refusals can take. */
export const REFUSAL_BYTES = 256 * 1024;

/** Why the guest was cut off: its run has ended, or must start again. */
export type Stop =
  | Ending
  /** To go on from the checkpoint at which these modules are imported already. */
  | { kind: "move"; modules: string[] }
  /** For an answer that a worker in a browser cannot wait for. */
  | { kind: "waiting" }
  /** V8 may have optimised the interpreter by now. */
  | { kind: "cold" }
  /** Work that was to be shared between runs has reached for something that belongs to one. */
  | { kind: "private" };

/** Thrown from an import to unwind the guest. */
export const UNWIND: unique symbol = Symbol("unwind");

/** What the engine does for a run. Any of it may stop the run. */
export interface Host {
  readonly limits: Limits;
  /** Told of each system call and request, by name, before it is made. */
  admit(k: Kernel, name: string): void;
  /** Called every fraction of a millisecond. */
  supervise(k: Kernel): void;
  /** `bytes` is valid only during the call. */
  write(track: Track, bytes: Uint8Array): void;
  ask(question: Question): Uint8Array | Stop;
  /** Reads an input that was not sent with the job. */
  read(path: string, offset: number, length: number): Uint8Array;
  /** Marshalled code for a file that no run can change. `path` is its name in tracebacks. */
  compile(file: SourceFile, path: string): Uint8Array | undefined;
  fragment(k: Kernel, kind: string, text: string): Uint8Array | undefined;
  /** A library by its path among the wheels, or why it cannot be used. */
  library(path: string): Library | string;
  /** Runs a child interpreter to its end, and says how that was. */
  spawn(k: Kernel, start: Uint8Array, streams: number[]): string;
  /** Starts the run again with these modules imported ahead, if it still can. */
  move(k: Kernel, modules: string[]): void;
}

/** What a run is given. */
export interface Given {
  mounts: Mounts;
  files: InputTree;
  tmpFiles: InputTree;
  inputTimeMs?: number | undefined;
  /** If `undefined`, it is asked for at the first read. */
  stdin: Uint8Array | undefined;
  entropy: string;
  timeZone?: string | undefined;
}

/** What a script shares with the Python that it starts: files, streams, limits and refusals. */
export class Run {
  readonly host: Host;
  readonly given: Given;
  readonly volume: Volume;
  readonly entropy: Entropy;
  /** stdin, stdout and stderr. */
  readonly streams: [Device, Device, Device];
  missingModules: string[] = [];
  /** The interpreter that is running. A parent waits while its child runs. */
  current!: Kernel;
  readonly #refused: Refused[] = [];
  #outputBytes = 0;
  #stdoutBytes = 0;
  #asked = false;
  #stdin: Uint8Array | undefined;

  constructor(host: Host, given: Given) {
    this.host = host;
    this.given = given;
    this.entropy = new Entropy(given.entropy);
    this.streams = [
      new Device(S_IFIFO, { read: (into) => this.#readStdin(into), ended: () => this.#stdin?.length === 0 }),
      new Device(S_IFIFO, { write: (bytes) => this.#output(STDOUT, bytes) }),
      new Device(S_IFIFO, { write: (bytes) => this.#output(STDERR, bytes) }),
    ];
    const [stdin, stdout, stderr] = this.streams;
    const random = (into: Uint8Array): number => {
      host.admit(this.current, "random_get");
      return this.entropy.fill(into);
    };
    this.volume = new Volume(given, { stdin, stdout, stderr, random }, host.read, this);
  }

  get limits(): Limits {
    return this.host.limits;
  }

  /** Whether nothing outside has heard from it, but for a wish for stdin. */
  get silent(): boolean {
    return this.#outputBytes === 0 && this.#refused.length === 0 && !this.#asked;
  }

  /** Starts the run's first process, with the standard streams open. */
  start(machine: Machine, times: Times): Kernel {
    const process = new Process(this.volume, new Clock(machine, times), this.volume.work);
    for (const [fd, stream] of this.streams.entries()) process.descriptors.open(stream, fd === 0 ? O.RDONLY : O.WRONLY);
    this.current = new Kernel(this, machine, process);
    return this.current;
  }

  /** In a salvage only this write fails, so that the other buffers still get their turn. */
  exceed(limit: LimitName): never {
    return this.current.salvageUntil ? fail(E.NOSPC) : this.current.stop({ kind: "limit", limit });
  }

  refuse(kind: Denial, wholeTarget: string): void {
    const target = wholeTarget.slice(0, MAX_TARGET_LENGTH).toWellFormed();
    const earlier = this.#refused.filter((one) => one.kind === kind);
    if (earlier.length === MAX_TARGETS || earlier.some((one) => one.target === target)) return;
    this.#refused.push({ kind, target });
    this.host.write(REFUSALS, new TextEncoder().encode(`${JSON.stringify({ kind, target })}\n`));
  }

  display(bytes: Uint8Array): void {
    if (this.#stdoutBytes > 0) this.#output(DISPLAYS, new TextEncoder().encode(`${this.#stdoutBytes}\n`));
    this.#output(DISPLAYS, bytes);
  }

  miss(modules: readonly string[]): void {
    const all = [...this.missingModules, ...modules.map((name) => name.slice(0, MAX_TARGET_LENGTH))];
    this.missingModules = [...new Set(all)].slice(0, MAX_MODULES);
  }

  ask(question: Question): Uint8Array {
    this.#asked ||= question.kind !== "stdin";
    const answer = this.current.salvageUntil ? fail(E.IO) : this.host.ask(question);
    return answer instanceof Uint8Array ? answer : this.current.stop(answer);
  }

  #readStdin(into: Uint8Array): number {
    const rest = this.#stdin ?? this.given.stdin ?? this.ask({ kind: "stdin", payload: EMPTY });
    into.set(rest.subarray(0, into.length));
    this.#stdin = rest.subarray(into.length);
    return rest.length - this.#stdin.length;
  }

  #output(track: Track, bytes: Uint8Array): void {
    const room = this.limits.outputBytes - this.#outputBytes;
    this.host.write(track, bytes.subarray(0, room));
    this.#outputBytes += Math.min(room, bytes.length);
    if (bytes.length > room) this.exceed("outputBytes");
    if (track === STDOUT) this.#stdoutBytes += bytes.length;
  }
}

/** The operating system as one interpreter sees it: a process of a run, on a machine. System calls act on this. */
export class Kernel {
  readonly run: Run;
  readonly volume: Volume;
  readonly machine: Machine;
  readonly memory: GuestMemory;
  readonly process: Process;
  readonly parent: Kernel | undefined;
  readonly diagnosis: Diagnosis = {};
  /** The first cause wins, and the guest can do nothing more once there is one. */
  stopped: Stop | undefined;
  /** What the host threw in the middle of a call. A library can catch it, so each later call throws it again. */
  fault: unknown;
  /** Set while a process that has ended writes out its buffers: until when it may, by `performance.now()`. */
  salvageUntil = 0;
  /** Set when the guest was refused memory. */
  starved = false;
  /** To the guest's last request on the channel. */
  answer = EMPTY;

  constructor(run: Run, machine: Machine, process: Process, parent?: Kernel) {
    this.run = run;
    this.volume = run.volume;
    this.machine = machine;
    this.memory = machine.memory;
    this.process = process;
    this.parent = parent;
  }

  /** How many interpreters wait for this one. */
  get depth(): number {
    return this.parent ? this.parent.depth + 1 : 0;
  }

  /** The most memory that it may have, beside those. */
  get memoryBytes(): number {
    return this.parent ? this.parent.memoryBytes - this.parent.memory.size : this.run.limits.memoryBytes;
  }

  stop(cause: Stop): never {
    this.stopped ??= cause;
    throw UNWIND;
  }
}

import type { Ending } from "../../contract/backend.ts";
import type { Limits } from "../../contract/limits.ts";
import type { Denial } from "../../contract/types.ts";
import type { Source } from "../../files/source.ts";
import type { Machine } from "../machine/machine.ts";
import type { GuestMemory } from "../machine/memory.ts";
import { Clock } from "./clock.ts";
import { Entropy } from "./entropy.ts";
import { Descriptors, O } from "./fs/descriptors.ts";
import { createRoot } from "./fs/layout.ts";
import { Folder, S_IFIFO, type SourceFile, Stream } from "./fs/nodes.ts";
import { Tree } from "./fs/tree.ts";

/** Where a run's output goes as it happens, so that it survives the death of the worker. */
export interface Recorder {
  /** `bytes` is valid only during the call. */
  write(fd: 1 | 2, bytes: Uint8Array): void;
  deny(denial: Denial): void;
}

/** Why a call into the guest was cut off: an ending, or a reason to run it again from the start. */
export type Stop = Ending | { kind: "wants_stdin" } | { kind: "restart" };

export interface KernelOptions {
  limits: Limits;
  skillName: string;
  skill: Source;
  stdlib: Source;
  /** `undefined` stops the run at its first read, with `wants_stdin`. */
  stdin: Uint8Array | undefined;
  now: string;
  entropy: string;
  recorder: Recorder;
  /** Marshalled code for a file that no run can change. `path` is its name in tracebacks. */
  compile(file: SourceFile, path: string): Uint8Array | undefined;
  /** Called at every tick. It may stop the run. */
  supervise(kernel: Kernel): void;
  /** Called before memory grows. It may stop the run. */
  beforeGrowth?(kernel: Kernel): void;
  /** Read once, at boot. */
  environ?: readonly string[];
}

const lackOf: Partial<Record<Denial, string>> = {
  network: "the network",
  subprocess: "another process",
  threads: "threads",
  native_code: "native code",
};

/** Thrown from an import to unwind the guest. */
export const UNWIND: unique symbol = Symbol("unwind");

/** The operating system that one run sees. Nothing in it outlives the run. */
export class Kernel {
  readonly options: KernelOptions;
  readonly machine: Machine;
  readonly memory: GuestMemory;
  readonly limits: Limits;
  readonly skill: Source;
  readonly clock: Clock;
  readonly entropy: Entropy;
  readonly work = new Folder();
  readonly tree: Tree;
  readonly descriptors: Descriptors;
  readonly stdio: { stdin: Stream; stdout: Stream; stderr: Stream };
  /** The first cause wins, and the guest can do nothing more once there is one. */
  stopped: Stop | undefined;
  /** A timeout or abort that is under way. It outranks whatever the guest does next. */
  interruption: Ending | undefined;
  /** Set when the guest was refused memory. */
  starved = false;
  /** What the script last needed and could not have, in words. If the script then fails, this is why. */
  lacks: string | undefined;
  /** Set when the guest has a time zone other than UTC. */
  zoned = false;
  #outputBytes = 0;
  #stdinPosition = 0;

  constructor(machine: Machine, options: KernelOptions) {
    this.options = options;
    this.machine = machine;
    this.memory = machine.memory;
    this.limits = options.limits;
    this.skill = options.skill;
    this.clock = new Clock(machine, options.now);
    this.entropy = new Entropy(options.entropy);
    this.stdio = {
      stdin: new Stream(S_IFIFO, { read: (into) => this.#readStdin(into) }),
      stdout: new Stream(S_IFIFO, { write: (bytes) => this.#output(1, bytes) }),
      stderr: new Stream(S_IFIFO, { write: (bytes) => this.#output(2, bytes) }),
    };
    const root = createRoot(this, options.skillName, options.stdlib, this.work);
    this.work.parent = root;
    this.work.name = "work";
    this.tree = new Tree(this, root, this.work);
    this.descriptors = new Descriptors(this.tree);
    this.descriptors.open(this.stdio.stdin, O.RDONLY);
    this.descriptors.open(this.stdio.stdout, O.WRONLY);
    this.descriptors.open(this.stdio.stderr, O.WRONLY);
  }

  stop(cause: Stop): never {
    this.stopped ??= cause;
    throw UNWIND;
  }

  exceed(limit: Extract<Ending, { kind: "limit" }>["limit"]): never {
    return this.stop({ kind: "limit", limit });
  }

  deny(denial: Denial): void {
    this.options.recorder.deny(denial);
    this.lacks = lackOf[denial] ?? this.lacks;
  }

  #readStdin(into: Uint8Array): number {
    const stdin = this.options.stdin ?? this.stop({ kind: "wants_stdin" });
    const part = stdin.subarray(this.#stdinPosition, this.#stdinPosition + into.length);
    into.set(part);
    this.#stdinPosition += part.length;
    return part.length;
  }

  #output(fd: 1 | 2, bytes: Uint8Array): void {
    const room = this.limits.outputBytes - this.#outputBytes;
    this.options.recorder.write(fd, bytes.subarray(0, room));
    this.#outputBytes += Math.min(room, bytes.length);
    if (bytes.length > room) this.exceed("outputBytes");
  }
}

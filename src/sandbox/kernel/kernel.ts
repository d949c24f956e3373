import type { Diagnosis } from "../../contract/backend.ts";
import { E, fail } from "../../contract/errno.ts";
import type { Ending, LimitName, Question } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import type { Denial, Refused } from "../../contract/types.ts";
import type { Source } from "../../files/source.ts";
import type { Library } from "../machine/image.ts";
import type { Machine } from "../machine/machine.ts";
import type { GuestMemory } from "../machine/memory.ts";
import { Clock } from "./clock.ts";
import { Entropy } from "./entropy.ts";
import { Descriptors, O } from "./fs/descriptors.ts";
import { InputFolder, InputTree } from "./fs/inputs.ts";
import { createRoot } from "./fs/layout.ts";
import { EMPTY, type Folder, S_IFIFO, type SourceFile, Stream } from "./fs/nodes.ts";
import { Tree, UMASK } from "./fs/tree.ts";

/** What a run records as it goes, so that it survives the death of the worker. Refusals are lines of JSON. */
export const [STDOUT, STDERR, REFUSALS] = [1, 2, 3] as const;
export type Track = 1 | 2 | 3;
const [MAX_TARGETS, MAX_MODULES, MAX_TARGET_LENGTH] = [20, 50, 200];
/** More than all of a run's refusals can take. */
export const REFUSAL_BYTES = 256 * 1024;

/** Why a call into the guest was cut off: an ending, or a reason to run it again from the start: now, later, or on another layer. */
export type Stop = Ending | { kind: "restart" } | { kind: "waiting" } | { kind: "move" };

export interface KernelOptions {
  limits: Limits;
  /** By absolute path. */
  mounts: Readonly<Record<string, Source>>;
  files?: InputTree;
  tmpFiles?: InputTree;
  inputTimeMs?: number | undefined;
  /** If `undefined`, it is asked for at the first read. */
  stdin: Uint8Array | undefined;
  now: string;
  entropy: string;
  /** `bytes` is valid only during the call. */
  write(track: Track, bytes: Uint8Array): void;
  ask(question: Question): Uint8Array | Stop;
  /** Marshalled code for a file that no run can change. `path` is its name in tracebacks. */
  compile(file: SourceFile, path: string): Uint8Array | undefined;
  fragment?(kernel: Kernel, kind: string, text: Uint8Array): Uint8Array | undefined;
  /** Runs a child interpreter to its end, and says how that was. */
  spawn?(kernel: Kernel, start: Uint8Array, streams: number[]): string;
  /** Called every fraction of a millisecond. It may stop the run. */
  supervise(kernel: Kernel): void;
  /** Called before memory grows. It may stop the run. */
  beforeGrowth?(kernel: Kernel): void;
  /** Called before the clock or randomness is used. It may stop the run. */
  beforeReading?(): void;
  /** A library by its path among the wheels, or why it cannot be used. Without this, there are none. */
  library?: ((path: string) => Library | string) | undefined;
  /** Called before a library is added. It may stop the run. */
  beforeLibrary?(kernel: Kernel): void;
  /** Each may stop the run, to start it again with other modules loaded. */
  route?: {
    preload(kernel: Kernel, imports: string[]): void;
    decline(kernel: Kernel): void;
    goBare(kernel: Kernel): void;
  };
  /** While a layer is made: what its imports have read and left so far. */
  seen?(): object;
  /** Read once, at boot. */
  environ?: readonly string[];
}

/** Thrown from an import to unwind the guest. */
export const UNWIND: unique symbol = Symbol("unwind");

const modeOf = (fd: number): number => (fd === 0 ? O.RDONLY : O.WRONLY);

/** The operating system that one run sees. Nothing in it outlives the run. */
export class Kernel {
  readonly options: KernelOptions;
  /** These, with `descriptors`, `diagnosis`, `starved` and `zoned`, are a child's for as long as one runs. */
  readonly machine: Machine;
  readonly memory: GuestMemory;
  readonly ancestors: readonly GuestMemory[] = [];
  readonly limits: Limits;
  readonly clock: Clock;
  readonly entropy: Entropy;
  readonly tmp: Folder;
  readonly tree: Tree;
  readonly descriptors: Descriptors;
  readonly diagnosis: Diagnosis = {};
  /** The first cause wins, and the guest can do nothing more once there is one. */
  stopped: Stop | undefined;
  /** Set while a run that has ended writes out its buffers: until when it may, by `performance.now()`. */
  salvageUntil = 0;
  /** Set when the guest was refused memory. */
  starved = false;
  /** Set when the guest has a time zone other than UTC. */
  zoned = false;
  /** To the guest's last request on the channel. */
  answer = EMPTY;
  readonly #refused: Refused[] = [];
  readonly #stdio: Stream[];
  #outputBytes = 0;
  #asked = false;
  #stdin: Uint8Array | undefined;

  constructor(machine: Machine, options: KernelOptions) {
    this.options = options;
    this.machine = machine;
    this.memory = machine.memory;
    this.limits = options.limits;
    this.clock = new Clock(machine, options.now, options.beforeReading);
    this.entropy = new Entropy(options.entropy);
    const stdio = {
      stdin: new Stream(S_IFIFO, { read: (into) => this.#readStdin(into), ended: () => this.#stdin?.length === 0 }),
      stdout: new Stream(S_IFIFO, { write: (bytes) => this.#output(STDOUT, bytes) }),
      stderr: new Stream(S_IFIFO, { write: (bytes) => this.#output(STDERR, bytes) }),
    };
    const work = new InputFolder(options.files ?? InputTree.NONE, options.inputTimeMs);
    this.tmp = new InputFolder(options.tmpFiles ?? InputTree.NONE, options.inputTimeMs);
    const root = createRoot(options.mounts, { work, tmp: this.tmp }, stdio, (into) => this.random(into));
    this.tree = new Tree(this, root, work);
    this.descriptors = new Descriptors(this.tree);
    this.#stdio = Object.values(stdio);
    for (const [fd, stream] of this.#stdio.entries()) this.descriptors.open(stream, modeOf(fd));
  }

  /** Whether the guest has left anything outside its memory that a new kernel would not have, output aside. */
  get changed(): boolean {
    const { descriptors, tree } = this;
    const isAsOpened = (stream: Stream, fd: number): boolean =>
      descriptors.find(fd)?.node === stream && descriptors.get(fd).flags === modeOf(fd);
    return (
      this.starved ||
      this.zoned ||
      this.clock.alarm !== undefined ||
      descriptors.count + descriptors.closeOnExec.size !== this.#stdio.length ||
      !this.#stdio.every(isAsOpened) ||
      tree.cwd !== tree.work ||
      tree.umask !== UMASK ||
      tree.work.children.size + this.tmp.children.size > 0
    );
  }

  random(into: Uint8Array): number {
    this.options.beforeReading?.();
    return this.entropy.fill(into);
  }

  /** Whether it has sent nothing outside, but for a wish for stdin. */
  get silent(): boolean {
    return this.#outputBytes === 0 && this.#refused.length === 0 && !this.#asked;
  }

  stop(cause: Stop): never {
    this.stopped ??= cause;
    throw UNWIND;
  }

  /** The most memory that the interpreter now running may have. */
  get memoryBytes(): number {
    return this.ancestors.reduce((left, { size }) => left - size, this.limits.memoryBytes);
  }

  /** In a salvage only this write fails, so that the other buffers still get their turn. */
  exceed(limit: LimitName): never {
    return this.salvageUntil ? fail(E.NOSPC) : this.stop({ kind: "limit", limit });
  }

  refuse(kind: Denial, wholeTarget: string): void {
    const target = wholeTarget.slice(0, MAX_TARGET_LENGTH).toWellFormed();
    const earlier = this.#refused.filter((one) => one.kind === kind);
    if (earlier.length === MAX_TARGETS || earlier.some((one) => one.target === target)) return;
    this.#refused.push({ kind, target });
    this.options.write(REFUSALS, new TextEncoder().encode(`${JSON.stringify({ kind, target })}\n`));
  }

  miss(modules: readonly string[]): void {
    const all = [...(this.diagnosis.missingModules ?? []), ...modules.map((name) => name.slice(0, MAX_TARGET_LENGTH))];
    this.diagnosis.missingModules = [...new Set(all)].slice(0, MAX_MODULES);
  }

  ask(question: Question): Uint8Array {
    this.#asked ||= question.kind !== "stdin";
    const answer = this.salvageUntil ? fail(E.IO) : this.options.ask(question);
    return answer instanceof Uint8Array ? answer : this.stop(answer);
  }

  #readStdin(into: Uint8Array): number {
    const rest = this.#stdin ?? this.options.stdin ?? this.ask({ kind: "stdin", payload: EMPTY });
    into.set(rest.subarray(0, into.length));
    this.#stdin = rest.subarray(into.length);
    return rest.length - this.#stdin.length;
  }

  #output(track: Track, bytes: Uint8Array): void {
    const room = this.limits.outputBytes - this.#outputBytes;
    this.options.write(track, bytes.subarray(0, room));
    this.#outputBytes += Math.min(room, bytes.length);
    if (bytes.length > room) this.exceed("outputBytes");
  }
}

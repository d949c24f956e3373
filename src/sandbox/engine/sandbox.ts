import type { Ending, Job, Outcome } from "../../contract/backend.ts";
import { Errno } from "../../contract/errno.ts";
import type { Limits } from "../../contract/limits.ts";
import type { Source } from "../../files/source.ts";
import { Stdlib } from "../kernel/fs/stdlib.ts";
import { changesIn, populate } from "../kernel/fs/workspace.ts";
import { Kernel, type Recorder, type Stop } from "../kernel/kernel.ts";
import type { Image, Snapshot } from "../machine/image.ts";
import { Machine } from "../machine/machine.ts";
import { message } from "../machine/message.ts";
import { attempt, describeCrash, interrupt } from "./attempt.ts";
import { Compiler } from "./compiler.ts";
import { Loader, type Script } from "./loader.ts";
import { ColdStart } from "./warmth.ts";

/** A script whose last run took longer than this gains less from a quick restore than the write barrier costs it. */
const SHORT_RUN_MS = 6;
/** A run that is tracked and reaches this many ticks starts again without the barrier. */
const MAX_TRACKED_TICKS = 100;

/** A job whose `stdin` is `undefined` ends as `wants_stdin` if the script reads it. */
export type SandboxJob = Omit<Job, "stdin"> & { stdin: Uint8Array | undefined };

/** What a run leaves, besides what its `Monitor` recorded. */
export interface Report extends Pick<Outcome, "files" | "deleted" | "missing"> {
  ending: Ending | { kind: "wants_stdin" };
}

export interface Monitor extends Recorder {
  /** Drops what was recorded: the run starts, or starts again. */
  clear(): void;
  aborted(): boolean;
}

interface Supervision {
  deadline: number;
  cold: ColdStart | undefined;
  tracked: boolean;
}

/**
 * Runs jobs one at a time, each in a fresh interpreter, on the calling thread.
 *
 * Restoring all of memory takes longer than a small script does. So the interpreter comes in two builds that share
 * one memory: `tracked` marks what it writes, and only that is restored; `plain` computes faster. They behave alike,
 * and a run has no effects until it ends, so it can be dropped and started again on the other at any time.
 */
export class Sandbox {
  /** `tracked.wasm`. Without it, every run is followed by a full restore. */
  tracked: WebAssembly.Module | undefined;
  /** Until this `performance.now()`, V8 may not have optimised the interpreter. */
  coldUntil = 0;
  /** Set while V8 may not optimise the interpreter. It gives a copy that V8 may, for a run that proves long. */
  optimisable: (() => WebAssembly.Module) | undefined;
  #plain: WebAssembly.Module;
  readonly #snapshot: Snapshot;
  readonly #limits: Limits;
  readonly #stdlib: Stdlib;
  readonly #compiler: Compiler;
  readonly #loader: Loader;
  #machine: Machine;
  /** Compiles the modules that a script imports while `#machine` is busy with it. */
  #spare: Machine | undefined;
  #running = false;
  #last: Script | undefined;
  /** The script of the last two runs, which is likely to be the next as well. */
  #repeated: Script | undefined;
  /** Whether memory that a run grew has been left to the garbage collector. */
  littered = false;

  constructor(image: Image, limits: Limits) {
    this.#plain = image.module;
    this.#snapshot = { ...image.manifest.snapshot, readMemory: image.readMemory };
    this.#limits = limits;
    this.#stdlib = new Stdlib(image.manifest.stdlib, image);
    this.#compiler = new Compiler(this.#plain, this.#stdlib, limits, () => {
      if (this.#running) this.#spare = this.#usable(this.#spare);
      else this.#machine = this.#usable(this.#machine);
      return this.#running ? (this.#spare as Machine) : this.#machine;
    });
    this.#loader = new Loader(this.#compiler, this.#stdlib, limits);
    this.#machine = this.#usable(undefined);
  }

  run(job: SandboxJob, skill: Source, monitor: Monitor): Report {
    try {
      return this.#run(job, skill, monitor);
    } catch (error) {
      // The script or a linked file went away or is unreadable, or compiling it overflowed the host's stack.
      const ending: Ending =
        error instanceof Errno
          ? {
              kind: "not_found",
              detail: `A file of "${job.skill}" cannot be read. Check that it exists, and its permissions.`,
            }
          : { kind: "crashed", detail: describeCrash(error) };
      return { ending, files: [], deleted: [] };
    }
  }

  #run(job: SandboxJob, skill: Source, monitor: Monitor): Report {
    const deadline = performance.now() + job.timeoutMs;
    const script = this.#loader.find(job, skill);
    this.#repeated = script === this.#last ? script : undefined;
    this.#last = script;
    const variables = Object.entries(job.env).map(([name, value]) => `${name}=${value}`);
    const start = message(["start", `${job.seed}`, `${variables.length}`, ...variables, ...job.argv]);
    const plain = { module: this.#plain, tracked: false };
    const quickest = this.tracked ? { module: this.tracked, tracked: true } : plain;
    let cold = this.optimisable || performance.now() < this.coldUntil ? new ColdStart(deadline) : undefined;

    for (let build = script.long ? plain : quickest; ; build = plain) {
      this.#machine = this.#usable(this.#machine);
      const machine = this.#machine;
      monitor.clear();
      let stop: Stop;
      let kernel: Kernel;
      this.#running = true;
      try {
        this.#loader.load(script, machine, quickest, script === this.#repeated);
        const started = performance.now();
        kernel = this.#kernelFor(job, skill, monitor, { deadline, cold, tracked: build.tracked });
        machine.enter(build, kernel);
        stop = attempt(kernel, start);
        script.long = machine.grown || performance.now() - started > SHORT_RUN_MS;
      } finally {
        this.#running = false;
      }
      if (stop.kind === "restart") {
        if (this.optimisable) {
          plain.module = this.#plain = this.optimisable();
          this.optimisable = undefined;
          cold = new ColdStart(deadline);
        }
        continue;
      }
      this.littered ||= machine.grown;
      const changes = changesIn(kernel.tree, kernel.work, job.files, this.#limits.fileBytes);
      if (!changes) return { ending: { kind: "limit", limit: "fileBytes" }, files: [], deleted: [] };
      return { ending: stop, ...changes, missing: kernel.tree.stillMissing() };
    }
  }

  /** Does now the restoring that the next run would otherwise wait for. */
  tidy(): void {
    this.#machine = this.#usable(this.#machine);
    if (this.#repeated?.patch) this.#machine.resetTo(this.#repeated.patch);
    else this.#machine.reset();
    this.#machine.instantiate(this.tracked ?? this.#plain);
    if (this.#spare?.grown) this.#spare = undefined;
  }

  /** Runs enough code that V8 sets about optimising the interpreter, before a script needs it. */
  warmUp(): void {
    this.#compiler.compile(new TextEncoder().encode("for item in range(9): print(f'{item}')"), "warm-up");
    this.#machine.send(message(["exercise"]));
    this.tidy();
  }

  #usable(machine: Machine | undefined): Machine {
    if (machine && !machine.grown) return machine;
    this.littered ||= machine !== undefined;
    return new Machine(this.#snapshot, this.#limits.memoryBytes);
  }

  #kernelFor(job: SandboxJob, skill: Source, monitor: Monitor, { deadline, cold, tracked }: Supervision): Kernel {
    const kernel = new Kernel(this.#machine, {
      limits: this.#limits,
      skillName: job.skill,
      skill,
      stdlib: this.#stdlib,
      stdin: job.stdin,
      now: job.now,
      entropy: job.entropy,
      recorder: monitor,
      compile: (file, path) => this.#compiler.codeOf(file, path),
      supervise(kernel) {
        if (monitor.aborted()) interrupt(kernel, { kind: "aborted" });
        const now = performance.now();
        const { ticks } = kernel.clock;
        if (now > deadline) interrupt(kernel, { kind: "timeout" });
        if (tracked ? ticks >= MAX_TRACKED_TICKS : cold?.shouldRestart(now, ticks)) kernel.stop({ kind: "restart" });
      },
      // The card table covers only the snapshot's memory.
      beforeGrowth: (kernel) => tracked && kernel.stop({ kind: "restart" }),
    });
    populate(kernel.work, job.files);
    return kernel;
  }
}

import type { Outcome } from "../../contract/backend.ts";
import { Errno } from "../../contract/errno.ts";
import type { Ending, Job } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import type { Source } from "../../files/source.ts";
import { STDLIB_PATH, Stdlib } from "../kernel/fs/stdlib.ts";
import { changesIn, populate } from "../kernel/fs/workspace.ts";
import { Kernel } from "../kernel/kernel.ts";
import type { Image, Snapshot } from "../machine/image.ts";
import type { Machine } from "../machine/machine.ts";
import { message } from "../machine/message.ts";
import { attempt, crashOf } from "./attempt.ts";
import { Children } from "./children.ts";
import { Compiler } from "./compiler.ts";
import type { Journal } from "./journal.ts";
import { Loader, type Script } from "./loader.ts";
import { newMachine } from "./neutral.ts";
import { ColdStart } from "./warmth.ts";

/** A run that takes longer than this gains less from a quick restore than the write barrier costs it. */
const SHORT_RUN_MS = 5;

/** The part of a job that the engine needs, with its mounts opened. A `stdin` that is `undefined` is asked for. */
export type SandboxJob = Omit<
  Job,
  "mounts" | "packages" | "stdin" | "deadline" | "signal" | "onOutput" | "outside" | "journal"
> & {
  mounts: Record<string, Source>;
  stdin: Uint8Array | undefined;
};

/** What a run leaves, besides what its monitor recorded. */
export type Report = Partial<Omit<Outcome, "stdout" | "stderr" | "refused">> & { ending: Ending };

/**
 * Runs jobs one at a time, each in a fresh interpreter, on the calling thread.
 *
 * Restoring all of memory takes longer than a small script does. So the interpreter comes in two builds that share
 * one memory: `tracked` marks what it writes, and only that is restored; `plain` computes faster. They behave alike,
 * so with its journal a run can be dropped and started again on the other at any time.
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
  readonly #children: Children;
  readonly #compiler: Compiler;
  readonly #loader: Loader;
  #machine: Machine<Kernel>;
  /** Compiles the modules that a script imports while `#machine` is busy with it. */
  #spare: Machine<Kernel> | undefined;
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
    this.#children = new Children({ ...image.manifest.snapshot, readMemory: image.readMemory });
    this.#stdlib = new Stdlib(image.manifest.stdlib, image);
    this.#compiler = new Compiler(this.#plain, this.#stdlib, limits, () => {
      if (this.#running) this.#spare = this.#usable(this.#spare);
      else this.#machine = this.#usable(this.#machine);
      return this.#running ? (this.#spare as Machine<Kernel>) : this.#machine;
    });
    this.#loader = new Loader(this.#compiler, this.#stdlib, limits);
    this.#machine = this.#usable(undefined);
  }

  /** `undefined` means that the job waits for an answer. Run it again then, with the same journal. */
  run(job: SandboxJob, journal: Journal): Report | undefined {
    try {
      return this.#run(job, journal);
    } catch (error) {
      // The script or a linked file went away or is unreadable, or compiling it overflowed the host's stack.
      return { ending: error instanceof Errno ? { kind: "not_found", cause: "skill_file" } : crashOf(error) };
    } finally {
      this.#running = false;
    }
  }

  #run(job: SandboxJob, journal: Journal): Report | undefined {
    const script = this.#loader.find(job, job.mounts);
    this.#repeated = script === this.#last ? script : undefined;
    this.#last = script;
    const variables = Object.entries(job.env).map(([name, value]) => `${name}=${value}`);
    const code = job.entry.kind === "code" ? new TextEncoder().encode(job.entry.source) : undefined;
    const start = message(["start", `${job.seed}`, `${variables.length}`, ...variables, ...job.argv], code);
    const plain = { module: this.#plain, tracked: false };
    const quickest = this.tracked ? { module: this.tracked, tracked: true } : plain;
    let cold = this.optimisable || performance.now() < this.coldUntil ? new ColdStart(journal.deadline) : undefined;
    this.#running = true;

    for (let build = script.long ? plain : quickest; ; build = plain) {
      this.#machine = this.#usable(this.#machine);
      const machine = this.#machine;
      this.#loader.load(script, machine, quickest, script === this.#repeated);
      const started = performance.now();
      // A run that is well past short by the time that the host sees it keeps the barrier, rather than repeat its work.
      const kernel = this.#kernelFor(job, journal, (now, ticks) =>
        build.tracked ? Math.floor((now - started) / SHORT_RUN_MS) === 1 : cold?.shouldRestart(now, ticks),
      );
      machine.enter(build, kernel);
      const stop = attempt(kernel, start);
      script.long = machine.grown || performance.now() - started > SHORT_RUN_MS;
      this.littered ||= machine.grown;
      if (stop.kind !== "restart") return stop.kind === "waiting" ? undefined : this.#report(stop, kernel, job);
      if (this.optimisable) {
        plain.module = this.#plain = this.optimisable();
        this.optimisable = undefined;
        cold = new ColdStart(journal.deadline);
      }
    }
  }

  #report(ending: Ending, { tree, tmp, diagnosis }: Kernel, { files }: SandboxJob): Report {
    this.littered ||= this.#children.littered;
    const changes = changesIn(tree, tree.work, files, this.#limits.fileBytes);
    const left = changesIn(tree, tmp, new Map(), this.#limits.fileBytes);
    if (!changes || !left) return { ending: { kind: "limit", limit: "fileBytes" } };
    return { ending, ...diagnosis, ...changes, tmpFiles: left.files, missing: tree.stillMissing() };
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

  #usable(machine: Machine<Kernel> | undefined): Machine<Kernel> {
    if (machine && !machine.grown) return machine;
    this.littered ||= machine !== undefined;
    return newMachine(this.#snapshot, this.#limits);
  }

  #kernelFor(job: SandboxJob, journal: Journal, shouldRestart: (now: number, ticks: number) => unknown): Kernel {
    journal.rewind();
    const kernel = new Kernel(this.#machine, {
      limits: this.#limits,
      mounts: { ...job.mounts, [STDLIB_PATH]: this.#stdlib },
      spawn: (kernel, start, streams) => this.#children.run(kernel, this.#plain, start, streams),
      stdin: job.stdin,
      now: job.now,
      entropy: job.entropy,
      write: (track, bytes) => journal.write(track, bytes),
      ask: (question) => journal.ask(question),
      compile: (file, path) => this.#compiler.codeOf(file, path),
      supervise(kernel) {
        const now = performance.now();
        if (now > (kernel.salvageUntil || journal.deadline)) kernel.stop({ kind: "timeout" });
        if (kernel.salvageUntil) return;
        if (journal.monitor.aborted()) kernel.stop({ kind: "aborted" });
        if (shouldRestart(now, kernel.clock.ticks)) kernel.stop({ kind: "restart" });
      },
    });
    populate(kernel.tree.work, job.files);
    populate(kernel.tmp, job.tmpFiles);
    return kernel;
  }
}

import type { Cell } from "../../contract/cell.ts";
import { Errno } from "../../contract/errno.ts";
import type { Limits } from "../../contract/limits.ts";
import { PACKAGES_PATH } from "../../contract/packages.ts";
import { resumingAt, startingAt } from "../kernel/clock.ts";
import { notebookFolders } from "../kernel/fs/layout.ts";
import { STDLIB_PATH, Stdlib } from "../kernel/fs/stdlib.ts";
import { type Host, type Kernel, Run, type Stop } from "../kernel/kernel.ts";
import { restoreProcess } from "../kernel/saving.ts";
import type { Checkpoint } from "../machine/checkpoint.ts";
import type { Build, Image } from "../machine/image.ts";
import type { Machine } from "../machine/machine.ts";
import { attempt } from "./attempt.ts";
import { Builds } from "./builds.ts";
import { Cache } from "./cache.ts";
import { runChild } from "./children.ts";
import { Compiler } from "./compiler.ts";
import { suit } from "./dependencies.ts";
import { crashOf } from "./faults.ts";
import { type SandboxJob, startMessage, wheelsOf } from "./job.ts";
import type { Journal } from "./journal.ts";
import { Libraries } from "./libraries.ts";
import { type Entry, Loader } from "./loader.ts";
import { Machines } from "./machines.ts";
import type { Services } from "./maker.ts";
import { type Report, reportOf } from "./report.ts";
import { affectsImports } from "./startup-variables.ts";
import { States } from "./states.ts";
import type { Store } from "./store.ts";
import { ColdStart } from "./warmth.ts";

/** A run on the image that takes longer than this gains less from a quick restore than the write barrier costs it. */
const SHORT_RUN_MS = 5;
/** A worker with more than this in its cache is replaced only if it has left as much to the garbage collector. */
const TOLERATED_BYTES = 128 * 1024 * 1024;

/** One job, as it goes through its attempts. */
interface Progress {
  job: SandboxJob;
  journal: Journal;
  services: Services;
  /** Whether all of its imports must run in place. */
  inPlace: boolean;
  /** The modules that it has asked to have imported ahead, once it has. */
  modules?: string[];
  /** Set while V8 may not have optimised the interpreter. */
  cold?: ColdStart | undefined;
}

const isRestart = (stop: Stop): stop is Exclude<Stop, Report["ending"]> =>
  stop.kind === "move" || stop.kind === "waiting" || stop.kind === "cold";

function enter(kernel: Kernel, build: Build, progress: Progress): void {
  if (build.tracked) progress.cold = undefined;
  kernel.machine.enter(build, kernel);
}

/**
 * Runs jobs one at a time, on the calling thread. Each gets a machine that is moved to the job's checkpoint, and a new
 * process and volume. A run is a pure function of its job and its journal, so it can be started again at any time.
 */
export class Sandbox {
  readonly builds: Builds;
  /** Until this `performance.now()`, V8 may not have optimised the interpreter. */
  coldUntil = 0;
  /** Unset it to have every import run in place, and every file compiled by the run that needs it. */
  caching = true;
  readonly #limits: Limits;
  readonly #stdlib: Stdlib;
  readonly #cache = new Cache<unknown, unknown>();
  readonly #machines: Machines;
  readonly #compiler: Compiler;
  readonly #libraries: Libraries;
  readonly #loader: Loader;
  readonly #states: States;
  /** The checkpoint that the next run is likely to want. */
  #next: Checkpoint;
  #lastEntry: Entry | undefined;

  constructor(image: Image, limits: Limits, store?: Store) {
    const { snapshot, fingerprint } = image.manifest;
    const builds = new Builds(image.module);
    const machines = new Machines(snapshot, image.readMemory, limits.memoryBytes, this.#cache);
    this.#stdlib = new Stdlib(image.manifest.stdlib, image);
    const compiler = new Compiler(machines, builds, this.#stdlib, limits, store);
    this.#loader = new Loader({ cache: this.#cache, machines, builds, compiler, store, fingerprint });
    this.#states = new States(this.#cache, machines.cards);
    this.#libraries = new Libraries(image, store);
    this.#limits = limits;
    this.builds = builds;
    this.#machines = machines;
    this.#next = machines.image;
    this.#compiler = compiler;
  }

  /** Whether the worker should be replaced when it is idle, to give the system back memory that a run grew. */
  get bloated(): boolean {
    return this.#machines.discardedBytes > (this.#cache.bytes > TOLERATED_BYTES ? TOLERATED_BYTES : 0);
  }

  /** `undefined` means that the job waits for an answer. Run it again then, with the same journal. */
  run(job: SandboxJob, journal: Journal): Report | undefined {
    const inPlace = !this.caching || affectsImports(job.env);
    const progress: Progress = { job, journal, inPlace, services: this.#servicesFor(job, journal) };
    if (this.builds.optimisable || performance.now() < this.coldUntil) progress.cold = new ColdStart(journal.deadline);
    if (inPlace || job.cell?.from) progress.modules = [];
    for (const id of job.freedParts ?? []) this.#cache.delete(id);
    try {
      for (;;) {
        journal.rewind();
        const mounts = { [STDLIB_PATH]: this.#stdlib, ...job.mounts };
        const run = new Run(this.#hostFor(progress), { ...job, mounts });
        const stop = job.cell ? this.#runCell(job.cell, run, progress) : this.#runScript(run, progress);
        if ("ending" in stop) return stop;
        if (stop.kind === "waiting") return undefined;
        if (stop.kind === "move") progress.modules = stop.modules;
        else if (stop.kind !== "cold") return { ending: stop as Report["ending"] };
        else if (this.builds.optimise()) progress.cold = new ColdStart(journal.deadline);
      }
    } catch (error) {
      // The script or a linked file went away or is unreadable, or compiling it overflowed the host's stack.
      return { ending: error instanceof Errno ? { kind: "not_found", cause: "skill_file" } : crashOf(error) };
    } finally {
      this.#cache.trim();
    }
  }

  /** The checkpoint that has the modules which a run has asked for, as far as they suit it. */
  #withModules(run: Run, { job, services, modules = [] }: Progress): Loader["image"] {
    const suits = ({ dependencies }: Entry): boolean => suit(dependencies, job, run.volume);
    return this.#loader.withModules(modules, run.given.mounts, services, suits);
  }

  #runScript(run: Run, progress: Progress): Report | Stop {
    const { job, services, modules } = progress;
    const packages = this.#withModules(run, progress);
    const loaded = progress.inPlace ? undefined : this.#loader.withScript(packages, job, run, services, !modules);
    const { entry, machine } = loaded ?? { entry: packages, machine: this.#machines.take(packages.checkpoint) };
    if (!machine) return { kind: "move", modules: entry.move as string[] };

    const kernel = run.start(machine, startingAt(job.now));
    const started = performance.now() - this.#compiler.busyMs;
    enter(kernel, entry.long ? this.builds.plain : this.builds.quickest(machine.at), progress);
    const stop = attempt(kernel, startMessage(job, !modules));
    if (stop.kind !== "move") this.#learn(entry, machine, performance.now() - this.#compiler.busyMs - started);
    this.#machines.release(machine);
    return isRestart(stop) ? stop : reportOf(stop, kernel, false);
  }

  /** A first cell starts as code does, and a later one from its state. */
  #runCell({ from, newPart, inodes }: Cell, run: Run, progress: Progress): Report | Stop {
    const { job, journal, services, modules } = progress;
    const wheels = from?.baseWheels && wheelsOf(job)?.only(from.baseWheels);
    const mounts = wheels ? { ...run.given.mounts, [PACKAGES_PATH]: wheels } : run.given.mounts;
    const { base, checkpoint } = from
      ? this.#loader.withModules(from.base.modules, mounts, services, () => true)
      : this.#withModules(run, progress);
    if (from && from.base.fingerprint !== base.fingerprint) return { kind: "crashed", cause: "misfit" };
    const start = from ? this.#states.open(from, checkpoint, services, journal.monitor) : checkpoint;
    if ("kind" in start) return start;

    const machine = this.#machines.take(start);
    try {
      const kernel = run.start(machine, from ? resumingAt(job.now, from.times) : startingAt(job.now));
      run.volume.root.set("mnt", notebookFolders());
      run.volume.inodes = inodes;
      run.entropy.calls = from?.draws ?? 0;
      enter(kernel, this.builds.quickest(start), progress);
      try {
        if (from) restoreProcess(kernel, from.process);
      } catch {
        return kernel.stopped ?? { kind: "crashed", cause: "state", detail: "its open files cannot be opened again" };
      }
      if (newPart === undefined) return { kind: "exit", code: 0 };

      const stop = attempt(kernel, startMessage(job, !modules), true);
      if (isRestart(stop)) return stop;
      const report = reportOf(stop, kernel, true);
      // `os._exit` leaves the interpreter in the middle of a call.
      if (report.ending.kind !== "exit" || kernel.stopped) return report;
      return { ...report, captured: this.#states.capture(kernel, base, from?.parts ?? [], newPart) };
    } finally {
      this.#next = machine.at;
      this.#lastEntry = undefined;
      this.#machines.release(machine);
    }
  }

  /** The next run from the same checkpoint will probably be as long, and one that came twice will probably come again. */
  #learn(entry: Entry, machine: Machine<Kernel>, tookMs: number): void {
    const { at } = machine;
    // One slow run after a quick one may only have waited for a processor.
    const usualMs = Math.min(tookMs, entry.lastMs ?? tookMs);
    entry.long = !machine.canMoveTo(at) || usualMs > (SHORT_RUN_MS * at.size) / this.#machines.image.size;
    entry.lastMs = tookMs;
    const isOneOff = entry !== this.#lastEntry && entry.code && entry.checkpoint;
    this.#next = (isOneOff && at.parent) || at;
    this.#lastEntry = entry;
  }

  #servicesFor(job: SandboxJob, journal: Journal): Services {
    const wheels = wheelsOf(job);
    const owner = job.entry.kind === "code" ? undefined : job.skill;
    const supervise = (kernel: Kernel): void => {
      if (performance.now() > (kernel.salvageUntil || journal.deadline)) kernel.stop({ kind: "timeout" });
      if (!kernel.salvageUntil && journal.monitor.aborted()) kernel.stop({ kind: "aborted" });
    };
    return {
      limits: this.#limits,
      supervise,
      compile: (file, path, mounts) => (this.caching ? this.#compiler.codeOf(file, path, mounts) : undefined),
      fragment: (kernel, kind, text) =>
        this.caching ? this.#compiler.fragment(owner, kind, text, kernel, () => supervise(kernel)) : undefined,
      library: (path) => this.#libraries.find(wheels, path),
    };
  }

  #hostFor(progress: Progress): Host {
    const { job, journal, services, modules } = progress;
    const { builds } = this;
    return {
      limits: this.#limits,
      fragment: services.fragment,
      library: services.library,
      admit() {},
      write: (track, bytes) => journal.write(track, bytes),
      ask: (question) => journal.ask(question),
      read: (path, offset, length) => journal.read(path, offset, length),
      compile: (file, path) => services.compile(file, path, job.mounts),
      spawn: (kernel, start, streams) => runChild(kernel, start, streams, this.#machines, builds.plain),
      // Addresses and times differ from one checkpoint to another, so a run can move only while it has been silent.
      // It can ask for modules once, and then only to go without them.
      move(kernel, wanted) {
        const isProgress = !modules || (modules.length > 0 && wanted.length === 0);
        if (isProgress && kernel.run.silent && !kernel.parent) kernel.stop({ kind: "move", modules: wanted });
      },
      supervise(kernel) {
        services.supervise(kernel);
        if (!progress.cold || kernel.salvageUntil) return;
        // A library computes without ticks.
        const ticks = builds.optimisable && kernel.machine.libraries.length > 0 ? Infinity : kernel.process.clock.ticks;
        if (progress.cold.shouldRestart(performance.now(), ticks)) kernel.stop({ kind: "cold" });
      },
    };
  }

  /** Does now the restoring that the next run would otherwise wait for. Returns whether another call would do more. */
  tidy(): boolean {
    const [machines, next] = [this.#machines, this.#next];
    // One that its run has outgrown is replaced now.
    const machine = machines.take(next);
    const isLong = this.#lastEntry?.long;
    const hasMore = !isLong && this.builds.prepare(next);
    machine.instantiate(isLong ? this.builds.plain : this.builds.quickest(next));
    machines.release(machine);
    for (const other of machines.idle()) other.moveTo(other.at);
    return hasMore;
  }
}

import type { Outcome } from "../../contract/backend.ts";
import { Errno } from "../../contract/errno.ts";
import type { Ending } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import type { WheelSource } from "../../files/wheels.ts";
import { InputTree } from "../kernel/fs/inputs.ts";
import { STDLIB_PATH, Stdlib } from "../kernel/fs/stdlib.ts";
import { changesIn } from "../kernel/fs/workspace.ts";
import { Kernel } from "../kernel/kernel.ts";
import type { Build, Image } from "../machine/image.ts";
import type { Machine } from "../machine/machine.ts";
import { message } from "../machine/message.ts";
import { attempt, crashOf } from "./attempt.ts";
import { Children } from "./children.ts";
import { Compiler } from "./compiler.ts";
import { type SandboxJob, wheelsOf } from "./job.ts";
import type { Journal } from "./journal.ts";
import { type Layer, Layers, prepare } from "./layers.ts";
import { Libraries } from "./libraries.ts";
import { Loader, type Script } from "./loader.ts";
import { Interrupted, newMachine } from "./neutral.ts";
import type { Surroundings } from "./prelude.ts";
import { Route } from "./route.ts";
import type { Store } from "./store.ts";
import { ColdStart } from "./warmth.ts";

/** A run that takes longer than this gains less from a quick restore than the write barrier costs it. */
const SHORT_RUN_MS = 5;
const TOLERATED_BYTES = 128 * 1024 * 1024;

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
  /** The image's own snapshot. */
  readonly #image: Layer;
  readonly #limits: Limits;
  readonly #stdlib: Stdlib;
  readonly #children: Children;
  readonly #compiler: Compiler;
  readonly #loader: Loader;
  readonly #libraries: Libraries;
  readonly #layers: Layers;
  /** Compiles the modules that a script imports while the image's machine is busy with it. */
  #spare: Machine<Kernel> | undefined;
  #running = false;
  #last: Script | undefined;
  /** The layers of the last run. Each has that run's script if it was also the one before, and so is likely next. */
  readonly #used = new Map<Layer, Script | undefined>();
  /** Whether memory that a run grew has been left to the garbage collector. */
  littered = false;

  constructor(image: Image, limits: Limits, store?: Store) {
    this.#plain = image.module;
    this.#image = { key: "", snapshot: { ...image.manifest.snapshot, readMemory: image.readMemory }, unready: [] };
    this.#limits = limits;
    this.#children = new Children({ ...image.manifest.snapshot, readMemory: image.readMemory });
    this.#stdlib = new Stdlib(image.manifest.stdlib, image);
    this.#compiler = new Compiler(this.#plain, this.#stdlib, limits, () => {
      if (!this.#running) return this.#machineOf(this.#image);
      this.littered ||= this.#spare?.grown === true;
      if (!this.#spare || this.#spare.grown) this.#spare = newMachine(this.#image.snapshot, limits);
      return this.#spare;
    });
    this.#compiler.store = store;
    this.#loader = new Loader(this.#compiler, this.#stdlib, limits);
    this.#libraries = new Libraries(image, store);
    this.#layers = new Layers(this.#libraries, store);
  }

  /** `undefined` means that the job waits for an answer. Run it again then, with the same journal. */
  run(job: SandboxJob, journal: Journal): Report | undefined {
    try {
      return this.#run(job, journal);
    } catch (error) {
      if (error instanceof Interrupted) return { ending: error.ending };
      // The script or a linked file went away or is unreadable, or compiling it overflowed the host's stack.
      return { ending: error instanceof Errno ? { kind: "not_found", cause: "skill_file" } : crashOf(error) };
    } finally {
      this.#running = false;
    }
  }

  #run(job: SandboxJob, journal: Journal, bare = false): Report | undefined {
    this.#compiler.tracked = this.tracked;
    const found = this.#loader.find(job, bare);
    const repeated = found === this.#last;
    this.#last = found;
    const variables = Object.entries(job.env).map(([name, value]) => `${name}=${value}`);
    const code = job.entry.kind === "code" ? new TextEncoder().encode(job.entry.source) : undefined;
    const start = message(["start", `${job.seed}`, `${variables.length}`, ...variables, ...job.argv], code);
    let cold = this.optimisable || performance.now() < this.coldUntil ? new ColdStart(journal.deadline) : undefined;
    const route = new Route(this.#image, wheelsOf(job), bare);
    route.begin(found.leading ?? [], job);
    const suitsPrelude = (): boolean => found.prelude?.suits(job.env) ?? true;
    this.#running = true;
    this.#used.clear();

    for (let restarted = false; ; ) {
      const layer = route.next((below, imports, wheels) => this.#layerOver(below, imports, wheels, journal));
      const script = layer === this.#image && suitsPrelude() ? found : this.#loader.on(layer, found);
      const machine = this.#machineOf(layer);
      const quickest = this.#quickest(layer);
      const isNew = !found.leading;
      this.#used.set(layer, repeated ? script : undefined);
      const moves = (): boolean => isNew && route.begin(script.leading ?? [], job);
      this.#loader.load(script, machine, quickest, repeated, () => !moves() && this.#surroundings(job, journal));
      found.leading ??= script.leading;
      if (moves() || (script === found && !suitsPrelude())) continue;

      const build = script.long || restarted ? { module: this.#plain, tracked: false } : quickest;
      const shortMs = (SHORT_RUN_MS * layer.snapshot.size) / this.#image.snapshot.size;
      const started = performance.now() - this.#compiler.busyMs;
      // What was compiled for it is in the cache now, so a restart would not repeat that.
      const ownMs = (now: number): number => now - this.#compiler.busyMs - started;
      const kernel = this.#kernelFor(machine, job, journal, route, build, (now, ticks) => {
        // A run that is well past short by the time that the host sees it keeps the barrier, rather than repeat its work.
        if (build.tracked) return Math.floor(ownMs(now) / shortMs) === 1;
        // A library computes without ticks.
        return cold?.shouldRestart(now, this.optimisable && machine.linked ? Number.POSITIVE_INFINITY : ticks);
      });
      machine.enter(build, kernel);
      const stop = attempt(kernel, start);
      script.long = machine.grown || ownMs(performance.now()) > shortMs;
      this.#noteGrowth(machine);
      restarted = stop.kind === "restart";
      if (stop.kind === "waiting") return undefined;
      if (stop.kind !== "restart" && stop.kind !== "move") return this.#report(stop, kernel, job);
      if (route.bare !== bare) return this.#run(job, journal, true);
      if (restarted && this.#optimise()) cold = new ColdStart(journal.deadline);
    }
  }

  /** Finds or makes the layer that has `imports`, or as many of the first of them as can be kept. */
  #layerOver(below: Layer, imports: string[], wheels: WheelSource, journal: Journal): Layer | undefined {
    const { memoryBytes, fileBytes, fileEntries } = this.#limits;
    const key = `${below.key || `${wheels.packages.digest} ${memoryBytes} ${fileBytes} ${fileEntries}`}/${imports}`;
    const found = this.#layers.get(key, below, wheels, () => {
      this.#optimise();
      return this.#loader.import(below, imports, { module: this.#plain, tracked: false }, wheels, {
        library: (path) => this.#libraries.find(wheels, path),
        supervise: (kernel) => supervise(kernel, journal),
      });
    });
    if (typeof found !== "number") return found;
    return found > 0 ? this.#layerOver(below, imports.slice(0, found), wheels, journal) : undefined;
  }

  /** Returns whether V8 was held back until now. */
  #optimise(): boolean {
    if (!this.optimisable) return false;
    this.#plain = this.#compiler.module = this.optimisable();
    this.optimisable = undefined;
    return true;
  }

  #quickest({ unready }: Layer): Build {
    const tracked = unready?.length === 0 ? this.tracked : undefined;
    return { module: tracked ?? this.#plain, tracked: tracked !== undefined };
  }

  #report(ending: Ending, { tree, tmp, diagnosis }: Kernel, { files }: SandboxJob): Report {
    this.littered ||= this.#children.littered;
    const changes = changesIn(tree, tree.work, files, this.#limits.fileBytes);
    const left = changesIn(tree, tmp, InputTree.NONE, this.#limits.fileBytes);
    if (!changes || !left) return { ending: { kind: "limit", limit: "fileBytes" }, ...changes };
    return {
      ending,
      ...diagnosis,
      ...changes,
      tmpFiles: left.files,
      tmpAttributes: left.attributes,
      missing: tree.stillMissing(),
    };
  }

  /** Does now the restoring that the next run would otherwise wait for. */
  tidy(): void {
    if (this.#used.size === 0) this.#used.set(this.#image, undefined);
    for (const [layer, next] of this.#used) {
      const machine = this.#machineOf(layer);
      if (next?.patch) machine.resetTo(next.patch);
      else machine.reset();
      if (this.tracked) prepare(layer, this.tracked);
      machine.instantiate(this.#quickest(layer));
    }
    if (this.#spare?.grown) this.#spare = undefined;
  }

  /** Runs enough code that V8 sets about optimising the interpreter, before a script needs it. */
  warmUp(): void {
    this.#compiler.compile(new TextEncoder().encode("for item in range(9): print(f'{item}')"), "warm-up");
    this.#machineOf(this.#image).send(message(["exercise"]));
    this.tidy();
  }

  #machineOf(layer: Layer): Machine<Kernel> {
    if (layer.machine && !layer.machine.grown) return layer.machine;
    if (layer.machine) this.#noteGrowth(layer.machine);
    layer.machine = newMachine(layer.snapshot, this.#limits);
    return layer.machine;
  }

  /** A new worker would have to find its layers again, so one that has any is replaced only for much memory. */
  #noteGrowth({ memory, snapshot }: Machine): void {
    this.littered ||= memory.size > snapshot.size + (this.#layers.empty ? 0 : TOLERATED_BYTES);
  }

  #surroundings({ entry, skill, mounts }: SandboxJob, journal: Journal): Surroundings {
    const owner = entry.kind === "code" ? undefined : skill;
    return {
      limits: this.#limits,
      mounts,
      compile: (file, path, mounts) => this.#compiler.codeOf(file, path, mounts),
      fragment: (kernel, kind, text) =>
        this.#compiler.fragment(owner, kind, text, kernel, () => supervise(kernel, journal)),
      supervise: (kernel) => supervise(kernel, journal),
    };
  }

  #kernelFor(
    machine: Machine,
    job: SandboxJob,
    journal: Journal,
    route: Route,
    build: Build,
    shouldRestart: (now: number, ticks: number) => unknown,
  ): Kernel {
    const wheels = wheelsOf(job);
    const { compile, fragment } = this.#surroundings(job, journal);
    journal.rewind();
    const kernel = new Kernel(machine, {
      limits: this.#limits,
      mounts: { [STDLIB_PATH]: this.#stdlib, ...job.mounts },
      spawn: (kernel, start, streams) => this.#children.run(kernel, this.#plain, start, streams),
      files: job.files,
      tmpFiles: job.tmpFiles,
      stdin: job.stdin,
      now: job.now,
      inputTimeMs: job.inputTimeMs,
      entropy: job.entropy,
      write: (track, bytes) => journal.write(track, bytes),
      ask: (question) => journal.ask(question),
      compile: (file, path) => compile(file, path, job.mounts),
      fragment,
      route,
      library: wheels && ((path) => this.#libraries.find(wheels, path)),
      // Its machine will be thrown away, so it gains nothing from giving the library a barrier.
      beforeLibrary: (kernel) => build.tracked && kernel.stop({ kind: "restart" }),
      supervise(kernel) {
        const now = supervise(kernel, journal);
        if (!kernel.salvageUntil && shouldRestart(now, kernel.clock.ticks)) kernel.stop({ kind: "restart" });
      },
    });
    return kernel;
  }
}

/** Ends a job that is out of time or was aborted. Returns the time. */
function supervise(kernel: Kernel, journal: Journal): number {
  const now = performance.now();
  if (now > (kernel.salvageUntil || journal.deadline)) kernel.stop({ kind: "timeout" });
  if (!kernel.salvageUntil && journal.monitor.aborted()) kernel.stop({ kind: "aborted" });
  return now;
}

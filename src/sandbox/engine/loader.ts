import { LRUCache } from "lru-cache";
import { skillPath } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import { PACKAGES_PATH } from "../../contract/packages.ts";
import type { Source } from "../../files/source.ts";
import type { WheelSource } from "../../files/wheels.ts";
import { STDLIB_PATH, type Stdlib } from "../kernel/fs/stdlib.ts";
import { type Kernel, type KernelOptions, UNWIND } from "../kernel/kernel.ts";
import type { Build, Machine } from "../machine/machine.ts";
import type { Patch } from "../machine/memory.ts";
import { message } from "../machine/message.ts";
import type { Compiler } from "./compiler.ts";
import { type SandboxJob, wheelsOf } from "./job.ts";
import type { Captured, Layer } from "./layers.ts";
import { Interrupted, isGuestsFault, neutralKernel, newMachine } from "./neutral.ts";
import { isOverflow } from "./overflow.ts";
import { Prelude, type Surroundings } from "./prelude.ts";

const [SCRIPT_BYTES, PROGRAM_BYTES] = [64 * 1024 * 1024, 8 * 1024 * 1024];
const SLOW_LOAD_MS = 0.15;
/** Free heap above a layer's own. Its machine is slow to replace, so it gets more than the image's. */
const SLACK_BYTES = 16 * 1024 * 1024;
const MAX_ABSENT = 100;

type ImportOptions = Pick<KernelOptions, "supervise" | "library">;

type Cache = LRUCache<string, Script>;

/** A script as it is now. It is replaced when its code changes, or what its prelude read. */
export interface Script {
  readonly cache: Cache;
  readonly key: string;
  readonly code: Uint8Array | undefined;
  /** `load` messages, from the most thorough. The first that works is used from then on. */
  readonly attempts: Uint8Array[];
  /** Makes those anew. */
  messages(): Uint8Array[];
  readonly prelude?: Prelude | undefined;
  /** The imports that it begins with, less the stdlib's. Known once it has been loaded. */
  leading?: string[] | undefined;
  /** What loading does to a fresh interpreter's memory. */
  patch?: Patch | undefined;
  /** Whether its last run was too long to gain from the write barrier. */
  long: boolean;
}

/**
 * Brings a fresh interpreter to the point where a script first needs its request: its code unmarshalled, the stdlib
 * modules that it imports at the top imported, and its `Prelude` run.
 *
 * Nothing of a request is in sight here. The result therefore depends on the skill alone, and is kept as a patch to
 * memory. Applying that is the same as loading again.
 *
 * Packages are imported in the same way, but grow memory and serve many scripts. So they make a snapshot of their own,
 * a `Layer`, and a script's patch then lies on that.
 */
export class Loader {
  readonly #compiler: Compiler;
  readonly #stdlib: Stdlib;
  readonly #limits: Limits;
  #hiding: ReadonlySet<string> | undefined;
  readonly #scripts = new LRUCache<string, Script>({ maxSize: SCRIPT_BYTES, sizeCalculation: weigh });
  /** Code is loaded by its imports alone, and kept apart, so that one-off programs push no skill out. */
  readonly #programs = new LRUCache<string, Script>({ maxSize: PROGRAM_BYTES, sizeCalculation: weigh });

  constructor(compiler: Compiler, stdlib: Stdlib, limits: Limits) {
    this.#compiler = compiler;
    this.#stdlib = stdlib;
    this.#limits = limits;
  }

  /** A `bare` script is loaded as if its siblings hid the stdlib. */
  find(job: SandboxJob, bare: boolean): Script {
    const { entry, skill, files, mounts, granted, sealed } = job;
    const standing = `${granted ? "granted" : ""} ${sealed ? "sealed" : ""}`;
    const root = (entry.kind === "script" && entry.inPlugin) || skillPath(skill ?? "");
    const source = mounts[root];
    if (entry.kind === "code") {
      const folders = source ? ["", ...(source.list("").get("scripts")?.kind === "folder" ? ["scripts"] : [])] : [];
      const listings = folders.map((folder) => (source as Source).list(folder));
      const siblings = bare ? "*" : this.#shadows([files.folders.get("") as Set<string>, ...listings]);
      const fields = ["load", "", "", source ? root : "", siblings, standing];
      const imports = topImports(entry.source);
      return this.#script(this.#programs, `${fields}\0${imports}`, fields, undefined, () => imports);
    }
    const module = entry.kind === "module" ? entry.name : "";
    const path = `${root}/${entry.path}`;
    const folder = module ? "" : entry.path.slice(0, Math.max(entry.path.lastIndexOf("/"), 0));
    const siblings = bare ? "*" : this.#shadows([(source as Source).list(folder)]);
    const file = module ? undefined : this.#compiler.compiled({ source: source as Source, path: entry.path }, path);
    const fields = ["load", path, module, folder ? `${root}/${folder}` : root, siblings, standing];
    const imports = (): string[] => (file?.code ? topImports(new TextDecoder().decode(file.source)) : []);
    const key = `${fields.join("\0")}\0${Object.keys(mounts)}\0${wheelsOf(job)?.packages.digest}`;
    if (this.#scripts.peek(key)?.prelude?.reads.holdFor(mounts) === false) this.#scripts.delete(key);
    return this.#script(this.#scripts, key, fields, file?.code, imports);
  }

  /** Those of the names beside a script that hide a module of the stdlib. */
  #shadows(listings: (ReadonlySet<string> | ReadonlyMap<string, unknown>)[]): string {
    this.#hiding ??= new Set(
      [...this.#stdlib.list("").keys()].flatMap((name) => [name.replace(/\.py$/, ""), name.replace(/(\.py)?$/, ".py")]),
    );
    const found = new Set<string>();
    for (const names of listings) {
      const [few, many] = names.size < this.#hiding.size ? [names, this.#hiding] : [this.#hiding, names];
      for (const name of few.keys()) if (many.has(name)) found.add(name);
    }
    return found.size === 0 ? "" : [...found].sort().join("/");
  }

  #script(cache: Cache, key: string, fields: string[], code: Uint8Array | undefined, imports: () => string[]): Script {
    const known = cache.get(key);
    if (known && known.code === code) return known;
    const messages = (): Uint8Array[] => [
      message([...fields, ...imports()], code),
      message(fields, code),
      message(fields),
    ];
    const found = { cache, key, code, attempts: messages(), messages, long: false, prelude: code && new Prelude() };
    cache.set(key, found);
    return found;
  }

  /** The same script, to be loaded on a layer with no prelude. */
  on(layer: Layer, script: Script): Script {
    const { cache, code, messages } = script;
    const key = `${script.key}\0${layer.key}`;
    const known = cache.get(key);
    if (known?.messages === messages) return known;
    const found = { cache, key, code, attempts: messages(), messages, long: false };
    cache.set(key, found);
    return found;
  }

  /**
   * Imports packages on a layer, in an interpreter that sees only the stdlib and the wheels. It gives the new snapshot,
   * or how many of the imports would make one. `supervise` can end the work, as `Interrupted`.
   */
  import(
    below: Layer,
    imports: string[],
    build: Build,
    wheels: WheelSource,
    options: ImportOptions,
  ): Captured | number {
    const machine = newMachine(below.snapshot, this.#limits);
    const absent = new Set<string>();
    let wrote = false;
    const traces = (): boolean => wrote || kernel.changed;
    const kernel = neutralKernel(machine, this.#stdlib, {
      ...options,
      limits: this.#limits,
      mounts: { [STDLIB_PATH]: this.#stdlib, [PACKAGES_PATH]: wheels },
      write: () => (wrote = true),
      compile: (file, path) => this.#compiler.codeOf(file, path),
      seen: () => ({
        readings: kernel.clock.readings + kernel.entropy.readings,
        traces: traces(),
        absent: [...absent],
      }),
    });
    for (const folder of [kernel.tree.work, kernel.tmp]) {
      folder.onLook = (name) => absent.add(`/${folder.name}/${absent.size < MAX_ABSENT ? name : "."}`);
    }
    machine.enter(build, kernel);
    try {
      const answer = machine.send(message(["preload", ...imports]));
      // A library can catch the end of its run. What it then answers says nothing of the imports.
      if (kernel.stopped) throw UNWIND;
      const done = answer === 0 ? 0 : Number(machine.bytesOf(answer)[0]);
      if (done !== imports.length) return done < imports.length ? done : 0;
      const captured = machine.capture(SLACK_BYTES);
      return traces() || captured.size > this.#limits.memoryBytes ? 0 : captured;
    } catch (error) {
      Interrupted.check(kernel);
      if (isGuestsFault(error)) return 0;
      throw error;
    }
  }

  /**
   * A patch can be taken when `build` has the write barrier, which finds the changes. It is worth its memory for a
   * script that loads slowly, or that is `repeated`. `around` may turn the prelude down, for a run that will not stay
   * on this layer. The machine is then not ready.
   */
  load(
    script: Script,
    machine: Machine<Kernel>,
    build: Build,
    repeated: boolean,
    around: () => Surroundings | false,
  ): void {
    if (script.patch) {
      machine.resetTo(script.patch);
      return;
    }
    machine.reset();
    const started = performance.now();
    try {
      for (;;) {
        while (!this.#attempt(script, machine, build)) {
          if (script.attempts.length === 1) throw new Error("the script cannot be loaded");
          script.attempts.shift();
        }
        if (!script.prelude) break;
        const surroundings = around();
        if (!surroundings) return;
        if (script.prelude.run(machine, build, this.#stdlib, surroundings)) break;
      }
      if (build.tracked && (repeated || performance.now() - started >= SLOW_LOAD_MS))
        script.patch = machine.memory.marked();
      if (script.patch) script.attempts.length = 0;
    } finally {
      // To weigh it again. A prelude that was interrupted has read files too.
      script.cache.delete(script.key);
      script.cache.set(script.key, script);
    }
  }

  /** It works only if it leaves no trace outside memory, and takes nothing from a source that differs between runs. */
  #attempt(script: Script, machine: Machine<Kernel>, build: Build): boolean {
    const giveUp = (): never => kernel.stop({ kind: "restart" });
    const kernel = neutralKernel(machine, this.#stdlib, {
      limits: this.#limits,
      write: giveUp,
      beforeGrowth: giveUp,
      compile: (file, path) => this.#compiler.codeOf(file, path),
    });
    machine.reset();
    machine.enter(build, kernel);
    try {
      const answer = machine.send(script.attempts[0] as Uint8Array);
      if (answer === 0 || kernel.clock.readings + kernel.entropy.readings > 0 || kernel.changed) return false;
      script.leading ??= new TextDecoder().decode(machine.bytesOf(answer)).split("\n").filter(Boolean);
      return true;
    } catch (error) {
      if (error === UNWIND || error instanceof RangeError || isOverflow(error)) return false;
      throw error;
    }
  }
}

function weigh({ key, attempts, patch = [], prelude }: Script): number {
  const buffers = [...attempts, ...patch.map(([, bytes]) => bytes)];
  return buffers.reduce((size, bytes) => size + bytes.length + 128, key.length + 256 + (prelude?.reads.bytes ?? 0));
}

/** The unindented imports of a script, each as a module and the names taken from it. A wrong guess only costs time. */
function topImports(source: string): string[] {
  const statements = source.matchAll(/^(?:from +(\w[\w.]*) +)?import +\(?([\w., ]*)/gm);
  return [...statements].slice(0, 100).flatMap(([, from, list = ""]) => {
    const names = list.split(",").flatMap((item) => /\w[\w.]*/.exec(item)?.[0] ?? []);
    return from ? [[from, ...names].join(" ")] : names;
  });
}

import type { Base } from "../../contract/cell.ts";
import { PACKAGES_PATH } from "../../contract/packages.ts";
import { joinPath, type Source } from "../../files/source.ts";
import type { Mounts } from "../kernel/fs/layout.ts";
import { STDLIB_PATH } from "../kernel/fs/stdlib.ts";
import type { Kernel, Run } from "../kernel/kernel.ts";
import { type Checkpoint, ownBytes } from "../machine/checkpoint.ts";
import type { Machine } from "../machine/machine.ts";
import { message } from "../machine/message.ts";
import type { Builds } from "./builds.ts";
import type { Cache } from "./cache.ts";
import type { Compiler } from "./compiler.ts";
import { noDependencies, suit } from "./dependencies.ts";
import { decode, encode } from "./encoding.ts";
import { entryPath, type SandboxJob, wheelsOf } from "./job.ts";
import type { Machines } from "./machines.ts";
import { type Made, type Recipe, runAhead, type Services } from "./maker.ts";
import type { Reads } from "./reads.ts";
import type { Store } from "./store.ts";

const MAX_IMPORTS = 100;
/** Free heap above a package's own. Its machine is slow to replace, so it gets more than the image's. */
const SLACK_BYTES = 16 * 1024 * 1024;
const MODULE_SUFFIXES = ["", ".py", ".cpython-314-wasm32-emscripten.so", ".abi3.so", ".so"];

/** A shared checkpoint in the cache, or the knowledge that there can be none. */
export interface Entry extends Made {
  /** Everything that it was made from. */
  key: string;
  /** The modules that were asked for to make it, and a checksum of the memory that they led to. */
  base?: Base;
  /** A script's is absent until the write barrier makes it quick to capture. Each run loads the script until then. */
  checkpoint?: Checkpoint;
  /** A script's marshalled code. */
  code?: Uint8Array;
  /** A package reads only the stdlib and the wheels, for which its key stands. */
  reads?: Reads;
  /** Whether runs from it are too long to gain from the write barrier. */
  long?: boolean;
  /** How long the last one took. */
  lastMs?: number;
}

/** The parts of the engine that loading uses. */
export interface Engine {
  cache: Cache<unknown, unknown>;
  machines: Machines;
  builds: Builds;
  compiler: Compiler;
  store: Store | undefined;
  /** The image's. */
  fingerprint: string;
}

/** A script's recipe, with its code, and a key for all else that its loading follows from. */
type Script = Recipe & { key: string; code: Uint8Array };

/** There is no machine if the script asks to move. */
type Loaded = { entry: Entry; machine?: Machine<Kernel> };

/**
 * Finds or makes the shared checkpoints that a run starts from: one for each package that its script opens with, each on
 * the last, and on those one for the script with its leading imports. Which they are follows from the job alone, never
 * from what is cached, so cold and warm runs are the same.
 */
export class Loader {
  readonly image: Entry & { checkpoint: Checkpoint; base: Base };
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#engine = engine;
    this.image = {
      key: "",
      base: { modules: [], fingerprint: engine.fingerprint },
      checkpoint: engine.machines.image,
      count: 0,
      dependencies: noDependencies(),
    };
  }

  /** The checkpoint that has `modules`, or as many of the first of them as can be shared and `suit` the run. */
  withModules(
    modules: string[],
    mounts: Mounts,
    services: Services,
    suits: (entry: Entry) => boolean,
  ): Loader["image"] {
    let below = this.image;
    // The cache cannot drop what a job is using, and each package could change all of memory again.
    let room = services.limits.memoryBytes;
    for (const group of groupsOf(modules, mounts)) {
      const entry = this.#withGroup(below, group, mounts, services);
      if (!entry.checkpoint || !suits(entry)) break;
      below = entry as Loader["image"];
      room -= ownBytes(below.checkpoint);
      if (entry.count < group.length || room < 0) break;
    }
    return below;
  }

  #withGroup(below: Loader["image"], group: string[], mounts: Mounts, services: Services): Entry {
    const { cache, machines, builds, store } = this.#engine;
    const wheels = wheelsOf({ mounts });
    const key = `${below.key || `${wheels?.packages.digest} ${services.limits.memoryBytes}`}/${group}`;
    const known = cache.get(key) as Entry | undefined;
    if (known) return known;

    const stored = store?.get(`checkpoint ${key}`);
    if (stored) {
      const { facts, checkpoint } = decode<Made>(stored, below.checkpoint, machines.cards, services.library);
      return this.#keep({ ...facts, key, checkpoint });
    }

    const inWheel = wheels !== undefined && hasModule(wheels, group[0] as string);
    if (inWheel) builds.optimise();
    const recipe: Recipe = {
      parent: below.checkpoint,
      build: inWheel ? builds.plain : builds.quickest(below.checkpoint),
      mounts: { [STDLIB_PATH]: mounts[STDLIB_PATH] as Source, ...(wheels && { [PACKAGES_PATH]: wheels }) },
      forPackages: true,
      message: (limit) => message(["preload", ...group.slice(0, limit)]),
    };
    // A pattern that the import compiles is not to come from the cache of one skill.
    const { machine, count, dependencies } = runAhead(recipe, group.length, machines, { ...services, fragment() {} });
    if (count > 0) machine?.compactHeap(inWheel ? SLACK_BYTES : 0, services.limits.memoryBytes);
    const checkpoint = count > 0 ? machine?.capture() : undefined;
    if (machine) machines.release(machine);
    const fingerprint = `${below.base.fingerprint} ${checkpoint && checksum(checkpoint.bytes)}`;
    const facts = { count, dependencies, base: { modules: [...below.base.modules, ...group], fingerprint } };
    store?.put(`checkpoint ${key}`, encode(checkpoint, facts));
    return this.#keep({ ...facts, key, checkpoint });
  }

  /**
   * Gives a machine on which a job's script is loaded, unless the script asks to move first. It `mayMove` only once.
   * Any other entry, and a script that cannot be loaded ahead, gets nothing, and loads itself as its run starts.
   */
  withScript(
    below: Loader["image"],
    job: SandboxJob,
    run: Run,
    services: Services,
    mayMove: boolean,
  ): Loaded | undefined {
    const script = this.#scriptOf(job, below, run.given.mounts, mayMove);
    if (!script) return undefined;
    const suits = ({ dependencies }: Entry): boolean => suit(dependencies, job, run.volume);
    return this.#load(script, MAX_IMPORTS, services, suits) ?? this.#load(script, 0, services, () => true);
  }

  #scriptOf(job: SandboxJob, below: Loader["image"], mounts: Mounts, mayMove: boolean): Script | undefined {
    // With `PYTHONPATH`, what the script imports depends on the request.
    if (job.entry.kind !== "script" || job.env.PYTHONPATH) return undefined;
    const { root, path } = entryPath(job);
    const name = `${root}/${path}`;
    const code = this.#engine.compiler.compiled({ source: mounts[root] as Source, path }, name)?.code;
    if (!code) return undefined;
    const unbuffered = (job.env.PYTHONUNBUFFERED || "0") !== "0";
    const fields = [name, job.sealed ? "sealed" : "", mayMove ? "may move" : "", unbuffered ? "unbuffered" : ""];
    return {
      key: `${fields.join("\0")}\0${Object.keys(mounts)}\0${wheelsOf(job)?.packages.digest}\0${below.key}`,
      code,
      parent: below.checkpoint,
      build: this.#engine.builds.quickest(below.checkpoint),
      mounts,
      forPackages: false,
      message: (limit) => message(["load", ...fields, `${limit}`], code),
    };
  }

  /** Loads a script with at `most` so many of its imports, if what they depend on `suits` the run. */
  #load(script: Script, most: number, services: Services, suits: (entry: Entry) => boolean): Loaded | undefined {
    const { cache, machines } = this.#engine;
    const [key, code] = [`${most}\0${script.key}`, script.code];
    const cached = cache.get(key) as Entry | undefined;
    const known = cached?.code === code && cached.reads?.hold(script.mounts) ? cached : undefined;
    if (known && !suits(known)) return undefined;
    if (known?.checkpoint) return { entry: known, machine: machines.take(known.checkpoint) };
    if (known?.move) return { entry: known };

    // Every import is tried again only if the skill has changed.
    const { machine, ...made } = runAhead(script, known ? (known.limit ?? -1) : most, machines, services);
    const checkpoint = machine?.knowsChanges ? machine.capture() : undefined;
    const entry = this.#keep({ ...made, key, code, ...known, checkpoint });
    if (suits(entry)) return { entry, machine: entry.move ? undefined : (machine ?? machines.take(script.parent)) };
    if (machine) machines.release(machine);
    return undefined;
  }

  #keep(entry: Entry): Entry {
    const bytes = entry.key.length + 512 + (entry.reads?.bytes ?? 0) + (entry.code?.length ?? 0);
    this.#engine.cache.set(entry.key, entry, bytes + (entry.checkpoint ? ownBytes(entry.checkpoint) : 0));
    return entry;
  }
}

/** It is for accidents alone: whoever could forge it could as well forge the memory. */
function checksum({ buffer }: Uint8Array): number {
  const words = new Int32Array(buffer);
  let sum = 0;
  for (let at = 0; at < words.length; at++) sum = Math.imul(sum ^ (words[at] as number), 0x9e3779b1) + (sum >>> 15);
  return sum;
}

function hasModule(source: Source, module: string): boolean {
  let [folder, isFolder] = ["", true];
  return module.split(".").every((name) => {
    const entries = isFolder && /^\w+$/.test(name) ? source.list(folder) : undefined;
    [folder, isFolder] = [joinPath(folder, name), entries?.get(name)?.kind === "folder"];
    return MODULE_SUFFIXES.some((suffix) => entries?.has(name + suffix));
  });
}

/**
 * Splits a guest's list of modules into one group for each package, and one for the stdlib. The list ends at the first
 * name that is not of a module in the wheels or the stdlib, so nothing else of a run can reach a shared checkpoint.
 */
export function groupsOf(modules: string[], mounts: Mounts): string[][] {
  const groups: string[][] = [];
  let previous: string | undefined;
  for (const module of modules.slice(0, MAX_IMPORTS)) {
    const isIn = (mount: string): boolean => mounts[mount] !== undefined && hasModule(mounts[mount], module);
    const owner = isIn(STDLIB_PATH) ? "" : isIn(PACKAGES_PATH) ? module.split(".")[0] : undefined;
    if (owner === undefined) break;
    if (owner === previous) groups.at(-1)?.push(module);
    else groups.push([module]);
    previous = owner;
  }
  return groups;
}

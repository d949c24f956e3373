import { LRUCache } from "lru-cache";
import { type Job, skillPath } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import type { Source } from "../../files/source.ts";
import type { Stdlib } from "../kernel/fs/stdlib.ts";
import { type Kernel, UNWIND } from "../kernel/kernel.ts";
import type { Build, Machine } from "../machine/machine.ts";
import type { Patch } from "../machine/memory.ts";
import { message } from "../machine/message.ts";
import type { Compiler } from "./compiler.ts";
import { neutralKernel } from "./neutral.ts";

const CACHE_BYTES = 16 * 1024 * 1024;
const SLOW_LOAD_MS = 0.5;

type Cache = LRUCache<string, Script>;

/** A script as it is now. It is replaced when its code changes. */
export interface Script {
  readonly cache: Cache;
  readonly key: string;
  readonly code: Uint8Array | undefined;
  /** `load` messages, from the most thorough. The first that works is used from then on. */
  readonly attempts: Uint8Array[];
  /** What loading does to a fresh interpreter's memory. */
  patch?: Patch;
  /** Whether its last run was too long to gain from the write barrier. */
  long: boolean;
}

/**
 * Brings a fresh interpreter to the point just before a script's first line: its code unmarshalled, and the stdlib
 * modules that it imports at the top already imported.
 *
 * No line of the script runs here, and nothing of a request is in sight. The result therefore depends on the script
 * alone, and is kept as a patch to memory. Applying that is the same as loading again.
 */
export class Loader {
  readonly #compiler: Compiler;
  readonly #stdlib: Stdlib;
  readonly #limits: Limits;
  readonly #scripts = new LRUCache<string, Script>({ maxSize: CACHE_BYTES, sizeCalculation: weigh });
  /** Code is loaded by its imports alone, and kept apart, so that one-off programs push no skill out. */
  readonly #programs = new LRUCache<string, Script>({ maxSize: CACHE_BYTES / 2, sizeCalculation: weigh });

  constructor(compiler: Compiler, stdlib: Stdlib, limits: Limits) {
    this.#compiler = compiler;
    this.#stdlib = stdlib;
    this.#limits = limits;
  }

  find({ entry, skill, files }: Pick<Job, "entry" | "skill" | "files">, mounts: Record<string, Source>): Script {
    const root = skillPath(skill ?? "");
    const source = mounts[root];
    if (entry.kind === "code") {
      const folders = source ? ["", ...(source.list("").get("scripts")?.kind === "folder" ? ["scripts"] : [])] : [];
      const names = [...files.keys(), ...folders.flatMap((folder) => [...(source as Source).list(folder).keys()])];
      const siblings = this.#shadows(names.map((name) => name.split("/", 1)[0] as string));
      const fields = ["load", "", "", source ? root : "", siblings];
      const imports = topImports(entry.source);
      return this.#script(this.#programs, `${fields}\0${imports}`, fields, undefined, () => imports);
    }
    const module = entry.kind === "module" ? entry.name : "";
    const path = `${root}/${entry.path}`;
    const folder = module ? "" : entry.path.slice(0, Math.max(entry.path.lastIndexOf("/"), 0));
    const siblings = this.#shadows([...(source as Source).list(folder).keys()]);
    const file = module ? undefined : this.#compiler.compiled({ source: source as Source, path: entry.path }, path);
    const fields = ["load", path, module, folder ? `${root}/${folder}` : root, siblings];
    const imports = (): string[] => (file?.code ? topImports(new TextDecoder().decode(file.source)) : []);
    return this.#script(this.#scripts, fields.join("\0"), fields, file?.code, imports);
  }

  /** Those of the names beside a script that hide a module of the stdlib. */
  #shadows(names: string[]): string {
    const stdlib = this.#stdlib.list("");
    const hides = (name: string): boolean => [name, `${name}.py`, name.slice(0, -3)].some((one) => stdlib.has(one));
    return [...new Set(names.filter(hides))].sort().join("/");
  }

  #script(cache: Cache, key: string, fields: string[], code: Uint8Array | undefined, imports: () => string[]): Script {
    const known = cache.get(key);
    if (known && known.code === code) return known;
    const attempts = [message([...fields, ...imports()], code), message(fields, code), message(fields)];
    const found = { cache, key, code, attempts, long: false };
    cache.set(key, found);
    return found;
  }

  /**
   * A patch can be taken when `build` has the write barrier, which finds the changes. It is worth its memory for a
   * script that loads slowly, or that is `repeated`.
   */
  load(script: Script, machine: Machine<Kernel>, build: Build, repeated: boolean): void {
    if (script.patch) {
      machine.resetTo(script.patch);
      return;
    }
    machine.reset();
    const started = performance.now();
    while (!this.#attempt(script.attempts[0] as Uint8Array, machine, build)) {
      if (script.attempts.length === 1) throw new Error("the script cannot be loaded");
      script.attempts.shift();
    }
    if (!build.tracked || (!repeated && performance.now() - started < SLOW_LOAD_MS)) return;
    script.patch = machine.memory.marked();
    script.attempts.length = 0;
    script.cache.delete(script.key);
    script.cache.set(script.key, script);
  }

  /** It works only if it leaves no trace outside memory, and takes nothing from a source that differs between runs. */
  #attempt(load: Uint8Array, machine: Machine<Kernel>, build: Build): boolean {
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
      return machine.send(load) !== 0 && !kernel.clock.read && !kernel.entropy.used && kernel.descriptors.free() === 3;
    } catch (error) {
      if (error === UNWIND || error instanceof RangeError) return false;
      throw error;
    }
  }
}

function weigh({ key, attempts, patch = [] }: Script): number {
  const buffers = [...attempts, ...patch.map(([, bytes]) => bytes)];
  return buffers.reduce((size, bytes) => size + bytes.length + 128, key.length + 256);
}

/** The unindented imports of a script, each as a module and the names taken from it. A wrong guess only costs time. */
function topImports(source: string): string[] {
  const statements = source.matchAll(/^(?:from +(\w[\w.]*) +)?import +\(?([\w., ]*)/gm);
  return [...statements].slice(0, 100).flatMap(([, from, list = ""]) => {
    const names = list.split(",").flatMap((item) => /\w[\w.]*/.exec(item)?.[0] ?? []);
    return from ? [[from, ...names].join(" ")] : names;
  });
}

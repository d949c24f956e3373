import { LRUCache } from "lru-cache";
import type { Limits } from "../../contract/limits.ts";
import type { Source } from "../../files/source.ts";
import type { Stdlib } from "../kernel/fs/stdlib.ts";
import { UNWIND } from "../kernel/kernel.ts";
import type { Build, Machine } from "../machine/machine.ts";
import type { Patch } from "../machine/memory.ts";
import { message } from "../machine/message.ts";
import type { Compiler } from "./compiler.ts";
import { neutralKernel } from "./neutral.ts";

const CACHE_BYTES = 16 * 1024 * 1024;
const SLOW_LOAD_MS = 0.5;

export interface ScriptName {
  skill: string;
  script: string;
  module: string | undefined;
}

/** A script as it is now. It is replaced when its code or the names beside it change. */
export interface Script {
  readonly key: string;
  readonly code: Uint8Array | undefined;
  readonly siblings: string;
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

  constructor(compiler: Compiler, stdlib: Stdlib, limits: Limits) {
    this.#compiler = compiler;
    this.#stdlib = stdlib;
    this.#limits = limits;
  }

  find({ skill, script, module }: ScriptName, source: Source): Script {
    const root = `/skills/${skill}`;
    const path = `${root}/${script}`;
    const folder = module ? "" : script.slice(0, Math.max(script.lastIndexOf("/"), 0));
    const siblings = [...source.list(folder).keys()].sort().join("/");
    const compiled = module ? undefined : this.#compiler.compiled({ source, path: script }, path);
    const code = compiled?.code;
    const key = `${path}\0${module}`;
    const known = this.#scripts.get(key);
    if (known && known.code === code && known.siblings === siblings) return known;

    const fields = ["load", path, module ?? "", folder ? `${root}/${folder}` : root, siblings];
    const imports = compiled && code ? topImports(compiled.source) : [];
    const attempts = [message([...fields, ...imports], code), message(fields, code), message(fields)];
    const found = { key, code, siblings, attempts, long: false };
    this.#scripts.set(key, found);
    return found;
  }

  /**
   * A patch can be taken when `build` has the write barrier, which finds the changes. It is worth its memory for a
   * script that loads slowly, or that is `repeated`.
   */
  load(script: Script, machine: Machine, build: Build, repeated: boolean): void {
    if (script.patch) {
      machine.resetTo(script.patch);
      return;
    }
    machine.reset();
    const started = performance.now();
    while (!this.#attempt(script.attempts[0] as Uint8Array, machine, build)) {
      if (script.attempts.length === 1) throw new Error("the script's folder holds too many files");
      script.attempts.shift();
    }
    if (!build.tracked || (!repeated && performance.now() - started < SLOW_LOAD_MS)) return;
    script.patch = machine.memory.marked();
    script.attempts.length = 0;
    this.#scripts.delete(script.key);
    this.#scripts.set(script.key, script);
  }

  /** It works only if it leaves no trace outside memory, and takes nothing from a source that differs between runs. */
  #attempt(load: Uint8Array, machine: Machine, build: Build): boolean {
    const giveUp = (): never => kernel.stop({ kind: "restart" });
    const kernel = neutralKernel(machine, {
      limits: this.#limits,
      stdlib: this.#stdlib,
      recorder: { write: giveUp, deny: giveUp },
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

function weigh({ siblings, attempts, patch = [] }: Script): number {
  const buffers = [...attempts, ...patch.map(([, bytes]) => bytes)];
  return buffers.reduce((size, bytes) => size + bytes.length + 128, siblings.length + 256);
}

/** The unindented imports of a script, each as a module and the names taken from it. A wrong guess only costs time. */
function topImports(source: Uint8Array): string[] {
  const statements = new TextDecoder().decode(source).matchAll(/^(?:from +(\w[\w.]*) +)?import +\(?([\w., ]*)/gm);
  return [...statements].slice(0, 100).flatMap(([, from, list = ""]) => {
    const names = list.split(",").flatMap((item) => /\w[\w.]*/.exec(item)?.[0] ?? []);
    return from ? [[from, ...names].join(" ")] : names;
  });
}

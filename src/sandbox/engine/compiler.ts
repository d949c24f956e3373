import { LRUCache } from "lru-cache";
import type { Limits } from "../../contract/limits.ts";
import { PACKAGES_PATH } from "../../contract/packages.ts";
import { sameBytes } from "../../files/bytes.ts";
import { WheelSource } from "../../files/wheels.ts";
import { EMPTY, type SourceFile } from "../kernel/fs/nodes.ts";
import { STDLIB_PATH, type Stdlib } from "../kernel/fs/stdlib.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { Machine } from "../machine/machine.ts";
import { message } from "../machine/message.ts";
import { neutralKernel } from "./neutral.ts";
import { remember, type Store } from "./store.ts";

const CACHE_BYTES = 16 * 1024 * 1024;
const MAX_SOURCE_BYTES = 4 * 1024 * 1024;

type File = Pick<SourceFile, "source" | "path">;

export interface Compiled {
  source: Uint8Array;
  /** `undefined` leaves the file to the script's own interpreter, which then shows the error or the warning. */
  code: Uint8Array | undefined;
}

/**
 * Turns Python source into marshalled code, and remembers it.
 *
 * Each file is compiled by a fresh interpreter that runs no script. So the code depends only on the file's bytes and
 * name: no run can influence what another executes, and a run is the same whether or not the cache had its code.
 */
export class Compiler {
  /** `plain.wasm`. */
  module: WebAssembly.Module;
  /** For the code of wheels. */
  store: Store | undefined;
  readonly #stdlib: Stdlib;
  readonly #limits: Limits;
  readonly #idleMachine: () => Machine<Kernel>;
  readonly #cache = new LRUCache<string, Compiled>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ source, code }, path) => 256 + path.length + source.length + (code?.length ?? 0),
  });

  constructor(module: WebAssembly.Module, stdlib: Stdlib, limits: Limits, idleMachine: () => Machine<Kernel>) {
    this.module = module;
    this.#stdlib = stdlib;
    this.#limits = limits;
    this.#idleMachine = idleMachine;
  }

  /** `path` is the file's name in tracebacks. */
  codeOf(file: File, path: string): Uint8Array | undefined {
    if (file.source instanceof WheelSource && path === `${PACKAGES_PATH}/${file.path}`) {
      return this.#codeInWheel(file.source, file.path, path);
    }
    const inStdlib = file.source === this.#stdlib && path === `${STDLIB_PATH}/${file.path}`;
    return (inStdlib && this.#stdlib.precompiled(file.path)) || this.compiled(file, path)?.code;
  }

  /** A wheel's digest stands for its files, which then need not be unpacked. */
  #codeInWheel(wheels: WheelSource, file: string, path: string): Uint8Array | undefined {
    if (wheels.size(file) > MAX_SOURCE_BYTES) return undefined;
    const key = `code ${wheels.locate(file).wheel.digest} ${path}`;
    const compile = (): Uint8Array => this.compile(wheels.read(file), path) ?? EMPTY;
    const known = this.#cache.get(key) ?? { source: EMPTY, code: remember(this.store, key, compile) };
    this.#cache.set(key, known);
    return known.code?.length ? known.code : undefined;
  }

  compiled(file: File, path: string): Compiled | undefined {
    if (file.source.size(file.path) > MAX_SOURCE_BYTES) return undefined;
    const source = file.source.read(file.path);
    const known = this.#cache.get(path);
    if (known && sameBytes(source, known.source)) return known;
    const compiled = { source: new Uint8Array(source), code: this.compile(source, path) };
    this.#cache.set(path, compiled);
    return compiled;
  }

  compile(source: Uint8Array, path: string): Uint8Array | undefined {
    const machine = this.#idleMachine();
    machine.reset();
    machine.enter(
      { module: this.module, tracked: false },
      neutralKernel(machine, this.#stdlib, { limits: this.#limits }),
    );
    try {
      const answer = machine.send(message(["compile", path], source));
      const code = answer === 0 ? undefined : machine.bytesOf(answer);
      return code?.length ? code.slice() : undefined;
    } catch (error) {
      // How much of the host's stack is left depends on the run that asked, so that must not be remembered.
      if (error instanceof RangeError) throw error;
      // The source made the compiler trap. It will do the same in its own run, which reports that.
      return undefined;
    }
  }
}

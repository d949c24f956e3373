import { LRUCache } from "lru-cache";
import type { Limits } from "../../contract/limits.ts";
import { sameBytes } from "../../files/bytes.ts";
import type { SourceFile } from "../kernel/fs/nodes.ts";
import { STDLIB_PATH, type Stdlib } from "../kernel/fs/stdlib.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { Build, Machine } from "../machine/machine.ts";
import { message } from "../machine/message.ts";
import { neutralKernel } from "./neutral.ts";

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
  readonly #build: Build;
  readonly #stdlib: Stdlib;
  readonly #limits: Limits;
  readonly #idleMachine: () => Machine<Kernel>;
  readonly #cache = new LRUCache<string, Compiled>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ source, code }, path) => 256 + path.length + source.length + (code?.length ?? 0),
  });

  constructor(module: WebAssembly.Module, stdlib: Stdlib, limits: Limits, idleMachine: () => Machine<Kernel>) {
    this.#build = { module, tracked: false };
    this.#stdlib = stdlib;
    this.#limits = limits;
    this.#idleMachine = idleMachine;
  }

  /** `path` is the file's name in tracebacks. */
  codeOf(file: File, path: string): Uint8Array | undefined {
    const inStdlib = file.source === this.#stdlib && path === `${STDLIB_PATH}/${file.path}`;
    return (inStdlib && this.#stdlib.precompiled(file.path)) || this.compiled(file, path)?.code;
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
    machine.enter(this.#build, neutralKernel(machine, this.#stdlib, { limits: this.#limits }));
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

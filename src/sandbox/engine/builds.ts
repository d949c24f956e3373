import { concat } from "../../files/bytes.ts";
import type { Checkpoint } from "../machine/checkpoint.ts";
import type { Build, Library } from "../machine/image.ts";

const PREPARING_MS = 20;

/** V8 would answer the same bytes with the code that it already has, so this adds an empty custom section. */
export const compileAnew = (wasm: Uint8Array): WebAssembly.Module => new WebAssembly.Module(concat([wasm, [0, 1, 0]]));

/**
 * The interpreter's two builds, which behave alike and share one memory. `tracked` has the write barrier, so a machine
 * knows what it must restore, and that is all that makes a small run quick. `plain` computes faster.
 */
export class Builds {
  plain: Build;
  /** `tracked.wasm`. Without it, every run is followed by a full restore. */
  tracked: WebAssembly.Module | undefined;
  /** Set while V8 may not optimise the interpreter. It gives a copy that V8 may, for a run that proves long. */
  optimisable: (() => WebAssembly.Module) | undefined;
  /** Libraries in which the barrier would take a function past a limit of the engine's. */
  readonly #unfit = new WeakSet<Library>();

  constructor(plain: WebAssembly.Module) {
    this.plain = { module: plain, tracked: false };
  }

  /** The build for short work on a checkpoint. */
  quickest({ libraries }: Checkpoint): Build {
    const isReady = this.tracked && libraries.every(({ library }) => library.hasBarrier);
    return isReady ? { module: this.tracked as WebAssembly.Module, tracked: true } : this.plain;
  }

  /**
   * Gives some of a checkpoint's libraries the barrier, and returns whether more are left. All at once would hold up the
   * next run for seconds.
   */
  prepare({ libraries }: Checkpoint): boolean {
    const until = performance.now() + PREPARING_MS;
    for (const { library } of libraries) {
      if (library.hasBarrier) continue;
      if (!this.tracked || this.#unfit.has(library)) return false;
      if (performance.now() > until) return true;
      try {
        library.moduleFor({ module: this.tracked, tracked: true });
      } catch {
        this.#unfit.add(library);
      }
    }
    return false;
  }

  /** Returns whether V8 was held back until now. */
  optimise(): boolean {
    if (!this.optimisable) return false;
    this.plain = { module: this.optimisable(), tracked: false };
    this.optimisable = undefined;
    return true;
  }
}

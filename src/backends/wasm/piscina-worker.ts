import { Piscina } from "piscina";
import { packagePath } from "../../paths.ts";
import type { Start } from "./worker.ts";

/** One whose threads cannot be stopped, and which a runner therefore refuses. */
export const otherRuntime = (): string | undefined => ["Deno", "Bun"].find((name) => name in globalThis);

let early: PiscinaWorker | undefined;

/**
 * The life of one worker thread. Each has a piscina instance to itself, because `Pool` must know which thread has a job,
 * to read its output and to kill it, and piscina does not tell.
 */
export class PiscinaWorker {
  dead = false;
  readonly death: Promise<never>;
  readonly #piscina: Piscina<Start, void>;
  #killed: Promise<void> | undefined;

  /** For a process that is about to need one. The thread boots while the rest of the program loads. */
  static startEarly(): void {
    if (!otherRuntime()) early = new PiscinaWorker();
  }

  static take(filename?: string): PiscinaWorker {
    const worker = (!filename && early) || new PiscinaWorker(filename);
    early = undefined;
    return worker;
  }

  private constructor(filename = packagePath("dist/worker.cjs")) {
    this.#piscina = new Piscina({
      filename,
      minThreads: 1,
      maxThreads: 1,
      idleTimeout: Number.POSITIVE_INFINITY,
      // An idle worker needs its event loop, to hear of jobs.
      atomics: "disabled",
      recordTiming: false,
      env: {},
      execArgv: [],
      // With less, deep recursion overflows the host's stack before Python raises RecursionError.
      resourceLimits: { stackSizeMb: 64 },
    });
    // piscina would start another worker in place of one that dies, with no sandbox in it.
    this.death = new Promise((_, reject) => {
      this.#piscina.on("error", reject).on("workerDestroy", () => {
        this.dead = true;
        setImmediate(() => this.kill().then(() => reject(new Error("it exited"))));
      });
    });
    this.death.catch(() => {});
  }

  start(task: Start): Promise<void> {
    return this.#piscina.run(task, { transferList: [task.port] as never }).catch(explainStart);
  }

  kill(): Promise<void> {
    this.dead = true;
    // A second `destroy` would end piscina's destroying state early, and it would then start another worker.
    this.#killed ??= this.#piscina.destroy().catch(() => {});
    return this.#killed;
  }
}

/** V8 sets aside 10 GB of addresses for each WebAssembly memory, in place of checking each access. */
function explainStart(error: Error): never {
  if (error.name !== "RangeError") throw error;
  const remedy = "If ulimit -v is set, remove it, or set NODE_OPTIONS=--disable-wasm-trap-handler";
  throw new Error(`The interpreter cannot reserve its 10 GB of address space (${error.message}). ${remedy}.`);
}

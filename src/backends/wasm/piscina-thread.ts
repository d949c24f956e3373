import { Piscina } from "piscina";
import type { Limits } from "../../contract/limits.ts";
import { compileTracked, openImage } from "../../image/store.ts";
import { packagePath } from "../../paths.ts";
import type { Report, SandboxJob } from "../../sandbox/engine/sandbox.ts";
import { COLD_MS } from "../../sandbox/engine/warmth.ts";
import type { Recorded, Thread } from "./pool.ts";
import { SharedMonitor } from "./shared-monitor.ts";
import type { Reply, Task } from "./worker.ts";

/** A process that has run this many jobs is likely to run more, and gains from compiling the tracked interpreter. */
const RUNS_BEFORE_TRACKING = 8;
/** Output past this size leaves that much of the shared buffer resident. */
const LARGE_OUTPUT_BYTES = 4 * 1024 * 1024;

let runs = 0;
let warmAt: number | undefined;
let tracked: WebAssembly.Module | undefined;

export interface ThreadOptions {
  /** The process exists for one run, so V8's flags may be set to suit that. */
  oneRun?: boolean;
  /** The worker's entry point. */
  filename?: string;
}

/**
 * One worker thread. Each has a piscina instance to itself, because `Pool` must know which thread has a job, to read
 * its output and to kill it, and piscina does not tell.
 */
export class PiscinaThread implements Thread {
  readonly ready: Promise<void>;
  dead = false;
  bloated = false;
  readonly #piscina: Piscina<Task, Reply>;
  readonly #monitor: SharedMonitor;
  #hasTracked = false;
  #killed: Promise<void> | undefined;

  constructor(limits: Limits, { oneRun = false, filename = packagePath("dist/worker.cjs") }: ThreadOptions) {
    this.#monitor = SharedMonitor.allocate(limits.outputBytes);
    this.#piscina = new Piscina({
      filename,
      minThreads: 1,
      maxThreads: 1,
      idleTimeout: Number.POSITIVE_INFINITY,
      // An idle worker needs its event loop, to restore memory after it has answered.
      atomics: "disabled",
      recordTiming: false,
      env: {},
      execArgv: [],
      // With less, deep recursion overflows the host's stack before Python raises RecursionError.
      resourceLimits: { stackSizeMb: 64 },
    });
    // piscina would start another worker in place of one that dies, with no sandbox in it.
    const death = new Promise<never>((_, reject) => {
      this.#piscina.on("error", reject).on("workerDestroy", () => {
        this.dead = true;
        setImmediate(() => this.kill().then(() => reject(new Error("it exited"))));
      });
    });
    const start = async (): Promise<void> => {
      const image = await openImage();
      // All threads share the compiled code, so only the first find it cold.
      warmAt ??= performance.now() + COLD_MS;
      const coldMs = warmAt - performance.now();
      await this.#piscina.run({ kind: "start", image, limits, monitor: this.#monitor.buffer, coldMs, oneRun });
    };
    this.ready = Promise.race([start(), death]);
    this.ready.catch(() => {});
  }

  async run(job: SandboxJob): Promise<Report> {
    if (++runs === RUNS_BEFORE_TRACKING) void startTracking();
    const task: Task = { kind: "run", job, tracked: this.#hasTracked ? undefined : tracked };
    this.#hasTracked = tracked !== undefined;
    this.#monitor.setAborted(false);
    this.#monitor.clear();
    const reply = await this.#piscina.run(task);
    this.bloated ||= reply.littered;
    return reply;
  }

  abort(): void {
    this.#monitor.setAborted(true);
  }

  recorded(): Recorded {
    const recorded = this.#monitor.recorded();
    this.bloated ||= recorded.stdout.length + recorded.stderr.length > LARGE_OUTPUT_BYTES;
    return recorded;
  }

  kill(): Promise<void> {
    this.dead = true;
    // A second `destroy` would end piscina's destroying state early, and it would then start another worker.
    this.#killed ??= this.#piscina.destroy().catch(() => {});
    return this.#killed;
  }
}

async function startTracking(): Promise<void> {
  // Without it, runs are the same, and restores are slower.
  tracked = await compileTracked(await openImage()).catch(() => undefined);
}

import { availableParallelism } from "node:os";
import { MessageChannel } from "node:worker_threads";
import type { Fetch, Job, Question } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import { compileTracked, openImage } from "../../image/store.ts";
import type { Report } from "../../sandbox/engine/report.ts";
import { COLD_MS } from "../../sandbox/engine/warmth.ts";
import type { Track } from "../../sandbox/kernel/kernel.ts";
import { Awake } from "./awake.ts";
import { storeFolder } from "./cache-folder.ts";
import { compileLazily } from "./optimiser.ts";
import { Packer } from "./packer.ts";
import { PiscinaWorker } from "./piscina-worker.ts";
import { SharedMonitor } from "./shared-monitor.ts";
import type { Listener, Thread } from "./thread.ts";
import type { Reply, Task } from "./worker.ts";

/** A process that has run this many jobs is likely to run more, and gains from compiling the tracked interpreter. */
const RUNS_BEFORE_TRACKING = 8;
/** Output past this size leaves that much of the shared buffer resident. */
const LARGE_OUTPUT_BYTES = 4 * 1024 * 1024;
/** A thread stays awake this long for a message, if the last one came as soon. */
const AWAKE_MS = 0.3;

let runs = 0;
/** The threads of the whole process that have a job. */
const busy = new Set<Thread>();
const cores = availableParallelism();
let warmAt: number | undefined;
let isTracking = false;
let tracked: WebAssembly.Module | undefined;

export interface ThreadOptions {
  /** The process exists for one run, so V8's flags may be set to suit that. */
  oneRun?: boolean;
  /** The worker's entry point. */
  filename?: string;
}

/** The main thread's end of one worker. */
export class PiscinaThread implements Thread {
  readonly ready: Promise<void>;
  bloated = false;
  readonly #worker: PiscinaWorker;
  readonly #monitor: SharedMonitor;
  readonly #packer = new Packer(true);
  readonly #channel = new MessageChannel();
  #listener: Listener | undefined;
  /** The job that is under way. */
  #pending: { resolve(report: Report): void; reject(error: Error): void } | undefined;
  #hasTracked = false;
  readonly #awake = new Awake();
  /** Of the last job, by `performance.now()`. */
  #sentAt = 0;
  #repliedAt = 0;

  constructor(limits: Limits, { oneRun = false, filename }: ThreadOptions) {
    const { port1, port2: port } = this.#channel;
    this.#monitor = SharedMonitor.allocate(limits.outputBytes, port1);
    port1.on("message", (news: Question | Fetch | Reply | undefined) => this.#hear(news)).unref();
    this.#worker = PiscinaWorker.take(filename);
    const { death } = this.#worker;
    const start = async (): Promise<void> => {
      const image = await openImage(oneRun ? compileLazily : undefined);
      // All threads share the compiled code, so only the first find it cold.
      warmAt ??= performance.now() + COLD_MS;
      const coldMs = warmAt - performance.now();
      const store = storeFolder();
      await this.#worker.start({ image, limits, store, monitor: this.#monitor.buffer, port, coldMs, oneRun });
    };
    death.catch((error: Error) => this.#pending?.reject(error));
    this.ready = Promise.race([start(), death]);
    this.ready.catch(() => {});
  }

  get dead(): boolean {
    return this.#worker.dead;
  }

  run(job: Job, listener: Listener): Promise<Report> {
    // Without the barrier, each cell would be followed by a comparison of all its memory.
    if (++runs >= RUNS_BEFORE_TRACKING || job.cell) void startTracking();
    const [parcel, now] = [this.#packer.pack(job), performance.now()];
    const patience = (lastMs: number): number => (busy.size === 0 && cores > 1 && lastMs < AWAKE_MS ? AWAKE_MS : 0);
    const task: Task = {
      parcel,
      tracked: this.#hasTracked ? undefined : tracked,
      awakeMs: patience(now - this.#repliedAt),
    };
    this.#awake.for(patience(this.#repliedAt - this.#sentAt));
    this.#sentAt = now;
    busy.add(this);
    this.#hasTracked = tracked !== undefined;
    this.#listener = listener;
    this.#monitor.clear(listener.output !== undefined);
    const { port1 } = this.#channel;
    return new Promise((resolve, reject) => {
      this.#pending = { resolve, reject };
      if (this.dead) throw new Error("it had stopped");
      port1.postMessage(task);
      port1.ref();
    });
  }

  abort(): void {
    this.#monitor.abort();
  }

  recorded(track: Track): Uint8Array {
    this.#hear(undefined);
    this.#listener = undefined;
    const recorded = this.#monitor.recorded(track);
    this.bloated ||= recorded.length > LARGE_OUTPUT_BYTES;
    return recorded;
  }

  /** The worker has written something, asks something, or has finished. */
  #hear(news: Question | Fetch | Reply | undefined): void {
    if (this.#listener?.output) this.#monitor.deliver(this.#listener.output);
    if (news && "report" in news) {
      this.#channel.port1.unref();
      this.#repliedAt = performance.now();
      this.#awake.end();
      busy.delete(this);
      this.bloated ||= news.bloated;
      this.#pending?.resolve(news.report);
    } else if (news && "offset" in news) {
      const fetched = this.#listener?.fetch(news) ?? { kind: "aborted" };
      if (fetched instanceof Promise) void fetched.then((answer) => this.#monitor.answer(answer));
      else this.#monitor.answer(fetched);
    } else if (news) void this.#listener?.ask(news).then((answer) => this.#monitor.answer(answer));
  }

  kill(): Promise<void> {
    busy.delete(this);
    this.#channel.port1.close();
    return this.#worker.kill();
  }
}

async function startTracking(): Promise<void> {
  if (isTracking) return;
  isTracking = true;
  // Without it, runs are the same, and restores are slower.
  tracked = await compileTracked(await openImage()).catch(() => undefined);
}

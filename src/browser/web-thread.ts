import { Packer } from "../backends/wasm/packer.ts";
import type { Listener, Thread } from "../backends/wasm/thread.ts";
import type { Job } from "../contract/job.ts";
import type { Limits } from "../contract/limits.ts";
import { concat } from "../files/bytes.ts";
import type { Report } from "../sandbox/engine/report.ts";
import type { Track } from "../sandbox/kernel/kernel.ts";
import { createWorker } from "./assets.js";
import { loadImage } from "./download.ts";
import type { FromWorker, ToWorker } from "./protocol.ts";
import { shelf } from "./shelf.ts";
import { makeTracked } from "./tracking.ts";

/** A page that has run this many jobs runs them in bulk, and gains from making the tracked interpreter. */
const RUNS_BEFORE_TRACKING = 50;

let runs = 0;
let shelved = 0;
let isTracking = false;
let tracked: WebAssembly.Module | undefined;

/** One Web Worker. */
export class WebThread implements Thread {
  readonly ready: Promise<void>;
  dead = false;
  bloated = false;
  readonly #worker = createWorker();
  readonly #packer = new Packer(false);
  #written: Record<Track, Uint8Array[]> = { 1: [], 2: [], 3: [], 4: [] };
  #listener: Listener | undefined;
  #hasTracked = false;
  /** What `shelved` was when the worker was last told of the shelf. */
  #stocked: number | undefined;
  /** The start or the job that is under way. */
  #pending!: { resolve(report: Report | undefined): void; reject(error: Error): void };

  constructor(limits: Limits) {
    this.ready = new Promise((resolve, reject) => {
      this.#pending = { resolve: () => resolve(), reject };
    });
    this.ready.catch(() => {});
    this.#worker.onmessage = ({ data }: MessageEvent<FromWorker>) => this.#receive(data);
    this.#worker.onmessageerror = () => this.#die("a message from the worker could not be read");
    this.#worker.onerror = (event) => {
      event.preventDefault();
      this.#die(event.message ?? "skillcell's worker script could not be loaded from this origin. Reload the page.");
    };
    this.#start(limits).catch((error: Error) => this.#die(error.message));
  }

  run(job: Job, listener: Listener): Promise<Report> {
    return new Promise((resolve, reject) => {
      this.#pending = { resolve: (report) => resolve(report as Report), reject };
      this.#written = { 1: [], 2: [], 3: [], 4: [] };
      this.#listener = listener;
      if (this.dead) throw new Error("it had stopped");
      if (job.packages && this.#stocked !== shelved) {
        this.#send({ kind: "stock", shelf: new Map(shelf.entries()) });
        this.#stocked = shelved;
      }
      this.#send({ kind: "run", parcel: this.#packer.pack(job) });
      this.#offerTracked(job);
    });
  }

  /** A busy worker reads no messages. The pool kills it, unless it ends within the grace. */
  abort(): void {}

  recorded(track: Track): Uint8Array {
    this.#listener = undefined;
    return concat(this.#written[track]);
  }

  async kill(): Promise<void> {
    this.#die("it was stopped");
  }

  async #start(limits: Limits): Promise<void> {
    const image = loadImage();
    const unpacking = Promise.all([image.manifest, image.memory]).then(([manifest, memory]) =>
      this.#send({ kind: "unpack", manifest, memory }),
    );
    const [{ module }, sources] = await Promise.all([image.interpreter, image.sources, unpacking]);
    this.#send({ kind: "start", module, sources, limits });
  }

  #offerTracked({ cell }: Job): void {
    // Without the barrier, each cell would be followed by a comparison of all its memory.
    if (++runs >= RUNS_BEFORE_TRACKING || cell?.from) void startTracking();
    if (this.#hasTracked || !tracked) return;
    this.#hasTracked = true;
    this.#send({ kind: "track", module: tracked });
  }

  #receive(message: FromWorker): void {
    if (message.kind === "done") {
      this.bloated ||= message.bloated;
      this.#pending.resolve(message.report);
    } else if (message.kind === "ready") this.#pending.resolve(undefined);
    else if (message.kind === "failed") this.#die(message.message);
    else if (message.kind === "shelve") {
      shelf.set(message.key, message.blob);
      shelved++;
    } else if (message.kind === "ask") {
      void this.#listener?.ask(message.question).then((answer) => this.#send({ kind: "answer", answer }));
    } else if (message.kind === "write") {
      for (const [track, bytes] of message.writes) {
        this.#written[track].push(bytes);
        this.#listener?.output?.(track, bytes.slice());
      }
    }
  }

  #send(task: ToWorker): void {
    this.#worker.postMessage(task);
  }

  #die(reason: string): void {
    this.dead = true;
    this.#worker.terminate();
    this.#pending.reject(new Error(reason));
  }
}

async function startTracking(): Promise<void> {
  if (isTracking) return;
  isTracking = true;
  tracked = await makeTracked().catch(() => undefined);
}

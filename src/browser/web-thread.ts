import type { Recorded, Thread } from "../backends/wasm/pool.ts";
import type { Limits } from "../contract/limits.ts";
import type { Report, SandboxJob } from "../sandbox/engine/sandbox.ts";
import { createWorker } from "./assets.js";
import { loadImage } from "./download.ts";
import { Transcript } from "./monitor.ts";
import type { FileMap, FromWorker, ToWorker } from "./protocol.ts";
import { makeTracked } from "./tracking.ts";

/** A page that has run this many jobs runs them in bulk, and gains from making the tracked interpreter. */
const RUNS_BEFORE_TRACKING = 50;
/** How many skills a worker keeps the files of. */
const KEPT_SKILLS = 64;

/** A job carries its skill's files, so it runs on those it was made with, though the skill changes while it waits. */
export type WebJob = SandboxJob & { skillFiles: FileMap };

let runs = 0;
let tracked: WebAssembly.Module | undefined;

/** One Web Worker. */
export class WebThread implements Thread {
  readonly ready: Promise<void>;
  dead = false;
  bloated = false;
  readonly #worker = createWorker();
  /** What the worker holds, by root, least recently used first. */
  readonly #skills = new Map<string, FileMap>();
  #transcript = new Transcript();
  #hasTracked = false;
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

  run(webJob: SandboxJob): Promise<Report> {
    const { skillFiles, ...job } = webJob as WebJob;
    return new Promise((resolve, reject) => {
      this.#pending = { resolve: (report) => resolve(report as Report), reject };
      this.#transcript = new Transcript();
      if (this.dead) throw new Error("it had stopped");
      this.#send({ kind: "run", job, files: this.#remember(job.root, skillFiles) ? undefined : skillFiles });
      this.#offerTracked();
    });
  }

  /** A busy worker reads no messages. The pool kills it, unless it ends within the grace. */
  abort(): void {}

  recorded(): Recorded {
    return this.#transcript.recorded();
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

  /** Notes that the worker is about to hold these files, and says whether it does already. */
  #remember(root: string, files: FileMap): boolean {
    const known = this.#skills.get(root) === files;
    this.#skills.delete(root);
    this.#skills.set(root, files);
    for (const oldest of this.#skills.keys()) {
      if (this.#skills.size <= KEPT_SKILLS) break;
      this.#skills.delete(oldest);
      this.#send({ kind: "forget", root: oldest });
    }
    return known;
  }

  #offerTracked(): void {
    if (++runs === RUNS_BEFORE_TRACKING) void startTracking();
    if (this.#hasTracked || !tracked) return;
    this.#hasTracked = true;
    this.#send({ kind: "track", module: tracked });
  }

  #receive(message: FromWorker): void {
    if (message.kind === "done") {
      this.bloated ||= message.littered;
      this.#pending.resolve(message.report);
    } else if (message.kind === "ready") this.#pending.resolve(undefined);
    else if (message.kind === "failed") this.#die(message.message);
    else if (message.kind !== "barrier") this.#transcript.add(message);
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
  tracked = await makeTracked().catch(() => undefined);
}

/** The entry point of a piscina worker. */

import type { MessagePort } from "node:worker_threads";
import type { Limits } from "../../contract/limits.ts";
import { DiskSource } from "../../files/disk.ts";
import { diskArchive } from "../../files/disk-archive.ts";
import { loadImage, type StoredImage } from "../../image/stored.ts";
import { Journal } from "../../sandbox/engine/journal.ts";
import { type Report, Sandbox } from "../../sandbox/engine/sandbox.ts";
import { DiskStore } from "./disk-store.ts";
import { holdOptimiser } from "./optimiser.ts";
import { type Parcel, Unpacker } from "./parcel.ts";
import { SharedMonitor } from "./shared-monitor.ts";

export type Task =
  | {
      kind: "start";
      image: StoredImage;
      limits: Limits;
      /** The folder of the worker's `DiskStore`. */
      store: string;
      monitor: SharedArrayBuffer;
      port: MessagePort;
      coldMs: number;
      oneRun: boolean;
    }
  | { kind: "run"; parcel: Parcel; tracked: WebAssembly.Module | undefined };

export type Reply = { report: Report; littered: boolean };

/** A caller that has a job at once should not wait for a warm-up. */
const IDLE_BEFORE_WARMING_MS = 30;

const unpacker = new Unpacker((root) => new DiskSource(root), diskArchive);
let warming: NodeJS.Timeout | undefined;
let sandbox: Sandbox;
let monitor: SharedMonitor;

const tidy = (): void => sandbox.tidy();

export default function handle(task: Task): Reply | undefined {
  if (task.kind === "start") {
    sandbox = new Sandbox(loadImage(task.image), task.limits, new DiskStore(task.store, task.image.folder.slice(-16)));
    monitor = new SharedMonitor(task.monitor, task.port);
    sandbox.coldUntil = performance.now() + task.coldMs;
    if (task.oneRun) sandbox.optimisable = holdOptimiser(task.image);
    tidy();
    if (task.coldMs > 0 && !task.oneRun) warming = setTimeout(() => sandbox.warmUp(), IDLE_BEFORE_WARMING_MS);
    return undefined;
  }
  clearTimeout(warming);
  sandbox.tracked ??= task.tracked;
  const report = sandbox.run(unpacker.unpack(task.parcel), new Journal(monitor, task.parcel.remainingMs)) as Report;
  setImmediate(tidy);
  return { report, littered: sandbox.littered };
}

/** The entry point of a piscina worker. */

import type { MessagePort } from "node:worker_threads";
import type { Limits } from "../../contract/limits.ts";
import { DiskSource } from "../../files/disk.ts";
import { diskArchive } from "../../files/disk-archive.ts";
import { loadImage, type StoredImage } from "../../image/stored.ts";
import { Journal } from "../../sandbox/engine/journal.ts";
import type { Report } from "../../sandbox/engine/report.ts";
import { Sandbox } from "../../sandbox/engine/sandbox.ts";
import { Awake } from "./awake.ts";
import { DiskStore } from "./disk-store.ts";
import { holdOptimiser } from "./optimiser.ts";
import { type Parcel, Unpacker } from "./parcel.ts";
import { SharedMonitor } from "./shared-monitor.ts";

/** The one task that comes through piscina. Jobs then come on `port`, without the bookkeeping of a task each. */
export interface Start {
  image: StoredImage;
  limits: Limits;
  /** The folder of the worker's `DiskStore`. */
  store: string;
  monitor: SharedArrayBuffer;
  port: MessagePort;
  coldMs: number;
  oneRun: boolean;
}

export interface Task {
  parcel: Parcel;
  tracked: WebAssembly.Module | undefined;
  /** How long to stay `Awake` for the next. */
  awakeMs: number;
}

export type Reply = { report: Report; bloated: boolean };

export default function start({ image, limits, store, port, coldMs, oneRun, ...shared }: Start): void {
  const sandbox = new Sandbox(loadImage(image), limits, new DiskStore(store, image.folder.slice(-16)));
  const monitor = new SharedMonitor(shared.monitor, port);
  const unpacker = new Unpacker((root) => new DiskSource(root), diskArchive);
  sandbox.coldUntil = performance.now() + coldMs;
  if (oneRun) sandbox.builds.optimisable = holdOptimiser(image);
  sandbox.tidy();

  // A job that comes in between waits only for one step.
  let tidying: NodeJS.Immediate | undefined;
  const tidy = (): void => {
    clearImmediate(tidying);
    if (sandbox.tidy()) tidying = setImmediate(tidy);
  };

  const awake = new Awake();
  port.on("message", ({ parcel, tracked, awakeMs }: Task) => {
    sandbox.builds.tracked ??= tracked;
    const report = sandbox.run(unpacker.unpack(parcel), new Journal(monitor, parcel.remainingMs)) as Report;
    // A copy of the written files would hold up the main thread.
    const transfer = [...(report.files ?? []), ...(report.tmpFiles ?? [])].flatMap(([, { buffer }]) =>
      buffer.byteLength > 65_536 ? (buffer as ArrayBuffer) : [],
    );
    if (report.captured) transfer.push(report.captured.part.buffer as ArrayBuffer);
    port.postMessage({ report, bloated: sandbox.bloated } satisfies Reply, transfer);
    if (!oneRun) tidy();
    awake.for(awakeMs);
  });
}

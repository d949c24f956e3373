/** The entry point of a piscina worker. */

import type { Limits } from "../../contract/limits.ts";
import { DiskSource } from "../../files/disk.ts";
import { loadImage, type StoredImage } from "../../image/stored.ts";
import { type Report, Sandbox, type SandboxJob } from "../../sandbox/engine/sandbox.ts";
import { holdOptimiser } from "./optimiser.ts";
import { SharedMonitor } from "./shared-monitor.ts";

export type Task =
  | { kind: "start"; image: StoredImage; limits: Limits; monitor: SharedArrayBuffer; coldMs: number; oneRun: boolean }
  | { kind: "run"; job: SandboxJob; tracked: WebAssembly.Module | undefined };

export type Reply = Report & { littered: boolean };

/** A caller that has a job at once should not wait for a warm-up. */
const IDLE_BEFORE_WARMING_MS = 30;

let warming: NodeJS.Timeout | undefined;
let sandbox: Sandbox;
let monitor: SharedMonitor;

const tidy = (): void => sandbox.tidy();

export default function handle(task: Task): Reply | undefined {
  if (task.kind === "start") {
    sandbox = new Sandbox(loadImage(task.image), task.limits);
    monitor = new SharedMonitor(task.monitor);
    sandbox.coldUntil = performance.now() + task.coldMs;
    if (task.oneRun) sandbox.optimisable = holdOptimiser(task.image);
    tidy();
    if (task.coldMs > 0 && !task.oneRun) warming = setTimeout(() => sandbox.warmUp(), IDLE_BEFORE_WARMING_MS);
    return undefined;
  }
  clearTimeout(warming);
  sandbox.tracked ??= task.tracked;
  const report = sandbox.run(task.job, new DiskSource(task.job.root), monitor);
  setImmediate(tidy);
  return { ...report, littered: sandbox.littered };
}

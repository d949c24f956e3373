import { setImmediate as nextTurn } from "node:timers/promises";

const sliceMs = 5;

/**
 * Calls `work` on each item, and lets the event loop run every few milliseconds. A synchronous file call is several
 * times cheaper than a trip to the thread pool, but thousands in a row would stall the host.
 */
export async function eachInSlices<T>(items: Iterable<T>, work: (item: T) => unknown): Promise<void> {
  let sliceEnd = performance.now() + sliceMs;
  for (const item of items) {
    const pending = work(item);
    if (pending instanceof Promise) await pending;
    if (performance.now() < sliceEnd) continue;
    await nextTurn();
    sliceEnd = performance.now() + sliceMs;
  }
}

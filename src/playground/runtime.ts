import { type BrowserRunner, createRunner, type Progress } from "skillcell/browser";
import { sizeOf } from "./content.ts";
import { byId } from "./dom.ts";

const progress = byId<HTMLProgressElement>("progress");
const status = byId("runtime");

function say(text: string): void {
  // A screen reader speaks each change.
  if (status.textContent !== text) status.textContent = text;
}

function onProgress({ loadedBytes, totalBytes }: Progress): void {
  Object.assign(progress, { hidden: false, max: totalBytes, value: loadedBytes });
  say(loadedBytes < totalBytes ? `Loading Python (${sizeOf(totalBytes)})` : "Starting Python");
}

/** Starts a runner, and shows how that goes. */
export async function startRunner(): Promise<BrowserRunner> {
  try {
    const runner = await createRunner({ workers: 1, onProgress });
    say("Ready");
    void keepOffline();
    return runner;
  } catch (error) {
    say("Python did not load");
    throw error;
  } finally {
    progress.hidden = true;
  }
}

/** Comes after the download, so that the service worker finds the files in the browser's cache. */
async function keepOffline(): Promise<void> {
  try {
    const registration = await navigator.serviceWorker.register("service-worker.js");
    // The worker in charge may be of an older build. Without a network it has served this one, and there is no update.
    if (!registration.installing) await registration.update().catch(() => {});
    const worker = registration.installing;
    while (worker?.state === "installing")
      await new Promise((changed) => worker.addEventListener("statechange", changed, { once: true }));
    if (worker?.state === "redundant") return;
    await navigator.serviceWorker.ready;
    say("Ready, and works offline");
  } catch {
    // Plain HTTP, and some private windows, have no service workers.
  }
}

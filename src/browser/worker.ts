/** The entry point of a Web Worker. */

import { Unpacker } from "../backends/wasm/parcel.ts";
import { E, fail } from "../contract/errno.ts";
import type { Answer } from "../contract/job.ts";
import { memoryArchive } from "../files/memory-archive.ts";
import { addBarrier } from "../image/wasm/barrier.ts";
import { relinkLibrary } from "../image/wasm/library.ts";
import { Journal } from "../sandbox/engine/journal.ts";
import { Sandbox } from "../sandbox/engine/sandbox.ts";
import type { Store } from "../sandbox/engine/store.ts";
import { readFrom } from "../sandbox/machine/image.ts";
import { MessageMonitor } from "./monitor.ts";
import type { FromWorker, ToWorker } from "./protocol.ts";
import { sourceReader, unpack } from "./unpack.ts";

/** Only workers have it. */
declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

const send = (message: FromWorker): void => postMessage(message);
const bytesOf = (blob: Blob): Uint8Array => new Uint8Array(new FileReaderSync().readAsArrayBuffer(blob));
const unpacker = new Unpacker(
  () => fail(E.NOENT),
  ({ content }) => memoryArchive(bytesOf(content as Blob)),
);
let shelf = new Map<string, Blob>();
const linker = { relink: relinkLibrary, addBarrier };
const store: Store = {
  get(key) {
    try {
      return shelf.has(key) ? bytesOf(shelf.get(key) as Blob) : undefined;
    } catch {
      // The browser had no room for it.
      return undefined;
    }
  },
  put: (key, bytes) => send({ kind: "shelve", key, blob: new Blob([bytes as BlobPart]) }),
};
/** Gives the job in hand the answer that it waits for. */
let resume: (answer: Answer) => void;
let unpacking: ReturnType<typeof unpack>;
let sandbox: Sandbox;
let tidying: ReturnType<typeof setTimeout> | undefined;

async function handle(task: ToWorker): Promise<void> {
  switch (task.kind) {
    case "unpack":
      unpacking = unpack(task.manifest, task.memory);
      await unpacking;
      return;
    case "start": {
      const { manifest, memory } = await unpacking;
      const packs = { readMemory: readFrom(memory), readSource: sourceReader(task.sources) };
      sandbox = new Sandbox({ manifest, module: task.module, linker, ...packs }, task.limits, store);
      send({ kind: "ready" });
      break;
    }
    case "add barrier": {
      const plain = new Response(task.interpreter.stream().pipeThrough(new DecompressionStream("gzip")));
      send({ kind: "barrier", wasm: addBarrier(new Uint8Array(await plain.arrayBuffer()), task.cardTable) });
      return;
    }
    case "track":
      sandbox.builds.tracked = task.module;
      break;
    case "stock":
      shelf = task.shelf;
      return;
    case "answer":
      return resume(task.answer);
    case "run": {
      clearTimeout(tidying);
      const monitor = new MessageMonitor(send);
      const [job, journal] = [unpacker.unpack(task.parcel), new Journal(monitor, task.parcel.remainingMs)];
      let report = sandbox.run(job, journal);
      while (!report) {
        monitor.answer = await new Promise((resolve) => {
          resume = resolve;
        });
        report = sandbox.run(job, journal);
      }
      monitor.flush();
      send({ kind: "done", report, bloated: sandbox.bloated });
    }
  }
  tidy();
}

/** A job that comes in between waits only for one step. */
function tidy(): void {
  clearTimeout(tidying);
  if (sandbox.tidy()) tidying = setTimeout(tidy);
}

self.onmessage = ({ data }: MessageEvent<ToWorker>) =>
  handle(data).catch((error: Error) => send({ kind: "failed", message: error.message }));

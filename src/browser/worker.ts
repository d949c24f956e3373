/** The entry point of a Web Worker. */

import { memorySource, type Source } from "../files/source.ts";
import { addBarrier } from "../image/wasm/barrier.ts";
import { Sandbox } from "../sandbox/engine/sandbox.ts";
import { readFrom } from "../sandbox/machine/image.ts";
import { MessageMonitor } from "./monitor.ts";
import type { FromWorker, ToWorker } from "./protocol.ts";
import { sourceReader, unpack } from "./unpack.ts";

const send = (message: FromWorker): void => postMessage(message);
const monitor = new MessageMonitor(send);
const skills = new Map<string, Source>();
let unpacking: ReturnType<typeof unpack>;
let sandbox: Sandbox;

async function handle(task: ToWorker): Promise<void> {
  switch (task.kind) {
    case "unpack":
      unpacking = unpack(task.manifest, task.memory);
      await unpacking;
      return;
    case "start": {
      const { manifest, memory } = await unpacking;
      const packs = { readMemory: readFrom(memory), readSource: sourceReader(task.sources) };
      sandbox = new Sandbox({ manifest, module: task.module, ...packs }, task.limits);
      send({ kind: "ready" });
      break;
    }
    case "add barrier": {
      const plain = new Response(task.interpreter.stream().pipeThrough(new DecompressionStream("gzip")));
      send({ kind: "barrier", wasm: addBarrier(new Uint8Array(await plain.arrayBuffer()), task.cardTable) });
      return;
    }
    case "track":
      sandbox.tracked = task.module;
      break;
    case "forget":
      skills.delete(task.root);
      return;
    case "run": {
      if (task.files) skills.set(task.job.root, memorySource(task.files));
      const report = sandbox.run(task.job, skills.get(task.job.root) as Source, monitor);
      monitor.flush();
      send({ kind: "done", report, littered: sandbox.littered });
    }
  }
  sandbox.tidy();
}

self.onmessage = ({ data }: MessageEvent<ToWorker>) =>
  handle(data).catch((error: Error) => send({ kind: "failed", message: error.message }));

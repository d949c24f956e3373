import { interpreter, parts } from "./assets.js";
import type { Asset, Part } from "./protocol.ts";

/** The image, while it is on its way. A worker unpacks the memory while the rest arrives and compiles. */
export type Download = Record<Part, Promise<Uint8Array>> & { interpreter: Promise<Interpreter> };

interface Interpreter {
  module: WebAssembly.Module;
  /** The file that it came from. */
  gzip: Blob;
}

const totalBytes = [interpreter, ...Object.values(parts)].reduce((sum, { bytes }) => sum + bytes, 0);
const watchers = new Set<() => void>();
let progress = { bytes: 0 };
let current: Download | undefined;

async function load<T>(
  { url, bytes }: Asset,
  read: (body: ReadableStream<Uint8Array<ArrayBuffer>>) => Promise<T>,
  onChunk: (length: number) => void,
): Promise<T> {
  try {
    const response = await fetch(url);
    if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
    if (response.headers.get("content-type")?.startsWith("text/html")) throw new Error("the server sent a web page");
    let length = 0;
    const counter = new TransformStream({
      transform(chunk, controller) {
        length += chunk.length;
        onChunk(chunk.length);
        controller.enqueue(chunk);
      },
    });
    const content = await read(response.body.pipeThrough(counter));
    if (length !== bytes) throw new Error(`it has ${length} bytes, and should have ${bytes}`);
    return content;
  } catch (cause) {
    const remedy = "Check the connection, and that the files of skillcell/dist/browser are served";
    throw new Error(`${url} could not be loaded: ${(cause as Error).message}. ${remedy}.`, { cause });
  }
}

const readBytes = async (body: ReadableStream): Promise<Uint8Array> =>
  new Uint8Array(await new Response(body).arrayBuffer());

async function compile(body: ReadableStream): Promise<Interpreter> {
  const [compiled, kept] = body.tee();
  const headers = { "content-type": "application/wasm" };
  const wasm = new Response(compiled.pipeThrough(new DecompressionStream("gzip")), { headers });
  const [module, gzip] = await Promise.all([WebAssembly.compileStreaming(wasm), new Response(kept).blob()]);
  return { module, gzip };
}

/** Downloads the image once for the whole page. It is kept, so that a new worker needs no download of it. */
export function loadImage(): Download {
  if (current) return current;
  const own = { bytes: 0 };
  progress = own;
  const onChunk = (length: number): void => {
    own.bytes += length;
    for (const watcher of watchers) watcher();
  };
  // The memory comes first, since it takes the longest to unpack.
  const memory = load(parts.memory, readBytes, onChunk);
  current = {
    memory,
    manifest: load(parts.manifest, readBytes, onChunk),
    interpreter: memory.then(() => load(interpreter, compile, onChunk)),
    sources: memory.then(() => load(parts.sources, readBytes, onChunk)),
  };
  Promise.all(Object.values(current)).catch(() => {
    current = undefined;
  });
  return current;
}

/** Reports the download now and as it goes on, until the function that it returns is called. */
export function watchDownload(report: (loadedBytes: number, totalBytes: number) => void): () => void {
  const watcher = (): void => {
    try {
      report(Math.min(progress.bytes, totalBytes), totalBytes);
    } catch (error) {
      console.error("skillcell: onProgress threw:", error);
    }
  };
  watchers.add(watcher);
  watcher();
  return () => watchers.delete(watcher);
}

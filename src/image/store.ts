import { closeSync, existsSync, openSync, readFileSync, readSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { crc32 } from "node:zlib";
import { cacheDir, packagePath } from "../paths.ts";
import type { StoredImage } from "./stored.ts";

export const imageFiles = [
  "plain.wasm",
  "tracked.wasm",
  "memory.bin",
  "sources.bin",
  "bytecode.bin",
  "manifest.json",
] as const;
export type ImageFile = (typeof imageFiles)[number];

/** Where this build's image may be: in the package, or, if that cannot be written, in the user's cache. */
function imageFolders(): string[] {
  const key = readFileSync(packagePath("dist/image.key"), "utf8");
  return [packagePath(`pyodide-cache/${key}`), join(cacheDir(), key)];
}

function checksumOf(path: string, buffer: Uint8Array): number {
  const fd = openSync(path, "r");
  try {
    let sum = 0;
    for (let size = readSync(fd, buffer); size > 0; size = readSync(fd, buffer))
      sum = crc32(buffer.subarray(0, size), sum);
    return sum;
  } finally {
    closeSync(fd);
  }
}

/** The manifest of the image in `folder`, if all of the image is there and undamaged. */
export function readManifest(folder: string): string | undefined {
  try {
    const sums = JSON.parse(readFileSync(join(folder, "checksums.json"), "utf8"));
    const buffer = new Uint8Array(256 * 1024);
    const whole = imageFiles.every((name) => checksumOf(join(folder, name), buffer) === sums[name]);
    return whole ? readFileSync(join(folder, "manifest.json"), "utf8") : undefined;
  } catch {
    return undefined;
  }
}

/** Finds this build's image, and builds it if there is none. `folders` are tried in order. */
export async function ensureImage(folders = imageFolders()): Promise<{ folder: string; manifest: string }> {
  for (let built = false; ; built = true) {
    for (const folder of folders) {
      const manifest = readManifest(folder);
      if (manifest) return { folder, manifest };
    }
    if (built) throw new Error(`The runtime image was built, but is not in ${folders.join(" or ")}.`);
    await buildInWorker(folders);
  }
}

function buildInWorker(folders: string[]): Promise<void> {
  const builder = packagePath("dist/image-builder.js");
  if (!existsSync(builder)) throw new Error(`${builder} is missing. Run: npm run build`);
  const line = "skillcell: building the runtime image, once";
  const { isTTY } = process.stderr;
  if (!isTTY) process.stderr.write(`${line}\n`);
  return new Promise<void>((resolve, reject) => {
    new Worker(builder, { workerData: folders, execArgv: [], resourceLimits: { stackSizeMb: 64 } })
      .on("message", (percent: number) => isTTY && process.stderr.write(`\r${line}: ${percent}%`))
      .on("error", reject)
      .on("exit", () => resolve());
  }).finally(() => isTTY && process.stderr.write("\r\x1b[K"));
}

type Compile = (wasm: Uint8Array<ArrayBuffer>) => Promise<WebAssembly.Module>;

let opened: Promise<StoredImage> | undefined;
let tracked: Promise<WebAssembly.Module> | undefined;

/** Opens the image once for the whole process, so that all runners share its compiled code. */
export function openImage(compile: Compile = WebAssembly.compile): Promise<StoredImage> {
  opened ??= open(compile).catch((error: unknown) => {
    opened = undefined;
    throw error;
  });
  return opened;
}

async function open(compile: Compile): Promise<StoredImage> {
  const { folder, manifest } = await ensureImage();
  const path = (name: ImageFile): string => join(folder, name);
  const module = compile(readFileSync(path("plain.wasm")));
  const fd = (name: ImageFile): number => openSync(path(name), "r");
  const packs = { memory: fd("memory.bin"), sources: fd("sources.bin"), bytecode: fd("bytecode.bin") };
  return { folder, manifest, ...packs, module: await module };
}

export function compileTracked({ folder }: StoredImage): Promise<WebAssembly.Module> {
  tracked ??= readFile(join(folder, "tracked.wasm")).then((bytes) => WebAssembly.compile(bytes));
  return tracked;
}

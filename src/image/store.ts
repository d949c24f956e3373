import { existsSync, openSync, readFileSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { packagePath } from "../paths.ts";
import type { ImageFile, Manifest } from "../sandbox/machine/image.ts";
import type { StoredImage } from "./stored.ts";

/** Where this build's image may be: in the package, or, if that cannot be written, in the user's cache. */
function imageFolders(): string[] {
  const key = readFileSync(packagePath("dist/image.key"), "utf8");
  const userCache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
  return [packagePath(`pyodide-cache/${key}`), join(userCache, "skillcell", key)];
}

/** The manifest of the image in `folder`, if all of the image is there. */
export function readManifest(folder: string): string | undefined {
  try {
    const text = readFileSync(join(folder, "manifest.json"), "utf8");
    const { sizes } = JSON.parse(text) as Manifest;
    return Object.entries(sizes).every(([name, size]) => statSync(join(folder, name)).size === size) ? text : undefined;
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

let opened: Promise<StoredImage> | undefined;
let tracked: Promise<WebAssembly.Module> | undefined;

/** Opens the image once for the whole process, so that all runners share its compiled code. */
export function openImage(): Promise<StoredImage> {
  opened ??= open().catch((error: unknown) => {
    opened = undefined;
    throw error;
  });
  return opened;
}

async function open(): Promise<StoredImage> {
  const { folder, manifest } = await ensureImage();
  const path = (name: ImageFile): string => join(folder, name);
  const module = WebAssembly.compile(readFileSync(path("plain.wasm")));
  const fd = (name: ImageFile): number => openSync(path(name), "r");
  const packs = { memory: fd("memory.bin"), sources: fd("sources.bin"), bytecode: fd("bytecode.bin") };
  return { folder, manifest, ...packs, module: await module };
}

export function compileTracked({ folder }: StoredImage): Promise<WebAssembly.Module> {
  tracked ??= readFile(join(folder, "tracked.wasm")).then((bytes) => WebAssembly.compile(bytes));
  return tracked;
}

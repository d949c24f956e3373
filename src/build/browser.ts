/** Builds `dist/browser/`: a bundle with no imports, its worker, and the image in the form that is downloaded. */

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync, inflateRawSync } from "node:zlib";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { deflateSync } from "fflate";
import type { Part } from "../browser/protocol.ts";
import { Pack } from "../image/stdlib.ts";
import { packagePath } from "../paths.ts";
import type { Manifest } from "../sandbox/machine/image.ts";

/** Higher levels take several times as long, for a twentieth less. */
const ZSTD_LEVEL = 12;

const common: BuildOptions = {
  absWorkingDir: packagePath(""),
  bundle: true,
  format: "esm",
  target: "es2023",
  minify: true,
  // js-yaml would use it for a schema that is never loaded.
  external: ["esprima"],
  logLevel: "warning",
};

const hashOf = (content: Uint8Array): string => createHash("sha256").update(content).digest("hex").slice(0, 12);

/** Names a file by its content, so that no cache can mix two versions. Returns the expression for its URL. */
function emit(name: string, extension: string, content: Uint8Array): string {
  const file = `${name}-${hashOf(content)}.${extension}`;
  writeFileSync(packagePath(`dist/browser/${file}`), content);
  return `new URL("./${file}", import.meta.url)`;
}

const codecs = {
  gzip: async (content: Uint8Array) => gzipSync(content, { level: 9 }),
  zstd: async (content: Uint8Array) =>
    (await (await import("@hpcc-js/wasm-zstd")).Zstd.load()).compress(content, ZSTD_LEVEL),
};

/** Compressing takes seconds, so the last result for each name is kept between builds. Returns an `Asset`'s source. */
async function asset(name: string, content: Uint8Array, codec: keyof typeof codecs): Promise<string> {
  const folder = packagePath(`node_modules/.cache/skillcell/${name}`);
  const cached = join(folder, `${hashOf(content)}.${codec}`);
  if (!existsSync(cached)) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    writeFileSync(`${cached}.tmp`, await codecs[codec](content));
    renameSync(`${cached}.tmp`, cached);
  }
  const packed = readFileSync(cached);
  // Not .gz or .zst, for which some servers set a Content-Encoding, and which others refuse to serve.
  return `{ url: ${emit(name, "bin", packed)}, bytes: ${packed.length} }`;
}

/** The library's files are deflated one by one. Stored plain, they compress together to a third less. */
function storeSources(manifest: Manifest, sources: Uint8Array): Uint8Array {
  const pack = new Pack();
  for (const file of Object.values(manifest.stdlib)) {
    const [offset, length] = file.source;
    file.source = pack.add(deflateSync(inflateRawSync(sources.subarray(offset, offset + length)), { level: 0 }));
    delete file.code;
  }
  return pack.finish();
}

async function assetsModule(imageFolder: string): Promise<string> {
  const read = (name: string): Buffer => readFileSync(join(imageFolder, name));
  const manifest: Manifest = JSON.parse(read("manifest.json").toString());
  const sources = storeSources(manifest, read("sources.bin"));
  const parts: Record<Part, Uint8Array> = {
    memory: read("memory.bin"),
    sources,
    manifest: Buffer.from(JSON.stringify(manifest)),
  };
  const fields: string[] = [];
  for (const [name, content] of Object.entries(parts)) fields.push(`${name}: ${await asset(name, content, "zstd")}`);
  const { outputFiles } = await build({ ...common, entryPoints: ["src/browser/worker.ts"], write: false });
  const worker = emit("worker", "js", outputFiles[0]?.contents as Uint8Array);
  return `
    export const parts = { ${fields.join(", ")} };
    export const interpreter = ${await asset("interpreter", read("plain.wasm"), "gzip")};
    export const cardTable = ${manifest.snapshot.layout.cards};
    export const createWorker = () => new Worker(${worker}, { type: "module" });`;
}

export async function buildBrowser(imageFolder: string): Promise<void> {
  mkdirSync(packagePath("dist/browser"), { recursive: true });
  const contents = await assetsModule(imageFolder);
  const assets: Plugin = {
    name: "assets",
    setup(plugin) {
      plugin.onResolve({ filter: /^\.\/assets\.js$/ }, ({ path }) => ({ path, namespace: "assets" }));
      plugin.onLoad({ filter: /./, namespace: "assets" }, () => ({ contents }));
    },
  };
  await build({ ...common, entryPoints: ["src/browser/index.ts"], outdir: "dist/browser", plugins: [assets] });
}

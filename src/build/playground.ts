/** `npm run playground:build [-- folder]` writes the playground as static files. `npm run playground` serves them too. */

import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { build as bundle } from "esbuild";
import { build, type InlineConfig, type Plugin, preview } from "vite";
import { TOOLING_FOLDERS } from "../files/skill-layout.ts";
import { packagePath } from "../paths.ts";
import { type Content, encodeContent } from "../run/serialize.ts";
import { walkSkills } from "../skills/walk.ts";

/** The page opens on this one. */
const FIRST_SKILL = "lead-scoring-engine";

function filesIn(dir: string, prefix = ""): [string, Content][] {
  return readdirSync(join(dir, prefix), { withFileTypes: true }).flatMap((entry): [string, Content][] => {
    const path = prefix + entry.name;
    if (TOOLING_FOLDERS.has(entry.name) || entry.name.startsWith(".")) return [];
    return entry.isDirectory() ? filesIn(dir, `${path}/`) : [[path, encodeContent(readFileSync(join(dir, path)))]];
  });
}

const skillsUnder = (root: string): Record<string, object> =>
  Object.fromEntries(
    Array.from(walkSkills(packagePath(root)), ({ folder, dir }) => [folder, Object.fromEntries(filesIn(dir))]),
  );

const bundledSkills: Plugin = {
  name: "bundled-skills",
  resolveId: (id) => (id === "./bundled.js" ? "\0skills" : undefined),
  load(id) {
    if (id !== "\0skills") return undefined;
    const { [FIRST_SKILL]: first, ...bundled } = skillsUnder("skills");
    const own = { ...skillsUnder("src/playground/scratch-pad"), ...skillsUnder("src/playground/sandbox-tour") };
    const groups = { "Start here": { [FIRST_SKILL]: first, ...own }, "Bundled skills": bundled };
    return `export default JSON.parse(${JSON.stringify(JSON.stringify(groups))});`;
  },
};

async function buildServiceWorker(outDir: string): Promise<void> {
  const assets = readdirSync(join(outDir, "assets"));
  const version = createHash("sha256")
    .update(readFileSync(join(outDir, "index.html")))
    .update(assets.join())
    .digest("hex");
  await bundle({
    entryPoints: [packagePath("src/playground/service-worker.ts")],
    outdir: outDir,
    format: "iife",
    define: { FILES: JSON.stringify(assets.map((name) => `assets/${name}`)), VERSION: `"${version.slice(0, 12)}"` },
  });
}

const options = { serve: { type: "boolean" }, host: { type: "string" } } as const;
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const outDir = resolve(positionals[0] ?? packagePath("playground-dist"));
const config: InlineConfig = {
  configFile: false,
  root: packagePath("src/playground"),
  base: "./",
  plugins: [bundledSkills],
  resolve: { alias: { "skillcell/browser": packagePath("dist/browser/index.js") } },
  // A folder that the user names is never emptied.
  build: {
    outDir,
    emptyOutDir: positionals.length === 0,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1000,
    license: { fileName: "LICENSES.md" },
  },
  preview: { host: values.host },
};

await build({ ...config, logLevel: "warn" });
await buildServiceWorker(outDir);
if (values.serve) (await preview(config)).printUrls();
else console.log(`The playground is in ${outDir}. Any static host can serve it, under any path.`);

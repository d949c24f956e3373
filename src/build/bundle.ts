import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { packagePath } from "../paths.ts";

/** Each is bundled to `dist/<name>.js`. They share chunks, all in `dist/` itself, which `packagePath` relies on. */
const entries = {
  index: "src/index.ts",
  queue: "src/queue/index.ts",
  mcp: "src/mcp/index.ts",
  tools: "src/tools/index.ts",
  authoring: "src/authoring/index.ts",
};

/** It starts a worker before it loads anything else. */
const CLI = "src/cli/main.ts";

/** Libraries on the path to a first result. Loading them file by file would take longer than the run. */
const inlined = [
  "zod/mini",
  "commander",
  "fflate",
  "@noble/hashes",
  "@noble/ciphers",
  "fastest-levenshtein",
  "lru-cache",
  "piscina",
];
/** `browser.ts` inlines these as well. */
const inlinedForBrowsers = ["js-yaml", "zstddec"];

const leaveOthersOut: Plugin = {
  name: "leave-others-out",
  setup(plugin) {
    plugin.onResolve({ filter: /^[^./]/ }, ({ path, kind }) =>
      kind === "entry-point" || inlined.some((name) => path.startsWith(name)) ? undefined : { path, external: true },
    );
  },
};

/**
 * esbuild makes a chunk for each set of entries that share a module, and Node takes longer to load many small files
 * than one large one. If all that is loaded on demand also imports `core`, the modules under that stay together.
 */
const keepTogether = (core: string): Plugin => ({
  name: "keep-together",
  setup(plugin) {
    plugin.onResolve({ filter: /^\./ }, ({ path, kind, importer, resolveDir }) =>
      kind === "dynamic-import" && importer !== packagePath(CLI)
        ? { path: relative(packagePath(""), join(resolveDir, path)), namespace: "on-demand" }
        : undefined,
    );
    plugin.onLoad({ filter: /./, namespace: "on-demand" }, ({ path }) => ({
      contents: `import ${JSON.stringify(core)}; export * from ${JSON.stringify(`./${path}`)};`,
      resolveDir: packagePath(""),
    }));
  },
});

const common: BuildOptions = {
  absWorkingDir: packagePath(""),
  bundle: true,
  minifyWhitespace: true,
  minifySyntax: true,
  // Node quotes the line that threw, so lines are short. The maps point into `src/`, which the package ships.
  lineLimit: 160,
  sourcemap: true,
  sourcesContent: false,
  platform: "node",
  target: "node20",
  format: "esm",
  outdir: "dist",
  plugins: [leaveOthersOut],
  logLevel: "warning",
};

export async function bundle(): Promise<void> {
  // commander and piscina are CommonJS: they require Node's own modules, and piscina starts the `worker.js` beside it.
  const js = "const require = (name) => process.getBuiltinModule(name), piscinaDir = import.meta.dirname + '/piscina';";
  // webpack writes `import.meta.dirname` as `__dirname`, so that name must stay free for `packagePath` to have its say.
  const define = { __dirname: "piscinaDir" };
  const split = (entryPoints: Record<string, string>, core: string) =>
    build({
      ...common,
      entryPoints,
      splitting: true,
      banner: { js },
      define,
      plugins: [leaveOthersOut, keepTogether(core)],
    });
  await Promise.all([
    split(entries, "./src/index.ts"),
    split({ cli: CLI }, "./src/cli/one-run.ts"),
    build({ ...common, entryPoints: { "image-builder": "src/image/builder.ts" }, alias: { fflate: "fflate/browser" } }),
    build({ ...common, entryPoints: { "piscina/worker": "node_modules/piscina/dist/worker.js" }, format: "cjs" }),
    build({
      ...common,
      entryPoints: { worker: "src/backends/wasm/worker.ts" },
      alias: { fflate: "fflate/browser" },
      format: "cjs",
      outExtension: { ".js": ".cjs" },
      // piscina takes a CommonJS module's own value as the handler.
      footer: { js: "module.exports = module.exports.default;" },
    }),
  ]);
  writeFileSync(packagePath("dist/piscina/package.json"), '{ "type": "commonjs" }');
  writeFileSync(
    packagePath("dist/THIRD-PARTY-LICENSES.txt"),
    [...inlined, ...inlinedForBrowsers].map(licenseOf).join("\n\n"),
  );
}

function licenseOf(library: string): string {
  const folder = packagePath(`node_modules/${library.replace("/mini", "")}`);
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${library}\n\n${readFileSync(`${folder}/${file}`, "utf8")}`;
}

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build, createServer } from "vite";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { scratchFolder, writeTree } from "../support.ts";
import { serve } from "./site.ts";
import { useChromium } from "./support.ts";

const scratch = scratchFolder();
const root = join(scratch, "app");
const config = { root, configFile: false, logLevel: "error", base: "/some/sub-path/" } as const;

/** The docs' example as an app, with the packed package and none of its dependencies. */
const newPage = useChromium(async () => {
  // Packing in place would run the build, under the feet of the other tests.
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  const copy = writeTree(join(scratch, "package"), { "package.json": JSON.stringify(manifest) });
  cpSync(packagePath("dist"), join(copy, "dist"), { recursive: true });
  execFileSync("npm", ["pack", "--silent"], { cwd: copy });
  const installed = join(root, "node_modules/skillcell");
  mkdirSync(installed, { recursive: true });
  execFileSync("tar", [
    "-xzf",
    join(copy, `skillcell-${manifest.version}.tgz`),
    "-C",
    installed,
    "--strip-components=1",
  ]);

  cpSync(packagePath("skills/lead-scoring-engine"), join(root, "skills/lead-scoring-engine"), { recursive: true });
  writeTree(root, {
    "package.json": '{ "type": "module", "dependencies": { "skillcell": "*" } }',
    "index.html": '<!doctype html><body><script type="module" src="/main.js"></script>',
    "main.js": /```js\n(.*?)```/s.exec(readFileSync(packagePath("docs/guides/browser.md"), "utf8"))[1],
  });
});

async function expectScore(url: string) {
  const page = await newPage();
  const elsewhere = [];
  page.on("request", (request) => request.url().startsWith(url) || elsewhere.push(request.url()));
  const failed = new Promise((_, reject) => page.on("pageerror", reject));
  await page.goto(url);
  expect(await Promise.race([page.getByText(/\S/).textContent(), failed])).toMatch(/^Score: \d+$/);
  expect(elsewhere).toEqual([]);
}

test("the docs' example works after vite build, under a sub-path", async () => {
  await build(config);
  const site = await serve(join(root, "dist"));
  onTestFinished(site.close);
  await expectScore(site.url);
});

test("the docs' example works on Vite's development server, under a sub-path", async () => {
  const server = await (await createServer({ ...config, server: { port: 0, host: "127.0.0.1" } })).listen();
  onTestFinished(() => server.close());
  await expectScore(server.resolvedUrls.local[0]);
});

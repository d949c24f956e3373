/** `npm run build`: the bundles, their types, and the runtime image. */

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { readInputs } from "../image/inputs.ts";
import { ensureImage } from "../image/store.ts";
import { packagePath } from "../paths.ts";
import { policyJsonSchema } from "../policy/json-schema.ts";
import { buildBrowser } from "./browser.ts";
import { bundle } from "./bundle.ts";
import { sourceKey } from "./source-key.ts";

/** The image's name is the hash of all that it is made from, so a stale one is never found. */
function imageKey(): string {
  const { guest, ...archives } = readInputs();
  const hash = createHash("sha256").update(readFileSync(packagePath("dist/image-builder.js")));
  // What a worker stores for packages is kept under this name too.
  hash.update(readFileSync(packagePath("dist/worker.cjs")));
  for (const [name, content] of Object.entries({ ...archives, ...guest })) hash.update(`${name}\0`).update(content);
  return hash.digest("hex").slice(0, 16);
}

const source = sourceKey();
rmSync(packagePath("dist"), { recursive: true, force: true });
await bundle();
chmodSync(packagePath("dist/cli.js"), 0o755);
writeFileSync(packagePath("dist/policy.schema.json"), `${JSON.stringify(policyJsonSchema(), null, 2)}\n`);
const tsc = [packagePath("node_modules/typescript/bin/tsc"), "-p", packagePath("src/build/tsconfig.types.json")];
execFileSync(process.execPath, tsc, { stdio: "inherit" });

const key = imageKey();
writeFileSync(packagePath("dist/image.key"), key);
await ensureImage([packagePath(`pyodide-cache/${key}`)]);
for (const name of readdirSync(packagePath("pyodide-cache"))) {
  if (name !== key && name !== "README.md") rmSync(packagePath(`pyodide-cache/${name}`), { recursive: true });
}
await buildBrowser(packagePath(`pyodide-cache/${key}`));
writeFileSync(packagePath("dist/source.key"), source);

import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../src/paths.ts";

/** Static, dynamic and bare imports, and exports from another file, with or without `type`. */
const IMPORT = /(?:\bfrom |\bimport\s*\(?\s*)"([^"\n]+)"\s*[;)]/g;

const root = packagePath("src");
const files = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));
const imports = new Map(
  files.map((file) => {
    const named = [...readFileSync(join(root, file), "utf8").matchAll(IMPORT)].map(([, path]) => path);
    return [file, named.map((path) => (path.startsWith(".") ? join(dirname(file), path) : path))];
  }),
);

/** Everything that a file imports, types included, directly or not. */
function reach(file: string) {
  const found = new Set(imports.get(file));
  for (const other of found) for (const next of imports.get(other) ?? []) found.add(next);
  return [...found];
}
const inside = (folder: string) => files.filter((file) => file.startsWith(folder));

test("the sandbox has no cycle of imports, and needs nothing of Node", () => {
  expect(inside("sandbox/").length).toBeGreaterThan(20);
  expect(inside("sandbox/").filter((file) => reach(file).includes(file))).toEqual([]);
  expect(inside("sandbox/").filter((file) => reach(file).some((name) => name.startsWith("node:")))).toEqual([]);
});

test.each([
  ["sandbox/machine/", /^sandbox\/(kernel|engine)\//],
  ["sandbox/kernel/", /^sandbox\/engine\//],
])("%s knows nothing of what is above it", (folder, above) => {
  expect(inside(folder).filter((file) => reach(file).some((name) => above.test(name)))).toEqual([]);
});

/** The first column of the table in CONTRIBUTING.md, from the top. */
const order = [...readFileSync(packagePath("CONTRIBUTING.md"), "utf8").matchAll(/^\| (`[^|]+) \|/gm)]
  .flatMap(([, cell]) => cell.replaceAll("`", "").split(", "))
  .filter((name) => name !== "src/");
const layerOf = (file: string) => file.replace(/\/.*/, "/");
/** The entry of the library, and what bundles it, stand above all of them. */
const layers = ["build/", "index.ts", ...order];

test("CONTRIBUTING.md gives each folder of src/ one place", () => {
  expect([...new Set(files.map(layerOf))].sort()).toEqual(layers.toSorted());
});

test("imports point down", () => {
  const edges = files.flatMap((file) =>
    imports.get(file).flatMap((other) => (imports.has(other) ? [[file, other]] : [])),
  );
  expect(edges).toContainEqual(["run/create.ts", "backends/process/backend.ts"]);
  const upward = edges.filter(([file, other]) => layers.indexOf(layerOf(file)) > layers.indexOf(layerOf(other)));
  expect(upward).toEqual([]);
});

test("docs/security.md lists all that a worker runs on the host's side of the boundary", () => {
  const section = /^## What is trusted$(.*?)^## /ms.exec(readFileSync(packagePath("docs/security.md"), "utf8"))[1];
  const listed = [...section.matchAll(/^\| `src\/((?:\w+\/)*)` \| ([^|]*) \|/gm)].flatMap(([, folder, names]) =>
    names.trim() === "All" ? inside(folder) : names.split(", ").map((name) => folder + name.replaceAll("`", "")),
  );
  /** Types leave nothing in the worker. */
  const runs = (file: string) =>
    [
      ...readFileSync(join(root, file), "utf8").matchAll(/^(?:import|export) (?!type )[^;]*? from "(\.[^"]+\.ts)";/gm),
    ].map(([, path]) => join(dirname(file), path));
  const trusted = new Set(["backends/wasm/worker.ts", "browser/worker.ts", "image/builder.ts"]);
  for (const file of trusted) for (const other of runs(file)) trusted.add(other);
  expect([...trusted].filter((file) => !listed.includes(file)).sort()).toEqual([]);
  expect(listed.filter((file) => !trusted.has(file) && !/^(sandbox|image)\//.test(file))).toEqual([]);
});

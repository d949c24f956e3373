import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../src/paths.ts";

const root = packagePath("src");
const files = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));
const imports = new Map(
  files.map((file) => {
    const named = [...readFileSync(join(root, file), "utf8").matchAll(/from "([^"]+)";/g)].map(([, path]) => path);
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

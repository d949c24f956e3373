/**
 * Runs a package's own tests in the sandbox, and prints the counts and each failure's cause.
 *
 *     npx tsx test/packages/upstream/run.ts WHEELS numpy|scipy|sklearn|statsmodels [PATTERN]
 *     npx tsx test/packages/upstream/run.ts WHEELS lxml [PATTERN] --source UNPACKED_SDIST
 *
 * WHEELS also needs pytest and hypothesis. A test that ends its run counts as crashed, and the file goes on after it.
 */

import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { parseArgs } from "node:util";
import { createRunner } from "skillcell";

const { values, positionals } = parseArgs({ options: { source: { type: "string" } }, allowPositionals: true });
const [packages, name, pattern = ""] = positionals;
const limits = { memoryBytes: 1024 << 20, fileBytes: 512 << 20, timeoutMs: 1_800_000, maxTimeoutMs: 1_800_000 };
const runner = await createRunner({ packages, workers: 1, limits, onRefusal: "report" });
const read = (file) => readFileSync(new URL(file, import.meta.url), "utf8");
// With the package's import first, each file's run starts from its checkpoint.
const code = name === "lxml" ? read("lxml_file.py") : `import ${name}\n${read("pytest_file.py")}`;

const folders = values.source ? ["src/lxml/tests", "src/lxml/html/tests", "doc", "samples"] : [];
const files = Object.fromEntries(
  folders
    .flatMap((folder) => readdirSync(join(values.source, folder), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((path) => [relative(values.source, path), readFileSync(path)]),
);
const listing = `import glob; print(*sorted(glob.glob("${values.source ? "/work/src" : `/packages/${name}`}/**/tests/test_*.py", recursive=True)))`;
const paths = (await runner.run({ code: listing, files })).stdout.trim().split(" ");

const counts = {};
for (const path of paths.filter((one) => new RegExp(pattern).test(one))) {
  const outcomes = [];
  for (let ended = false, crashes = 0; !ended && crashes < 20; crashes++) {
    const result = await runner.run({ code, files, argv: [path, `${outcomes.length}`] });
    for (const [, line] of result.stdout.matchAll(/^@ (.*)/gm)) outcomes.push(JSON.parse(line));
    ended = result.ok;
    if (!ended) outcomes.push(["crashed", `${path}, test ${outcomes.length + 1}`, result.error.message]);
  }
  for (const [outcome, test, cause] of outcomes) {
    counts[outcome] = (counts[outcome] ?? 0) + 1;
    if (cause) console.log(`${outcome} ${test}: ${cause.slice(0, 300)}`);
  }
  console.log(path, JSON.stringify(counts));
}
await runner.close();

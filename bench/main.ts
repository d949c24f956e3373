/** `npm run bench [-- section...] [-- --write]`. With `--write`, the tables go into docs/benchmarks.md. */

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { packagePath } from "../src/paths.ts";
import { drawChart } from "./chart.ts";
import { exec, python, type Table } from "./harness.ts";

const sections: Record<string, () => Promise<{ measure(): Promise<Table[]> }>> = {
  spaced: () => import("./core/spaced.ts"),
  analysis: () => import("./core/analysis.ts"),
  notebook: () => import("./core/notebook.ts"),
  warm: () => import("./core/warm.ts"),
  cold: () => import("./core/cold.ts"),
  resources: () => import("./core/resources.ts"),
  workloads: () => import("./core/workloads.ts"),
  code: () => import("./core/code.ts"),
  packages: () => import("./core/packages.ts"),
  compute: () => import("./core/compute.ts"),
  catalog: () => import("./core/catalog.ts"),
  discovery: () => import("./core/discovery.ts"),
  mcp: () => import("./interfaces/mcp.ts"),
  browser: () => import("./interfaces/browser.ts"),
  process: () => import("./interfaces/process.ts"),
  confined: () => import("./interfaces/confined.ts"),
  shell: () => import("./interfaces/shell.ts"),
  policy: () => import("./interfaces/policy.ts"),
  batch: () => import("./interfaces/batch.ts"),
  queue: () => import("./interfaces/queue.ts"),
  load: () => import("./interfaces/load.ts"),
  growth: () => import("./growth/main.ts"),
};

function markdown({ title, method, columns, rows }: Table): string {
  const lines = [columns, columns.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  return `## ${title}\n\n${method}\n\n${lines.join("\n")}\n`;
}

function writeSection(name: string, text: string): void {
  const path = packagePath("docs/benchmarks.md");
  const page = readFileSync(path, "utf8");
  const block = `<!-- ${name} -->\n${text}<!-- /${name} -->`;
  const old = new RegExp(`<!-- ${name} -->[^]*<!-- /${name} -->`);
  writeFileSync(path, old.test(page) ? page.replace(old, () => block) : `${page}\n${block}\n`);
}

const { values, positionals } = parseArgs({ options: { write: { type: "boolean" } }, allowPositionals: true });
const names = positionals.length > 0 ? positionals : Object.keys(sections);

// A process that has grown is slower to start another, which would count against the peers of later sections.
if (names.length > 1) {
  const self = [...process.execArgv, import.meta.filename, ...(values.write ? ["--write"] : [])];
  for (const name of names) execFileSync(process.execPath, [...self, name], { stdio: "inherit" });
} else await runSection(names[0] as string);

async function runSection(name: string): Promise<void> {
  const load = sections[name];
  if (!load) throw new Error(`There is no section "${name}". The sections are ${Object.keys(sections).join(", ")}.`);
  const tables = await (await load()).measure();
  const text = tables.map(markdown).join("\n");
  console.log(text);
  const version = (await exec(python, ["--version"])).trim();
  const machine = `Measured on ${cpus().length} cores of ${cpus()[0]?.model}, with Node ${process.versions.node} and ${version}.\n`;
  console.log(machine);
  if (!values.write || tables.length === 0) return;
  writeSection("machine", machine);
  writeSection(name, text);
  for (const { title, chart } of tables) {
    if (chart) writeFileSync(packagePath("docs/images/latency.svg"), drawChart(title, chart));
  }
}

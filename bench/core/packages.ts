import { join } from "node:path";
import { benchSkills, cliPath, exec, figure, ms, ratio, succeeded, type Table, time, withRunner } from "../harness.ts";
import { startForkServer } from "../peers/fork-server.ts";
import { samePackages, wheelIn } from "../peers/venv.ts";
import { node } from "../spacing.ts";

/** Each module, with what it needs. The first is its own distribution. */
const needs: Record<string, string[]> = {
  numpy: ["numpy"],
  pandas: ["pandas", "numpy", "python_dateutil", "six"],
  docx: ["python_docx", "lxml", "typing_extensions"],
  openpyxl: ["openpyxl", "et_xmlfile"],
  yaml: ["pyyaml"],
};

const argsOf = (call: number): string =>
  JSON.stringify(Array.from({ length: 12 }, (_, at) => (call * 7 + at * at) % 101));
const scriptOf = (module: string): string => join(benchSkills, `packages/scripts/use_${module}.py`);

const stock = `
import { readFileSync } from "node:fs";
import { loadPyodide } from "pyodide";
const [script, args, ...wheels] = process.argv.slice(1);
const pyodide = await loadPyodide();
await pyodide.loadPackage(wheels, { messageCallback() {} });
pyodide.runPython("import sys; sys.argv = ['script', " + JSON.stringify(args) + "]");
pyodide.runPython(readFileSync(script, "utf8"));`;

/** Prints the resident MiB of a process with one worker, which has run each program in turn, many times. */
const resident = `
import { createRunner } from "skillcell";
const [packages, rounds, ...programs] = process.argv.slice(1);
const runner = await createRunner({ workers: 1, packages, limits: { timeoutMs: 120000 } });
let most = 0;
for (let round = 0; round < Number(rounds); round++) {
  for (const code of programs) {
    if (!(await runner.run({ code })).ok) throw new Error(code);
    most = Math.max(most, process.memoryUsage.rss());
  }
}
await new Promise((done) => setTimeout(done, 1500));
console.log(process.memoryUsage.rss() / 2 ** 20, most / 2 ** 20);`;

export async function measure(): Promise<Table[]> {
  const same = await samePackages([...new Set(Object.values(needs).flat())]);
  if (!same) return [];
  const { packages, native } = same;

  const options = { workers: 1, packages, skillDirs: [benchSkills], limits: { timeoutMs: 120_000 } };
  const warm = await withRunner(options, async (runner) => {
    const rows: string[][] = [];
    for (const [module, [distribution = ""]] of Object.entries(needs)) {
      const run = (call: number) => runner.run({ skill: "packages", script: `use_${module}.py`, args: argsOf(call) });
      const spawn = (call: number): Promise<string> => exec(native, [scriptOf(module), argsOf(call)]);
      if (succeeded(await run(0)).stdout !== (await spawn(0))) throw new Error(`${module} differs from native Python.`);
      const ours = (await time(150, 150, (call) => run(call).then(succeeded))).p50;
      const spawned = (await time(11, 1, spawn)).p50;
      const server = startForkServer(scriptOf(module), [module], native);
      const forked = (await time(100, 10, (call) => server.run(argsOf(call))).finally(server.close)).p50;
      rows.push([
        distribution.replace("_", "-"),
        ms(ours),
        ms(spawned),
        ratio(spawned / ours),
        ms(forked),
        ratio(forked / ours),
      ]);
    }
    return rows;
  });

  const where = ["--skill-dir", benchSkills, "--packages", packages];
  const wheels = (needs.pandas ?? []).map((name) => join(packages, wheelIn(packages, name)));
  const starts: Record<string, (args: string) => Promise<string>> = {
    "`skillcell run`": (args) =>
      exec(process.execPath, [cliPath, "run", "packages", "use_pandas.py", ...where, "--args", args]),
    "stock Pyodide": (args) => node(stock, scriptOf("pandas"), args, ...wheels),
    "`python3`, no sandbox": (args) => exec(native, [scriptOf("pandas"), args]),
  };
  const cold: [string, number][] = [];
  for (const [name, start] of Object.entries(starts))
    cold.push([name, (await time(5, 1, (call) => start(argsOf(call)))).p50]);

  const modules = Object.keys(needs);
  const pairs = modules.flatMap((one, at) => modules.slice(at + 1).map((other) => `import ${one}, ${other}`));
  const memory: string[][] = [];
  for (const [name, rounds, programs] of [
    ["no package", 200, ["import json"]],
    ["numpy", 200, ["import numpy"]],
    ["pandas", 200, ["import pandas"]],
    [`${pairs.length} sets of packages, in turns`, 5, pairs],
  ] as const) {
    // The first process fills the cache on disk.
    await node(resident, packages, "1", ...programs);
    const figures = (await node(resident, packages, `${rounds}`, ...programs)).split(" ");
    memory.push([name, ...figures.map((value) => `${figure(Number(value))} MiB`)]);
  }

  return [
    {
      title: "Packages",
      method:
        "A small script with fresh state, p50, back to back, with different input each time. Native Python has the same versions, and the fork server has done the import. The docx and openpyxl scripts make and save a file.",
      columns: ["", "skillcell", "a `python3` process", "against it", "a fork server", "against it"],
      rows: warm,
    },
    {
      title: "Cold start with pandas",
      method:
        "The pandas script in a new process, to its exit, with the cache on disk. Stock Pyodide loads the same wheels. p50 of 5.",
      columns: ["", "time", "against `skillcell run`"],
      rows: cold.map(([name, p50]) => [name, ms(p50), ratio(p50 / (cold[0]?.[1] ?? 1))]),
    },
    {
      title: "Memory with packages",
      method: "Resident memory of a process with one worker, with the cache on disk.",
      columns: ["the scripts import", "idle afterwards", "at most, between runs"],
      rows: memory,
    },
  ];
}

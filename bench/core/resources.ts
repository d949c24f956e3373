import { packagePath } from "../../src/paths.ts";
import {
  benchSkills,
  bundledSkills,
  elapsed,
  exec,
  figure,
  ms,
  smallRequest,
  succeeded,
  summarise,
  type Table,
  withRunner,
} from "../harness.ts";

const MORE = 8;

/** Prints the resident MiB of a process whose `count` interpreters have each done some runs and are idle. */
const ours = `
import { createRunner } from "skillcell";
const count = Number(process.argv[1]);
const runner = await createRunner({ workers: count });
const run = (_, visits) => runner.run({ skill: "lead-scoring-engine", script: "score_lead.py", args: { visits } });
for (let round = 0; round < 500; round++) await Promise.all(Array.from({ length: count }, run));`;
const stock = `
import { loadPyodide } from "pyodide";
globalThis.kept = [];
for (let i = 0; i < Number(process.argv[1]); i++) kept.push(await loadPyodide());`;
const report = "await new Promise((done) => setTimeout(done, 1500)); console.log(process.memoryUsage.rss() / 2 ** 20);";

async function memoryRow(name: string, program: string): Promise<string[]> {
  const resident = async (count: number): Promise<number> => {
    const args = ["--input-type=module", "-e", program + report, `${count}`];
    const sizes: number[] = [];
    while (sizes.length < (count === 1 ? 5 : 1))
      sizes.push(Number(await exec(process.execPath, args, packagePath(""))));
    return summarise(sizes).p50;
  };
  const one = await resident(1);
  return [name, `${figure(one)} MiB`, `${figure(((await resident(1 + MORE)) - one) / MORE)} MiB`];
}

export async function measure(): Promise<Table[]> {
  const recovery = await withRunner({ workers: 1, skillDirs: [benchSkills, bundledSkills] }, async (runner) => {
    const rows: string[][] = [];
    for (const [name, loop] of [
      ["a loop in Python: the worker is kept", "python"],
      ["a loop in C: the worker is kept", "c"],
      ["one long search in C: the worker is killed", "search"],
    ] as const) {
      const times: number[] = [];
      for (let call = 0; call < 21; call++) {
        const stuck = await runner.run({ skill: "workloads", script: "stuck.py", argv: [loop], timeoutMs: 100 });
        if (stuck.error?.code !== "timeout") throw new Error("The stuck script did not time out.");
        times.push(await elapsed(() => runner.run(smallRequest(call)).then(succeeded)));
      }
      const { p50, p99 } = summarise(times);
      rows.push([name, ms(p50), ms(p99)]);
    }
    return rows;
  });
  return [
    {
      title: "Memory",
      method: `Resident memory of an idle process with one interpreter (the median of five), and the mean rise over ${MORE} more.`,
      columns: ["", "the process, with one", "each further one"],
      rows: [await memoryRow("skillcell workers", ours), await memoryRow("stock Pyodide instances", stock)],
    },
    {
      title: "After a timeout",
      method: "From the result of a run that timed out to the result of the next, with one worker. 21 rounds.",
      columns: ["the script was in", "p50", "slowest"],
      rows: recovery,
    },
  ];
}

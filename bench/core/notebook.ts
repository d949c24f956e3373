import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunnerOptions, State } from "skillcell";
import { elapsed, figure, ms, ratio, succeeded, summarise, type Table, withFolder, withRunner } from "../harness.ts";
import { samePackages } from "../peers/venv.ts";
import { callOurs, callPeer, medianOf, middle, node, numbered, PAUSE_MS } from "../spacing.ts";

const MB = 1_000_000;
const small = (call: number): string => `total = sum(n * ${call} for n in range(10))\nprint(total)`;
/** 30 MB: whole numbers, measurements and a few labels. */
const TABLE = `import numpy as np, pandas as pd
chance = np.random.default_rng(1)
rows = 1_200_000
df = pd.DataFrame({"id": np.arange(rows), "price": chance.random(rows).round(2), "weight": chance.random(rows)})
df["region"] = pd.Categorical.from_codes(chance.integers(0, 4, rows), list("nesw"))`;
const QUESTION = "print(round(df.price.sum()))";

const LOAD = `
import { readFileSync } from "node:fs";
import { createRunner } from "skillcell";
const [packages, file, cell] = process.argv.slice(1);
const runner = await createRunner({ packages });
const state = await runner.loadState(readFileSync(file));
if (state.rebuilt) throw new Error("It was rebuilt.");
console.log((await runner.run({ cell, state })).stdout);
process.exit();`;

/** Prints resident MiB and the median time of a cell, for the second and the last hundred of 1,000 cells. */
const CHURN = `
import { createRunner } from "skillcell";
const runner = await createRunner();
let [state, times, figures] = [undefined, [], []];
for (let n = 1; n <= 1000; n++) {
  const start = performance.now();
  ({ state } = await runner.run({ state, cell: "len(bytes([" + (n % 250) + "]) * 4_000_000)" }));
  times.push([performance.now() - start, process.memoryUsage.rss() / 2 ** 20]);
}
for (const part of [times.slice(100, 200), times.slice(900)]) {
  figures.push(part.map(([time]) => time).sort((a, b) => a - b)[50], Math.max(...part.map(([, rss]) => rss)));
}
console.log(figures.join(" "));`;

/** Prints the most resident MiB with 50 conversations, each of which makes its own table and later asks about it. */
const CROWD = `
import { createRunner } from "skillcell";
const [packages, table, question] = process.argv.slice(1);
const runner = await createRunner({ packages, workers: 1, limits: { stateBytes: 512 * 2 ** 20 } });
const states = [];
for (let n = 0; n < 50; n++) states.push((await runner.run({ cell: table.replace("rng(1)", "rng(" + n + ")") })).state);
const answers = new Set();
for (const state of states) answers.add((await runner.run({ state, cell: question })).stdout);
if (answers.size < 40) throw new Error("The conversations were mixed up.");
console.log(process.resourceUsage().maxRSS / 1024);`;

async function smallCells(options: RunnerOptions): Promise<string[][]> {
  const cells = numbered(60, (call) => ({ cell: small(call) }));
  const after = (first: string): Promise<number> =>
    medianOf(3, async () => middle(await callOurs([{ cell: first }, ...cells], options), 1));
  const code = await medianOf(3, async () =>
    middle(
      await callOurs(
        numbered(60, (call) => ({ code: small(call) })),
        options,
      ),
    ),
  );
  const [plain, large] = [await after(""), await after("import numpy as np\nheld = np.arange(25_000_000.0)")];
  return [
    ["a small cell", ms(plain), `the same as \`code\`: ${ms(code)}`, ratio(code / plain)],
    ["a small cell, on a state that holds 200 MB", ms(large), `the same as \`code\`: ${ms(code)}`, ratio(code / large)],
  ];
}

/** A first cell gets pandas from a shared checkpoint, and a later one has to import it. */
async function lateImport(options: RunnerOptions): Promise<string[]> {
  const cells = ["total = 0", "import pandas"];
  const requests = cells.map((cell) => ({ cell }));
  const ours = await medianOf(3, async () => middle(await callOurs(requests, options), 1));
  const kernel = await medianOf(3, async () => middle(await callPeer("ipykernel", cells), 1));
  return ["a new runner's second cell imports pandas", ms(ours), `ipykernel: ${ms(kernel)}`, ratio(kernel / ours)];
}

function tables(options: RunnerOptions & { packages: string }): Promise<string[][]> {
  return withFolder((folder) =>
    withRunner(options, async (runner) => {
      const stateOf = async (cell: string): Promise<State> => succeeded(await runner.run({ cell })).state as State;
      const [pickle, file] = [join(folder, "table.pickle"), join(folder, "state")];
      const { output } = await callPeer("ipykernel", [`${TABLE}\ndf.to_pickle(${JSON.stringify(pickle)})`, QUESTION]);
      const kernel = await medianOf(3, async () => {
        const cells = [`import pandas as pd\ndf = pd.read_pickle(${JSON.stringify(pickle)})\n${QUESTION}`];
        const { startMs, times } = await callPeer("ipykernel", cells, 0);
        return startMs + (times[0] as number);
      });

      const state = await stateOf(TABLE);
      const forks: number[] = [];
      for (let fork = 0; fork < 20; fork++) {
        await sleep(PAUSE_MS);
        forks.push(
          await elapsed(async () => agree(succeeded(await runner.run({ state, cell: QUESTION })).stdout, output)),
        );
      }
      writeFileSync(file, await state.save());
      const loaded = await medianOf(5, () =>
        elapsed(async () => agree(await node(LOAD, options.packages, file, QUESTION), output)),
      );
      const saved = await (await stateOf("import pandas as pd\ndf = pd.DataFrame({'n': range(100)})")).save();
      const [fork, anew] = [summarise(forks).p50, `a new ipykernel imports pandas and unpickles it: ${ms(kernel)}`];
      return [
        ["a fork of a state with a 30 MB table, to its first result", ms(fork), anew, ratio(kernel / fork)],
        ["a new process loads that state, and answers", ms(loaded), anew, ratio(kernel / loaded)],
        ["saved: pandas with a small table", `${figure(saved.length / MB)} MB`, "", ""],
      ];
    }),
  );
}

function agree(ours: string, theirs: string): void {
  if (ours.trim() !== theirs.trim()) throw new Error(`skillcell gave ${ours}, and ipykernel ${theirs}`);
}

export async function measure(): Promise<Table[]> {
  const { packages } = (await samePackages(["numpy", "pandas"])) ?? {};
  if (!packages) return [];
  const rows = [...(await smallCells({ packages })), await lateImport({ packages }), ...(await tables({ packages }))];
  const [early = 0, earlyMiB = 0, late = 0, lateMiB = 0] = (await node(CHURN)).split(" ").map(Number);
  const crowd = Number(await node(CROWD, packages, TABLE, "print(df.weight.sum())"));
  return [
    {
      title: "Notebooks",
      method: `Medians, with ${PAUSE_MS} ms between calls and the cache on disk. The kernel's time runs from asking for it to its answer, and the new process's from its start to its exit.`,
      columns: ["", "skillcell", "beside", "skillcell's lead"],
      rows,
    },
    {
      title: "Memory of states",
      method: "The most resident memory of the process. No state is closed by hand.",
      columns: ["", "memory", "a cell"],
      rows: [
        ["cells 101 to 200, each of which makes and frees 4 MB", `${figure(earlyMiB)} MiB`, ms(early)],
        ["cells 901 to 1,000", `${figure(lateMiB)} MiB`, ms(late)],
        ["50 conversations with a 30 MB table each; one worker, `stateBytes` 512 MiB", `${figure(crowd)} MiB`, ""],
      ],
    },
  ];
}

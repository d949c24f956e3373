import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import {
  exec,
  figure,
  ms,
  python,
  rate,
  ratio,
  smallArgs,
  smallRequest,
  smallScript,
  succeeded,
  type Table,
  type Timing,
  time,
  withRunner,
} from "../harness.ts";
import { startForkServer } from "../peers/fork-server.ts";
import { bootStock, makeStockSnapshot, stockScript } from "../peers/stock.ts";

export async function measure(): Promise<Table[]> {
  const cores = availableParallelism();
  const source = readFileSync(smallScript, "utf8");
  const spawnPython = (call: number): Promise<string> => exec(python, [smallScript, smallArgs(call)]);
  const timings: Record<string, Timing> = {};
  const rates: Record<string, number> = {};

  await withRunner({}, async (runner) => {
    const run = async (call: number): Promise<string> => succeeded(await runner.run(smallRequest(call))).stdout;
    if ((await run(7)) !== (await spawnPython(7))) throw new Error("skillcell and python3 disagree.");
    timings.skillcell = await time(10_000, 10_000, run);
    await rate(2, 8 * cores, run);
    rates.skillcell = await rate(4, 8 * cores, run);
  });

  const servers = Array.from({ length: cores }, () => startForkServer(smallScript));
  const fork = (call: number, lane = 0): unknown => servers[lane % cores]?.run(smallArgs(call));
  timings["native fork server"] = await time(2000, 200, fork);
  rates["native fork servers"] = await rate(4, 8 * cores, fork);
  for (const server of servers) server.close();

  timings["python3 process per call"] = await time(200, 10, spawnPython);
  rates["python3 processes"] = await rate(3, cores, spawnPython);

  const snapshot = await makeStockSnapshot();
  const booted = (from?: Uint8Array) => async (call: number) =>
    stockScript(await bootStock(from), source)(smallArgs(call));
  timings["stock Pyodide, from its snapshot"] = await time(10, 2, booted(snapshot));
  timings["stock Pyodide, booted per run"] = await time(4, 0, booted());
  const reused = stockScript(await bootStock(), source);
  const leaking = await time(5000, 5000, (call) => reused(smallArgs(call)));

  const row = ([name, { p50, p99 }]: [string, Timing]): string[] => [
    name,
    ms(p50),
    ms(p99),
    ratio(p50 / (timings.skillcell as Timing).p50),
  ];
  return [
    {
      title: "One run with fresh state",
      method:
        "`lead-scoring-engine`, called back to back from Node with different input each time, after a warm-up. " +
        "skillcell has its default options. The fork server and reused Pyodide hold the script compiled and its imports loaded.",
      columns: ["", "p50", "p99", "p50 against skillcell"],
      rows: [...Object.entries(timings).map(row), row(["stock Pyodide, reused (state leaks between runs)", leaking])],
    },
    {
      title: "Throughput",
      method: "The same script on all cores for several seconds, restores included. The caller shares those cores.",
      columns: ["", "runs a second", "skillcell's lead"],
      rows: Object.entries(rates).map(([name, value]) => [
        name,
        figure(value),
        ratio((rates.skillcell as number) / value),
      ]),
    },
  ];
}

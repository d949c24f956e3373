import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunRequest } from "skillcell";
import {
  elapsed,
  exec,
  ms,
  python,
  ratio,
  smallArgs,
  smallRequest,
  smallScript,
  summarise,
  type Table,
} from "../harness.ts";
import { callOurs, callPeer, medianOf, middle, numbered, PAUSE_MS } from "../spacing.ts";
import { program } from "./code.ts";

const CALLS = 60;
const ROUNDS = 3;

/** The peers take only source, so the script is given its argument in a first line. */
const asSource = (call: number): string =>
  `import sys; sys.argv = ["score_lead.py", ${JSON.stringify(smallArgs(call))}]\n${readFileSync(smallScript, "utf8")}`;
const cell = (call: number): string => `${call === 0 ? "total = 0\n" : ""}total += ${call} ** 2\nprint(total)`;

async function compare(request: (call: number) => RunRequest, source: (call: number) => string, peers: string[]) {
  const outputs = new Set<string>();
  const figures: Record<string, number> = {};
  for (const name of ["skillcell", ...peers]) {
    figures[name.replace(" session", "")] = await medianOf(ROUNDS, async () => {
      const calls = await (name === "skillcell"
        ? callOurs(numbered(CALLS, request))
        : callPeer(name, numbered(CALLS, source)));
      outputs.add(calls.output.trim());
      return middle(calls);
    });
  }
  if (outputs.size > 1) throw new Error(`The peers disagree: ${[...outputs].join(" | ")}`);
  return figures;
}

async function spawned(args: (call: number) => string[]): Promise<number> {
  const times: number[] = [];
  for (let call = 0; call < CALLS; call++)
    times.push(await sleep(PAUSE_MS).then(() => elapsed(() => exec(python, args(call)))));
  return summarise(times).p50;
}

export async function measure(): Promise<Table[]> {
  const fresh = ["eryx", "wasi-python"];
  const script = await compare(smallRequest, asSource, fresh);
  script["python3 process"] = await spawned((call) => [smallScript, smallArgs(call)]);
  const code = await compare((call) => ({ code: program(call) }), program, fresh);
  code["python3 process"] = await spawned((call) => ["-c", program(call)]);
  const cells = await compare((call) => ({ cell: cell(call) }), cell, [
    "eryx session",
    "wasi-python session",
    "ipykernel",
  ]);

  const peers = ["eryx", "wasi-python", "python3 process", "ipykernel"];
  const row = (work: string, figures: Record<string, number>): string[] => {
    const ours = figures.skillcell as number;
    return [
      work,
      ms(ours),
      ...peers.map((name) => (figures[name] ? `${ms(figures[name])}, ${ratio(figures[name] / ours)}` : "")),
    ];
  };
  return [
    {
      title: "Calls now and then",
      method:
        `The median of a new runner's first ${CALLS} calls, with ${PAUSE_MS} ms between them, and the median of that over ${ROUNDS} processes. ` +
        "Scripts and code get a fresh interpreter in each call, and cells go on from the last. Each peer is called from Python, " +
        "and eryx has the imports in its snapshot. After its time comes that time against skillcell's.",
      columns: ["", "skillcell", ...peers],
      rows: [row("a small script", script), row("new code in each call", code), row("a small cell", cells)],
      chart: script,
    },
  ];
}

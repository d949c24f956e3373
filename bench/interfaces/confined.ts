import { join } from "node:path";
import type { RunnerOptions, RunRequest } from "skillcell";
import {
  benchSkills,
  bundledSkills,
  elapsed,
  exec,
  ms,
  python,
  ratio,
  smallArgs,
  smallRequest,
  smallScript,
  succeeded,
  summarise,
  type Table,
  withRunner,
} from "../harness.ts";

const skillDirs = [bundledSkills, benchSkills];
const under = (entry: { network?: string[] } = {}): RunnerOptions => {
  const confined = { process: "confined", ...entry } as const;
  return { skillDirs, policy: { version: 1, skills: { "lead-scoring-engine": confined, workloads: confined } } };
};

interface Case {
  options: RunnerOptions;
  calls: number;
  request(call: number): RunRequest;
  /** The arguments of the bare `python3`. */
  bare(call: number): string[];
}

/** `inRow` calls of one kind are made before the other has its turn. */
function compare({ options, calls, request, bare }: Case, inRow: number): Promise<[number[], number[]]> {
  return withRunner(options, async (runner) => {
    const times: [number[], number[]] = [[], []];
    const printed: [string[], string[]] = [[], []];
    const kinds = [
      async (call: number): Promise<string> => {
        const result = succeeded(await runner.run(request(call)));
        if (result.backend !== "confined") throw new Error(`It ran in the ${result.backend}.`);
        return result.stdout;
      },
      (call: number): Promise<string> => exec(python, bare(call)),
    ] as const;
    for (let first = 0; first < calls; first += inRow) {
      for (const kind of [0, 1] as const) {
        for (let call = first; call < first + inRow; call++) {
          times[kind].push(await elapsed(async () => printed[kind].push(await kinds[kind](call))));
        }
      }
    }
    if (printed[0].join() !== printed[1].join()) throw new Error("skillcell and python3 disagree.");
    return times;
  });
}

function row(label: string, times: [number[], number[]]): string[] {
  const [ours, bare] = [summarise(times[0]).p50, summarise(times[1]).p50];
  return [label, ms(ours), ms(bare), ratio(ours / bare)];
}

export async function measure(): Promise<Table[]> {
  const small: Case = {
    options: under(),
    calls: 200,
    request: smallRequest,
    bare: (call) => [smallScript, smallArgs(call)],
  };
  const workload = (options: RunnerOptions, calls: number, script: string, ...argv: string[]): Case => ({
    options,
    calls,
    request: () => ({ skill: "workloads", script, argv }),
    bare: () => [join(benchSkills, "workloads/scripts", script), ...argv],
  });
  const firsts: [number[], number[]] = [[], []];
  for (let round = 0; round < 20; round++) {
    const [ours, bare] = await compare({ ...small, calls: 1 }, 1);
    firsts[0].push(...ours);
    firsts[1].push(...bare);
  }
  const rows = [
    row("`lead-scoring-engine`, in turn", await compare(small, 1)),
    row("the same, 50 back to back", await compare(small, 50)),
    row("the same, a runner's first run", firsts),
    row(
      "with a host granted, in turn",
      await compare({ ...small, calls: 50, options: under({ network: ["api.example.com"] }) }, 1),
    ),
    row(
      "`git --version`, by `fallback`",
      await compare(workload({ skillDirs, fallback: "confined" }, 50, "start_git.py"), 1),
    ),
    row("6,000,000 steps of arithmetic", await compare(workload(under(), 5, "compute.py", "arithmetic", "6000000"), 1)),
  ];
  const method =
    "Medians of calls from Node, against the same interpreter started directly. From a runner's second run on, the " +
    "next run's namespaces are made ahead, on another core. The `fallback` row includes the attempt in the sandbox.";
  return [{ title: "Confinement", method, columns: ["", "confined `run()`", "bare `python3`", "ratio"], rows }];
}

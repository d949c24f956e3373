import type { RunRequest, RunResult } from "../../src/index.ts";

export type Cell = string | Partial<RunRequest>;

/** Runs cells in turn, whether they fail or not, and gives every result. */
export async function notebook(run: (request: RunRequest) => Promise<RunResult>, list: Cell[]) {
  const results: RunResult[] = [];
  for (const cell of list) {
    results.push(await run({ state: results.at(-1)?.state, ...(typeof cell === "string" ? { cell } : cell) }));
  }
  return results;
}

/** All that a reader sees of each cell: stdout, stderr and the value, or the exception in place of its traceback. */
export async function seen(run: (request: RunRequest) => Promise<RunResult>, list: Cell[]) {
  return (await notebook(run, list)).map(({ stdout, stderr, value = "", error }) => {
    const failure = error?.exception ? `${error.exception.type}: ${error.exception.message}` : error?.code;
    return stdout + (failure ?? stderr) + value;
  });
}

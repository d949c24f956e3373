import { expect } from "vitest";
import type { RunRequest, RunResult, State } from "../../src/index.ts";

type Cell = string | Partial<RunRequest>;

/** Runs cells in turn, each from the last one's state, and gives the last result. All but the last must succeed. */
export async function cells(run: (request: RunRequest) => Promise<RunResult>, list: Cell[], from?: State) {
  let last: RunResult | undefined;
  for (const cell of list) {
    if (last) expect(last.error).toBeUndefined();
    last = await run({ state: last?.state ?? from, ...(typeof cell === "string" ? { cell } : cell) });
  }
  return last as RunResult;
}

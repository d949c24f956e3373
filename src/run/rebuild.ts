/** Makes a state's interpreter again by running its history, from the journals: nothing is sent or called. */

import * as z from "zod/mini";
import type { Limits } from "../contract/limits.ts";
import { RebuildError } from "../contract/rebuild-error.ts";
import type { LoadOptions, RunRequest, RunResult } from "../contract/types.ts";
import type { Counted } from "../states/counted.ts";
import { contentOf } from "../states/files.ts";
import { ASPECTS, type CellRecord, type Step, stepsOf } from "../states/history.ts";
import { readJson } from "../states/json.ts";
import type { Contents } from "../states/state.ts";
import type { CellOptions, CellRun } from "./cell.ts";

const [string, unknown] = [z.string(), z.optional(z.unknown())];

/** It lets only these fields reach a request, which then checks them as any caller's. */
const cellRecord = z.object({
  request: z.object({ cell: string, skill: unknown, argv: unknown, env: unknown, cwd: unknown }),
  replay: z.object({ now: string, seed: z.number(), entropy: string, timeZone: unknown, journal: unknown }),
  inodes: z.int().check(z.gte(0), z.lte(2 ** 48)),
  summary: z.object({ outcome: string, output: string, value: string, files: string }),
});

function recordOf({ record }: Step, index: number): CellRecord {
  try {
    return cellRecord.parse(readJson(record.bytes)) as CellRecord;
  } catch (cause) {
    throw new Error(`The state cannot be loaded: the record of cell ${index + 1} is damaged.`, { cause });
  }
}

const DIFFERENCES = {
  outcome: "ended in another way",
  output: "gave other output",
  value: "had another value",
  files: "wrote other files",
};

/** `holder` keeps the result. */
export async function rebuild(
  contents: Contents,
  limits: Limits,
  { signal, caller, timeoutMs = limits.maxTimeoutMs }: LoadOptions,
  attempt: (request: RunRequest, options: CellOptions) => Promise<[RunResult, CellRun]>,
  holder: Counted,
): Promise<Contents> {
  const deadline = performance.now() + timeoutMs;
  const steps = stepsOf(contents.history);
  const fail = (why: string, cell?: number): RebuildError => {
    const message = `The state was made with another runtime or other wheels, and ${why} The error of loadState has its "cells" and "files".`;
    return rebuildError(contents, message, cell);
  };
  if (steps.length === 0) throw fail("it has no history to be rebuilt from, within limits.historyBytes.");

  let last: CellRun | undefined;
  try {
    for (const [index, step] of steps.entries()) {
      const { stdin, edits } = step;
      const { request, replay, inodes, summary } = recordOf(step, index);
      const left = Math.min(deadline - performance.now(), limits.maxTimeoutMs);
      const late = (): RebuildError => fail(`its rebuild took more than ${timeoutMs} ms. Raise timeoutMs.`, index + 1);
      if (left <= 0) throw late();
      const given = { ...request, journal: [], ...replay, stdin: stdin?.bytes, timeoutMs: left, signal, caller };
      const [{ error }, cell] = await attempt(given, { from: last?.left, recorded: { inodes, edits } });
      last?.release();
      last = cell;
      signal?.throwIfAborted();
      if (error?.code === "timeout") throw late();
      const aspect = cell.left ? ASPECTS.find((one) => cell.summary?.[one] !== summary[one]) : "outcome";
      if (!aspect) continue;
      const said = aspect === "outcome" && error ? ` ${error.message}\n` : "";
      throw fail(`cell ${index + 1} ${DIFFERENCES[aspect]} when it was run again.${said}`, index + 1);
    }
    return holder.hold(last?.left as Contents);
  } finally {
    last?.release();
  }
}

export function rebuildError({ files, history }: Contents, message: string, cell: number | undefined): RebuildError {
  const cells = stepsOf(history).map((step, index) => recordOf(step, index).request.cell);
  const whole = [...files.files].flatMap(([path, entry]) => {
    const content = contentOf(entry);
    return !content || ("partial" in content && content.partial) ? [] : [[path, content.read(0, content.size)]];
  });
  return new RebuildError(message, cell, cells, Object.fromEntries(whole));
}

import { join } from "node:path";
import type { Runner, RunRequest, RunResult } from "../contract/types.ts";
import { requestFromJson } from "../run/serialize.ts";
import type { SkillLocation } from "../skills/registry.ts";
import { type Difference, differences, differencesBetweenRuns, expectationOf } from "./compare.ts";
import { type Example, readExamples, writeExamples } from "./examples.ts";

export interface ExampleReport {
  name: string;
  status: "passed" | "failed" | "updated";
  /** Why it failed, or what the update changed. */
  differences: Difference[];
}

export interface TestReport {
  skill: string;
  /** No example failed. */
  ok: boolean;
  examples: ExampleReport[];
}

/** With the clock and the random stream fixed, an example gives the same bytes on any day. */
const PINNED = { now: "2026-01-01T00:00:00Z", seed: 0, entropy: "0".repeat(64) };

function toRequest(skill: string, { name: _name, expect: _expect, ...rest }: Example): RunRequest {
  return requestFromJson({ ...PINNED, ...rest, skill });
}

/** What no expectation could make right: the script did not finish by itself, or did not do the same twice. */
function faults(first: RunResult, second: RunResult): Difference[] {
  const error = [first, second].find(({ error }) => error && error.code !== "script_failed")?.error;
  if (error) return [{ what: `${error.code}: ${error.message}` }];
  const found = differencesBetweenRuns(first, second);
  if (found.length > 0 && first.backend === "process") {
    found.push({ what: "it runs as a host process, where the clock and the random stream cannot be pinned" });
  }
  return found;
}

/**
 * Runs each example in the skill's `examples.json` twice. With `update`, saves what came as the expectation of each
 * example that has none or misses it. Throws if the file is missing or malformed.
 */
export async function testSkill(runner: Runner, skill: SkillLocation, { update = false } = {}): Promise<TestReport> {
  const file = join(skill.dir, "examples.json");
  const examples = readExamples(file);
  const reports: ExampleReport[] = [];
  for (const example of examples) {
    const { name, expect } = example;
    const request = toRequest(skill.name, example);
    const first = await runner.run(request);
    const fatal = faults(first, await runner.run(request));
    const missed = expect ? differences(expect, first) : [{ what: 'it has no "expect". Record one with --update' }];
    if (fatal.length > 0) reports.push({ name, status: "failed", differences: fatal });
    else if (missed.length === 0) reports.push({ name, status: "passed", differences: [] });
    else if (!update) reports.push({ name, status: "failed", differences: missed });
    else {
      example.expect = expectationOf(first, expect);
      reports.push({ name, status: "updated", differences: expect ? missed : [] });
    }
  }
  if (reports.some(({ status }) => status === "updated")) writeExamples(file, examples);
  return { skill: skill.name, ok: reports.every(({ status }) => status !== "failed"), examples: reports };
}

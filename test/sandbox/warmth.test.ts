import { expect, test } from "vitest";
import { ColdStart } from "../../src/sandbox/engine/warmth.ts";
import { cli, scratchFolder, writeSkill } from "../support.ts";

const scratch = scratchFolder();

/** Asks at each `[milliseconds since the start, ticks since the last restart]`. */
function answers(moments: [number, number][], timeoutMs = 30_000) {
  const cold = new ColdStart(performance.now() + timeoutMs);
  const start = performance.now();
  return moments.map(([elapsed, ticks]) => cold.shouldRestart(start + elapsed, ticks));
}

test("a cold run starts again until it is clearly faster", () => {
  expect(
    answers([
      [100, 150],
      [200, 300],
      [401, 320],
      [602, 700],
      [650, 900],
    ]),
  ).toEqual([false, true, true, false, false]);
});

test("the waste is bounded, and none is spent on C code or under a short time limit", () => {
  expect(
    answers([
      [200, 300],
      [800, 300],
    ]),
  ).toEqual([true, false]);
  expect(answers([[300, 5]])).toEqual([false]);
  expect(answers([[200, 300]], 1000)).toEqual([false]);
});

test("a long first run, which starts again, shows no sign of it", () => {
  const source =
    "import sys\nprint(input(), flush=True)\nopen('/tmp/once', 'x')\nfor n in range(8_000_000): pass\nprint(n)";
  const skill = writeSkill(scratch, "long", { "scripts/main.py": source });
  expect(cli(["run", "--skill-dir", skill, "long", "main.py"], { input: "a\n" })).toMatchObject({
    code: 0,
    stdout: "a\n7999999\n",
  });
});

import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { needPython } from "../../backends/process/support.ts";
import { useRunner } from "../../support.ts";
import { isPossible, randomProgram, sourceOf } from "./model.ts";

const { run } = useRunner();
const seeds = (count: number) => Array.from({ length: count }, (_, seed) => seed);
const logOf = (stdout: string) => stdout.split(/\s+/).filter(Boolean);

test.each([false, true])("random threads keep a possible order, or are refused (through C: %s)", async (throughC) => {
  let completed = 0;
  for (const seed of seeds(150)) {
    const program = randomProgram(seed, { throughC });
    const code = sourceOf(program, 10);
    const { ok, stdout, stderr, denied } = await run({ code });
    expect(stderr, code).toBe("");
    if (ok) {
      completed++;
      expect(isPossible(program, logOf(stdout)), `${code}\n${stdout}`).toBe(true);
    } else {
      expect({ denied, stdout }, code).toEqual({ denied: ["threads"], stdout: "" });
      // Without calls through C, only a deadlock is refused.
      if (!throughC) expect(isPossible(program), code).toBe(true);
    }
  }
  expect(completed).toBeGreaterThan(60);
});

test("the model allows what native Python does, and not its reverse", (context) => {
  const python = needPython(context, 14);
  const programs = seeds(40).map((seed) => randomProgram(seed, { timed: false }));
  const reversed = programs
    .filter((program) => !isPossible(program))
    .map((program) => {
      const log = logOf(execFileSync(python, ["-c", sourceOf(program, 0)], { encoding: "utf8" }));
      expect(isPossible(program, log), sourceOf(program, 0)).toBe(true);
      return isPossible(program, log.reverse());
    });
  expect(reversed).toContain(false);
});

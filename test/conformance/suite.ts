import { expect, test } from "vitest";
import type { BackendName, RunRequest, RunResult } from "../../src/index.ts";
import basics from "./basics.json" with { type: "json" };
import { children } from "./cases/children.ts";
import type { Case } from "./cases/define.ts";
import { exit } from "./cases/exit.ts";
import { fileTree } from "./cases/files.ts";
import { gaps } from "./cases/gaps.ts";
import { parity } from "./cases/parity.ts";
import { processes } from "./cases/processes.ts";
import { program } from "./cases/program.ts";
import { refusals } from "./cases/refusals.ts";
import { threads } from "./cases/threads.ts";
import { time } from "./cases/time.ts";

const cases = [
  ...program,
  ...exit,
  ...fileTree,
  ...time,
  ...gaps,
  ...parity,
  ...children,
  ...threads,
  ...processes,
  ...refusals,
];

export const allCases = [...(basics as unknown as Case[]), ...cases];

export type RunSkill = (files: Record<string, string>, request: Omit<RunRequest, "skill">) => Promise<RunResult>;

/**
 * What every backend must do. The process backends are held to the cases whose answers are native Python's.
 * `differences` gives, by a case's name, what a platform must answer instead.
 */
export function conformance(backend: BackendName, run: RunSkill, differences: Record<string, Case["expect"]> = {}) {
  const all = allCases.filter(({ native }) => native || backend === "sandbox");
  for (const { name, skill, request, expect: usual } of all) {
    const expected = differences[name] ?? usual;
    test(name, async () => {
      const result = await run(skill, { ...(request.module ? {} : { script: "main.py" }), ...request });
      const { error, files, readBack, stderr, stdoutBytes, ...exact } = expected;
      expect(result, result.error?.message).toMatchObject({ backend, ...exact });
      if (error) expect(result.error?.code).toBe(error);
      else expect(result.error?.code).toBe(expected.exitCode === 0 ? undefined : "script_failed");
      if (stderr !== undefined) expect(result.stderr).toMatch(stderr);
      if (stdoutBytes) expect([...result.stdoutBytes]).toEqual(stdoutBytes);
      const written = Object.entries(result.files).map(([path, bytes]) => [path, new TextDecoder().decode(bytes)]);
      if (files) expect(Object.fromEntries(written)).toEqual(files);
      if (readBack) {
        const second = await run({ "scripts/main.py": readBack.script }, { script: "main.py", files: result.files });
        expect(second.stdout, second.stderr).toBe(readBack.stdout);
      }
    });
  }
}

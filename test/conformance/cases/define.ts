import type { Denial, ErrorCode, Refused, RunRequest } from "../../../src/index.ts";

export interface Case {
  name: string;
  skill: Record<string, string>;
  request: Omit<RunRequest, "skill">;
  expect: {
    exitCode?: number | null;
    error?: ErrorCode;
    stdout?: string;
    stdoutBytes?: number[];
    stderr?: RegExp;
    json?: unknown;
    files?: Record<string, string>;
    deleted?: string[];
    denied?: Denial[];
    refused?: Refused[];
    missingModules?: string[];
    missing?: string[];
    /** A second script, run on the files that the first wrote. */
    readBack?: { script: string; stdout: string };
  };
  /** Whether native Python gives the same. */
  native: boolean;
}

const define =
  (native: boolean) =>
  (name: string, skill: string | Case["skill"], expected: string | Case["expect"], request = {}): Case => ({
    name,
    skill: typeof skill === "string" ? { "scripts/main.py": skill } : skill,
    request,
    expect: typeof expected === "string" ? { exitCode: 0, stdout: expected } : expected,
    native,
  });
export const everywhere = define(true);
export const sandboxed = define(false);

import { beforeAll, beforeEach } from "vitest";
import { createProcessBackend } from "../../../../src/backends/process/backend.ts";
import { defaultLimits as limits } from "../../../../src/contract/limits.ts";
import { packagePath } from "../../../../src/paths.ts";
import { jobFor, run } from "../support.ts";

export const confinement = { network: [] };

export const confined: typeof run = (source, overrides, limits) => run(source, { confinement, ...overrides }, limits);

/** Skips the calling file's tests where confinement does not work. In CI they fail instead. */
export function needConfinement() {
  let problem: string | undefined;
  beforeAll(async () => {
    const backend = createProcessBackend({ concurrency: 1, limits });
    const probe = { root: packagePath("src/cli/probe"), script: "scripts/programs.sh", confinement };
    const { ending } = await backend.run(jobFor("", probe));
    await backend.close();
    if (ending.kind !== "not_found" || ending.cause !== "confinement") return;
    problem = `no confinement: ${ending.detail}`;
    if (process.env.CI === "true") throw new Error(problem);
  });
  beforeEach((context) => context.skip(problem !== undefined, problem));
}

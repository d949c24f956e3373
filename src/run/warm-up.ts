/**
 * V8 compiles a function at its first call, and optimises it only after many. An agent calls too seldom for that, so a
 * new runner makes some calls of its own while it is idle. They have no grants, packages or log.
 */

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Pool } from "../backends/wasm/pool.ts";
import { defaultLimits } from "../contract/limits.ts";
import type { RunRequest, State } from "../contract/types.ts";
import { packagePath } from "../paths.ts";
import { createGrants } from "../policy/grants.ts";
import { createRegistry } from "../skills/registry.ts";
import { nodeHome } from "../states/node-home.ts";
import { skillOnDisk } from "./disk-skill.ts";
import type { Platform } from "./platform.ts";
import { assembleRunner } from "./runner.ts";

/** A pool that has done this many jobs, for whomever, gains little from more. */
const WARM_JOBS = 400;
/** On a slow machine those would take many seconds, and stand in the way of the caller's own. */
const MAX_MS = 1400;
/** A caller that has a job at once should not wait. */
const IDLE_MS = 20;

/** Resolves when the pool is warm or closed, or its time is up. It never keeps the process alive for longer than one call. */
export async function warmUp(pool: Pool, own: Platform): Promise<void> {
  const folder = packagePath("src/run/warm-up");
  const registry = createRegistry({ skillDirs: [folder] });
  const platform: Platform = {
    ...own,
    findSkill: (name) => skillOnDisk(registry.locate(name)),
    packages: () => undefined,
    policy: undefined,
    grants: createGrants(undefined, []),
    home: nodeHome(defaultLimits),
    channel: undefined,
    backendFor: () => ({ name: "sandbox", backend: pool.background }),
  };
  const runner = assembleRunner(platform, defaultLimits, {});
  const source = readFileSync(`${folder}/scripts/usual.py`, "utf8");
  const until = performance.now() + MAX_MS;
  let state: State | undefined;
  for (let call = 0; pool.jobs < WARM_JOBS; call++) {
    // Each call would otherwise keep the process alive for the next.
    await sleep(0, undefined, { ref: false });
    // Long jobs warm the interpreter themselves, and V8 needs the other cores to optimise it.
    while (pool.idleMs < IDLE_MS + pool.lastMs) await sleep(IDLE_MS, undefined, { ref: false });
    if (performance.now() > until) break;
    // The first is long enough for V8 to optimise the interpreter's loop, before a long script needs it.
    const args = call === 0 ? "1000" : "5";
    const kinds: RunRequest[] = [{ code: source }, { skill: "warm-up", script: "usual.py" }, { cell: source, state }];
    const result = await runner.run({ ...kinds[call % kinds.length], args });
    if (!result.ok) break;
    if (result.state) state?.close();
    state = result.state ?? state;
  }
  state?.close();
}

/** Chooses the sandbox's wheels. */

import type { Runner } from "../contract/types.ts";
import { requirementName } from "../packages/names.ts";
import type { State } from "../packages/state.ts";
import type { Builder } from "./build.ts";
import { culprits, explain } from "./explain.ts";
import { locationOf } from "./held.ts";
import { offerOf } from "./links.ts";
import { type Chosen, Resolution } from "./resolve.ts";
import { type Asking, namesOf, type Want } from "./wants.ts";

export interface SandboxNeeds {
  state: State;
  /** All of the folder's requests, and those of them that this command makes. */
  wants: readonly Want[];
  fresh: readonly Want[];
  held: readonly Chosen[];
}

/** With `native`, a request that the sandbox cannot meet is marked so and left to the host. Others are `dropped`. */
export async function resolveSandbox(
  { state, wants: all, fresh, held }: SandboxNeeds,
  runner: Runner,
  builder: Builder,
  { supply, skip, native, upgrade, signal }: Asking & { upgrade?: boolean; signal?: AbortSignal },
): Promise<{ chosen: Chosen[]; dropped: Want[] }> {
  const resolution = new Resolution(runner, supply, builder);
  for (const one of held) resolution.keep(one.offer, one);
  for (const { name, sdist } of state.lock?.lacking ?? []) {
    if (fresh.some(({ requirement, skill }) => !skill && requirementName(requirement) === name)) continue;
    const [offer] = sdist ? offerOf(sdist.file, locationOf(state.dir, sdist.origin), { hashes: sdist.hashes }) : [];
    if (!offer) throw new Error(`pylock.toml has neither a wheel of ${name} for the sandbox nor its source release.`);
    resolution.insistOn(offer);
  }
  for (const want of fresh) if (want.offer && !want.native) resolution.insistOn(want.offer);
  if (upgrade) await Promise.all(namesOf(fresh).map((name) => resolution.upgrade(name)));
  supply.progress.say("Resolving");
  const dropped: Want[] = [];
  for (;;) {
    const wants = all.filter((want) => !want.native && !dropped.includes(want));
    const outcome = await resolution.resolve(wants, signal);
    if (Array.isArray(outcome)) return { chosen: outcome, dropped };
    const lost = wants.filter((_, index) => culprits(outcome).includes(index));
    const why = explain(outcome, wants, resolution.obstacles, supply);
    const hostMayHaveIt = outcome.kind === "unavailable" && lost.length > 0;
    if (hostMayHaveIt && native) {
      supply.progress.say(`Left to the host's Python: ${namesOf(lost).join(", ")}. ${why.split(/(?<=\.) /, 1)}`);
      for (const want of lost) want.native = true;
      continue;
    }
    const advice = hostMayHaveIt ? " For a confined process, the host's Python may have one: add --native." : "";
    // Most skills have scripts that need only some of their packages, so one that cannot be had holds up no other.
    const canLose = (want: Want): unknown => want.skill && fresh.includes(want);
    if (lost.length === 0 || !lost.every(canLose)) throw new Error(`${why}${advice}\nNothing was changed.`);
    skip(
      why + advice,
      lost.some(({ optional }) => !optional),
    );
    dropped.push(...lost);
  }
}

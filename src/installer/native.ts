/** Chooses wheels for the host's Python, at the sandbox's versions wherever it has them. Nothing is built for it. */

import type { Runner } from "../contract/types.ts";
import { isWellKnown } from "../packages/known.ts";
import type { Request } from "../packages/lock.ts";
import { requirementName } from "../packages/names.ts";
import { isRemote } from "./client.ts";
import { culprits, explainForHost } from "./explain.ts";
import type { HostPython } from "./host-python.ts";
import { type Chosen, type Failure, Resolution } from "./resolve.ts";
import type { Asking, Want } from "./wants.ts";

export interface NativeNeeds {
  host: HostPython;
  /** All of the folder's requests, and those of them that this command makes. */
  wants: readonly Want[];
  fresh: readonly Want[];
  /** The wheels that the sandbox will have, and those that the host has now. */
  sandbox: readonly Chosen[];
  held: readonly Chosen[];
}

const nameOf = ({ requirement }: Request): string => requirementName(requirement) ?? "";

/** `dropped` are the requests that neither the sandbox nor the host can meet. */
export async function resolveNative(
  needs: NativeNeeds,
  runner: Runner,
  options: Asking & { upgrade?: boolean; signal?: AbortSignal },
): Promise<{ chosen: Chosen[]; dropped: Want[] }> {
  const { host, fresh, sandbox } = needs;
  const { supply, skip, signal } = options;
  supply.progress.say(`Resolving for ${host.target}`);
  const resolution = new Resolution(runner, supply, host);
  for (const one of [...needs.held, ...sandbox])
    if (host.takes([one.offer]).length > 0) resolution.keep(one.offer, one);
  const unsought = await keepPrivateNames(needs, resolution, options);
  for (const offer of host.takes(fresh.flatMap((want) => want.offer ?? []))) resolution.insistOn(offer);
  if (options.upgrade)
    await Promise.all(fresh.filter((want) => want.native).map((want) => resolution.upgrade(nameOf(want))));

  let pins = sandbox.map(({ wheel }): Want => ({ requirement: `${wheel.name}==${wheel.version}`, constraint: true }));
  const dropped: Want[] = [];
  for (let wants = [...needs.wants]; ; ) {
    const outcome = await resolution.resolve([...wants, ...pins], signal);
    if (Array.isArray(outcome)) {
      noteOtherVersions(outcome, needs, supply.progress.say);
      return { chosen: outcome, dropped };
    }
    const looser = pins.filter((pin) => !namesIn(outcome).includes(nameOf(pin)));
    if (looser.length < pins.length) {
      pins = looser;
      continue;
    }
    const why = explainForHost(outcome, [...wants, ...pins], host.target, unsought);
    const lost = wants.filter((_, index) => culprits(outcome).includes(index));
    const canLose = (want: Want): unknown => !want.native || (want.skill && fresh.includes(want));
    if (lost.length === 0 || !lost.every(canLose)) throw new Error(`${why}\nNothing was changed.`);
    skip(
      why,
      lost.some((want) => fresh.includes(want) && !want.optional),
    );
    dropped.push(...lost.filter((want) => want.native));
    wants = wants.filter((want) => !lost.includes(want));
  }
}

/** The packages that could not be had, and those that need them. */
const namesIn = (failure: Failure): string[] =>
  failure.kind === "invalid" ? [] : failure.causes.flatMap(({ name, parent }) => [name, parent?.split(" ")[0] ?? ""]);

/**
 * A compiled wheel that came from a file or a private index may have a name that a stranger holds on the public one. So
 * an index is asked for it only if it has that very wheel too, or the name is well known, or the user typed it.
 */
async function keepPrivateNames(
  { host, fresh, sandbox }: NativeNeeds,
  resolution: Resolution,
  { supply }: Asking,
): Promise<string[]> {
  const unsought: string[] = [];
  for (const { wheel, offer } of sandbox) {
    const { name, file } = wheel;
    const isTyped = fresh.some((want) => !want.skill && !want.offer && nameOf(want) === name);
    const isPublic = isWellKnown(name) || Object.hasOwn(supply.distribution.packages, name);
    if (isTyped || isPublic || host.takes([offer]).length > 0) continue;
    if ((await supply.offers(name)).some((other) => other.file === file && isRemote(other.location))) continue;
    resolution.limitTo(name, host.takes(await supply.linked(name)));
    unsought.push(name);
  }
  return unsought;
}

function noteOtherVersions(chosen: Chosen[], { host, sandbox }: NativeNeeds, say: (line: string) => void): void {
  for (const { wheel } of chosen) {
    const other = sandbox.find((one) => one.wheel.name === wheel.name)?.wheel.version;
    if (other && other !== wheel.version)
      say(`${wheel.name} is ${other} in the sandbox, which ${host.target} cannot have, and ${wheel.version} there`);
  }
}

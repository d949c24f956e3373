/** Finds what a request runs, and checks it against the policy's pins. Each function may throw a `Refusal`. */

import type { EntryPoint } from "../contract/job.ts";
import type { Packages } from "../contract/packages.ts";
import { invalid } from "../contract/refusal.ts";
import { type Contents, contentsOfMount } from "../policy/digest.ts";
import type { Grant } from "../policy/grants.ts";
import { checkPackagesPin, checkPin } from "../policy/pins.ts";
import type { FoundSkill, Platform, Run } from "./platform.ts";
import { pluginEntry } from "./plugin.ts";
import { findEntry, notFound } from "./script.ts";

export interface Target {
  entry: EntryPoint;
  /** The skill that the run sees. */
  skill: FoundSkill | undefined;
  /** The same if the entry is that skill's script, and absent for code. */
  owner: FoundSkill | undefined;
  grant: Grant;
}

export function findSkill({ request, platform, event }: Run): FoundSkill | undefined {
  if (request.skill === undefined) return undefined;
  const skill = platform.findSkill(request.skill);
  if (!skill) throw notFound("There is no skill named", request.skill, platform.skillNames());
  if (event) event.skill = skill.name;
  return skill;
}

const contentsOf = async (
  platform: Platform,
  { mount, plugin }: FoundSkill,
  exact: boolean,
): Promise<Contents | undefined> =>
  mount.kind === "disk"
    ? platform.folderDigest?.({ dir: mount.root, plugin }, exact)
    : contentsOfMount(mount.files, platform.digest);

/** Gives the skill as its run may see it. That is a promise only if it is pinned, and the run must wait for its digest. */
export function verifySkill(run: Run, skill: FoundSkill): FoundSkill | Promise<FoundSkill> {
  const listed = run.platform.policy && run.platform.grants.grantsFor(skill);
  if (listed?.digests.length) return verifyPinned(run, skill, listed);
  if (run.event) run.skillDigest = contentsOf(run.platform, skill, false).then((contents) => contents?.digest);
  return skill;
}

async function verifyPinned(run: Run, skill: FoundSkill, listed: Grant): Promise<FoundSkill> {
  const contents = await contentsOf(run.platform, skill, true);
  const coversClutter = contents && listed.digests.includes(contents.digestWithClutter);
  run.skillDigest = Promise.resolve(coversClutter ? contents.digestWithClutter : contents?.digest);
  checkPin(skill.name, listed, contents);
  if (coversClutter || !contents) return skill;
  const { clutter, pluginClutter = [] } = contents;
  const mount = clutter.length > 0 ? { ...skill.mount, clutter } : skill.mount;
  return { ...skill, mount, unpinned: [...clutter, ...pluginClutter] };
}

export function findTarget({ request, platform, event }: Run, skill: FoundSkill | undefined): Target {
  const plugin = skill?.plugin;
  const entry = (plugin && request.script && pluginEntry(plugin, request.script)) || findEntry(skill, request);
  if (request.bash) return { entry, skill, owner: undefined, grant: platform.grants.grantsForBash() };
  if (!skill || entry.kind === "code")
    return { entry, skill, owner: undefined, grant: platform.grants.grantsForCode() };
  const shared = entry.kind === "script" && entry.inPlugin ? plugin : undefined;
  const script = shared ? `${shared.at}/${entry.path}` : entry.path;
  if (event) Object.assign(event, { script, scriptDigest: platform.digest((shared ?? skill).source.read(entry.path)) });
  return { entry, skill, owner: skill, grant: platform.grants.grantsFor(skill, script) };
}

/** The result is a promise only if the wheels must be read first. */
export function findPackages({ platform, event }: Run): Packages | undefined | Promise<Packages | undefined> {
  const verify = (packages: Packages | undefined): Packages | undefined => {
    checkPackagesPin(platform.policy?.policy.packages, packages?.digest);
    if (event && packages) event.packages = packages.wheels.map(({ name, version }) => `${name}==${version}`);
    return packages;
  };
  const found = platform.packages();
  return found instanceof Promise ? found.then(verify, (error: Error) => invalid(error.message)) : verify(found);
}

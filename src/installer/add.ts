import type { InstalledPackage } from "../contract/packages.ts";
import type { Runner } from "../contract/types.ts";
import { commit } from "../packages/commit.ts";
import { servedBy } from "../packages/known.ts";
import { type Locked, lockText, type Request } from "../packages/lock.ts";
import { requirementName } from "../packages/names.ts";
import { checkNoStrangers, combineOnDisk } from "../packages/scan.ts";
import { readState, type State } from "../packages/state.ts";
import { createRunner } from "../run/create.ts";
import { Builder } from "./build.ts";
import { isRemote, publicForm } from "./client.ts";
import { explain, hiddenNote } from "./explain.ts";
import { heldWheels, locationOf } from "./held.ts";
import { type FailedImport, importPackages } from "./imports.ts";
import { offerOf } from "./links.ts";
import { type Chosen, type Failure, Resolution } from "./resolve.ts";
import { keepResolverTools, resolverTools, toolRunner } from "./tools.ts";
import { type Asking, type Want, wantOf, wantsOfSkill } from "./wants.ts";

export interface AddOptions extends Asking {
  dir: string;
  requirements: readonly string[];
  skills: readonly { name: string; dir: string }[];
  /** Take the newest versions of what is asked for, though the folder's would do. */
  upgrade?: boolean;
  signal?: AbortSignal;
}

export interface Changes {
  added: InstalledPackage[];
  removed: InstalledPackage[];
  /** Those of `added` that were built from source, and so have no extensions. */
  built: InstalledPackage[];
  /** Those of `added` that cannot be imported. One is `asked` for if this command needs it by name. */
  failed: (FailedImport & { asked: boolean })[];
}

const brief = ({ name, version }: InstalledPackage): InstalledPackage => ({ name, version });

/** With nothing to add, it restores what the lock lists. The folder is not touched until all is fetched and checked. */
export async function addPackages(options: AddOptions): Promise<Changes> {
  const { dir, supply, signal } = options;
  let started: Promise<Runner> | undefined;
  const resolver = (): Promise<Runner> => {
    started ??= resolverTools(supply, dir).then(toolRunner);
    return started;
  };
  const { coming, removed, asked } = await changeFolder(options, resolver).finally(() =>
    started?.then((runner) => runner.close()),
  );
  await keepResolverTools(dir);
  const built = coming.filter(({ source }) => source).map(({ wheel }) => brief(wheel));
  for (const { name } of built) {
    const index = supply.hiddenBy.get(name);
    if (index) supply.progress.say(hiddenNote(name, index));
  }
  const changes = { added: coming.map(({ wheel }) => brief(wheel)), removed, built };
  if (coming.length === 0) return { ...changes, failed: [] };
  const runner = await createRunner({ skillDirs: [], packages: dir, workers: 1 });
  const wheels = coming.map(({ wheel }) => wheel);
  const failed = await importPackages(runner, wheels, supply.progress.say, signal).finally(() => runner.close());
  return { ...changes, failed: failed.map((failure) => ({ ...failure, asked: asked.includes(failure.name) })) };
}

async function changeFolder(
  options: AddOptions,
  resolver: () => Promise<Runner>,
): Promise<{ coming: Chosen[]; removed: InstalledPackage[]; asked: string[] }> {
  const { dir, requirements, skills, supply, signal } = options;
  const state = readState(dir);
  const typed = requirements.map((text) => wantOf(text, process.cwd()));
  const restoring = typed.length + skills.length === 0;
  if (restoring && !state.lock && state.files.length === 0)
    throw new Error(`${dir} has no pylock.toml to restore from. Name a package, or a skill with --for.`);
  if (state.lock)
    checkNoStrangers(
      dir,
      state.files.filter((file) => !typed.some(({ offer }) => offer?.file === file)),
      state.lock,
    );

  const builder = new Builder(resolver, supply, signal);
  const held = await heldWheels(state, supply, builder, typed);
  const isComplete = restoring && state.lock?.lacking.length === 0;
  const resolved = isComplete ? undefined : await resolveAll(state, held, typed, await resolver(), builder, options);
  const chosen = resolved?.chosen ?? held;
  combineOnDisk(chosen.map(({ wheel }) => wheel));
  const packages = chosen.map(({ wheel: { name, version, file, digest }, offer, dependencies, source }): Locked => {
    const before = state.lock?.packages.find(({ sha256 }) => sha256 === digest)?.origin;
    const origin = before ?? (isRemote(offer.location) ? publicForm(offer.location) : offer.file);
    return { name, version, file, sha256: digest, origin, dependencies, source };
  });
  const coming = chosen.filter((one) => !held.some(({ path, present }) => present && path === one.path));
  const going = state.files.filter((file) => !packages.some((entry) => entry.file === file));
  signal?.throwIfAborted();
  const lock = resolved && lockText({ packages, requests: resolved.requests });
  commit(dir, { base: state.lock, coming: coming.map(({ path }) => path), going, lock });
  const removed = held.filter(({ wheel }) => going.includes(wheel.file));
  return { coming, removed: removed.map(({ wheel }) => brief(wheel)), asked: resolved?.asked ?? [] };
}

const names = (wants: Want[]): string[] => wants.flatMap(({ requirement }) => requirementName(requirement) ?? []);

async function resolveAll(
  state: State,
  held: Chosen[],
  typed: Want[],
  runner: Runner,
  builder: Builder,
  options: AddOptions,
): Promise<{ chosen: Chosen[]; requests: Request[]; asked: string[] }> {
  const { skills, supply, signal, skip } = options;
  const fresh = [...typed];
  const read = new Set<string>();
  for (const { name, dir } of skills) {
    try {
      fresh.push(...(await wantsOfSkill(name, dir, runner, options)));
      read.add(name);
    } catch (error) {
      if (skills.length === 1 || signal?.aborted) throw error;
      skip((error as Error).message, true);
    }
  }
  // What a skill needs now replaces what it needed, and what the user asks for replaces what they asked of that name.
  const standing = (state.lock?.requests ?? held.map(({ wheel }): Request => ({ requirement: wheel.name }))).filter(
    ({ requirement, skill }) => (skill ? !read.has(skill) : !names(typed).includes(requirementName(requirement) ?? "")),
  );

  const resolution = new Resolution(runner, supply, builder);
  for (const one of held) resolution.keep(one.offer, one);
  for (const { name, sdist } of state.lock?.lacking ?? []) {
    if (names(typed).includes(name)) continue;
    const [offer] = sdist ? offerOf(sdist.file, locationOf(state.dir, sdist.origin), { hashes: sdist.hashes }) : [];
    if (!offer) throw new Error(`pylock.toml has neither a wheel of ${name} for the sandbox nor its source release.`);
    resolution.insistOn(offer);
  }
  for (const { offer } of fresh) if (offer) resolution.insistOn(offer);
  if (options.upgrade) await Promise.all(names(fresh).map((name) => resolution.upgrade(name)));
  const needed = names(fresh.filter(({ optional, constraint }) => !optional && !constraint));
  const asked = needed.flatMap((name) => [name, servedBy(name) ?? name]);
  supply.progress.say("Resolving");
  for (let wants: Want[] = [...standing, ...fresh]; ; ) {
    const outcome = await resolution.resolve(wants, signal);
    if (Array.isArray(outcome)) return { chosen: outcome, requests: wants, asked };
    const why = explain(outcome, wants, resolution.obstacles, supply);
    const lost = wants.filter((_, index) => culprits(outcome).includes(index));
    // Most skills have scripts that need only some of their packages, so one that cannot be had holds up no other.
    const canLose = (want: Want): unknown => want.skill && fresh.includes(want);
    if (lost.length === 0 || !lost.every(canLose)) throw new Error(`${why}\nNothing was changed.`);
    skip(
      why,
      lost.some(({ optional }) => !optional),
    );
    wants = wants.filter((want) => !lost.includes(want));
  }
}

/** The requests without which the rest might be met. In a conflict, that is for the user to say. */
function culprits(failure: Failure): number[] {
  if (failure.kind === "invalid") return [failure.request];
  return failure.kind === "unavailable" ? (failure.causes[0]?.requests ?? []) : [];
}

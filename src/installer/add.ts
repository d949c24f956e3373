import { basename } from "node:path";
import type { InstalledPackage } from "../contract/packages.ts";
import type { Runner } from "../contract/types.ts";
import { commit } from "../packages/commit.ts";
import { NATIVE_FOLDER, NPM_FOLDER, PackageFolder } from "../packages/folder.ts";
import { servedBy } from "../packages/known.ts";
import { type Listed, listLock, listWheel } from "../packages/listing.ts";
import { type Lock, type Locked, lockedFiles, lockText, type NpmLock, type Request } from "../packages/lock.ts";
import { isNpmRequirement } from "../packages/npm-lock.ts";
import { packagesCommand } from "../packages/remedy.ts";
import { checkNoStrangers, combineOnDisk } from "../packages/scan.ts";
import { readState, type State } from "../packages/state.ts";
import { startRunner } from "../run/create.ts";
import { Builder } from "./build.ts";
import { isRemote, publicForm } from "./client.ts";
import { hiddenNote } from "./explain.ts";
import { type Held, heldNative, heldWheels } from "./held.ts";
import { findHostPython, type HostPython } from "./host-python.ts";
import { type FailedImport, importPackages, unpackForProcesses } from "./imports.ts";
import { resolveNative } from "./native.ts";
import { Npm, parseTyped } from "./npm.ts";
import { keyOf } from "./proposals.ts";
import type { Chosen } from "./resolve.ts";
import { resolveSandbox } from "./sandbox.ts";
import { keepResolverTools, packagingWheel, resolverTools, toolRunner } from "./tools.ts";
import { type Asking, namesOf, type Want, wantOf, wantsOfSkill } from "./wants.ts";

export interface AddOptions extends Asking {
  dir: string;
  requirements: readonly string[];
  skills: readonly { name: string; dir: string }[];
  /** Take the newest versions of what is asked for, though the folder's would do. */
  upgrade?: boolean;
  signal?: AbortSignal;
}

export interface Changes {
  added: Listed[];
  removed: Listed[];
  /** Those of `added` that were built from source, and so have no extensions. */
  built: InstalledPackage[];
  /** Those of `added` that cannot be imported. One is `asked` for if this command needs it by name. */
  failed: (FailedImport & { asked: boolean })[];
}

/** What the folder is to hold, with all of it fetched. */
interface Plan {
  lock: Lock;
  /** Only a restore leaves the lock's text as it is. */
  relock: boolean;
  /** The wheels and the paths of tarballs that the folder lacks. */
  coming: { sandbox: Chosen[]; native: Chosen[]; npm: string[] };
  /** The sandbox's wheels as they were. */
  held: Held[];
  /** The names that this command cannot do without. */
  asked: string[];
}

/** What the steps of one command share. */
interface Work extends AddOptions {
  state: State;
  /** Started when it is first needed. */
  resolver(): Promise<Runner>;
  builder: Builder;
}

/** With nothing to add, it restores what the lock lists. The folder is not touched until all is fetched and checked. */
export async function addPackages(options: AddOptions): Promise<Changes> {
  const { dir, requirements, skills, supply, signal } = options;
  if ((options.native || requirements.some(isNpmRequirement)) && process.platform !== "linux")
    throw new Error("--native and npm: packages are for confined processes, which only Linux has.");
  let started: Promise<Runner> | undefined;
  const resolver = (): Promise<Runner> => {
    started ??= resolverTools(supply, dir).then(toolRunner);
    return started;
  };
  const state = readState(dir);
  // Once a folder has the host's wheels, they are kept in step with the sandbox's.
  const native = options.native || state.lock?.native !== undefined;
  const work: Work = { ...options, native, state, resolver, builder: new Builder(resolver, supply, signal) };
  const namesNothing = requirements.length + skills.length === 0;
  if (namesNothing && !state.lock && state.files.length === 0)
    throw new Error(`${dir} has no pylock.toml to restore from. Name a package, or a skill with --for.`);

  const whole = namesNothing && !options.native && state.lock?.lacking.length === 0 ? state.lock : undefined;
  const plan = await (whole ? restore(whole, work) : resolveAll(work)).finally(() =>
    started?.then((runner) => runner.close()),
  );
  signal?.throwIfAborted();
  const changes = carryOut(plan, state);
  await keepResolverTools(dir);
  return { ...changes, ...(await tryOut(plan, work)) };
}

const lackedOf = (chosen: readonly Chosen[], held: readonly Held[]): Chosen[] =>
  chosen.filter(({ wheel }) => !held.some((one) => one.present && one.wheel.digest === wheel.digest));

async function restore(lock: Lock, { state, supply, builder, signal }: Work): Promise<Plan> {
  checkNoStrangers(state.dir, state.files, lock);
  const held = await heldWheels(state, supply, builder, []);
  const native = await heldNative(state, supply, builder, []);
  combineOnDisk(held.map(({ wheel }) => wheel));
  const npm = await new Npm(supply, signal).fetch(lock.npm?.tree ?? {}, state.dir);
  const coming = { sandbox: lackedOf(held, held), native: lackedOf(native, native), npm };
  return { lock, relock: false, coming, held, asked: [] };
}

async function resolveAll(work: Work): Promise<Plan> {
  const { state, requirements, supply, builder, signal } = work;
  const typed = requirements.map((text) => wantOf(text, process.cwd(), work.native));
  const strangers = state.files.filter((file) => !typed.some(({ offer }) => offer?.file === file));
  if (state.lock) checkNoStrangers(state.dir, strangers, state.lock);
  const host = work.native ? await hostPython(work) : undefined;
  const held = await heldWheels(state, supply, builder, typed);
  const { fresh, stands } = await gatherWants(typed, work);

  const isForNode = ({ requirement }: Want): boolean => isNpmRequirement(requirement);
  const npm = await resolveNpm(fresh.filter(isForNode), stands, work);
  const standing = state.lock?.requests ?? held.map(({ wheel }): Request => ({ requirement: wheel.name }));
  // They are copied, since resolving marks them, and the lock is compared with how it was read.
  let wants: Want[] = [...structuredClone(standing.filter(stands)), ...fresh.filter((want) => !isForNode(want))];
  const resolver = await work.resolver();
  const sandbox = await resolveSandbox({ state, wants, fresh, held }, resolver, builder, work);
  wants = wants.filter((want) => !sandbox.dropped.includes(want));

  const heldByHost = host ? await heldNative(state, supply, builder, typed, host) : [];
  const native =
    host && (await resolveNative({ host, wants, fresh, sandbox: sandbox.chosen, held: heldByHost }, resolver, work));
  const lock: Lock = {
    packages: lockWheels(sandbox.chosen, state.lock),
    lacking: [],
    requests: wants.filter((want) => !native?.dropped.includes(want)),
    native: host && native && { target: host.target, packages: lockWheels(native.chosen, state.lock) },
    npm,
  };
  const coming = {
    sandbox: lackedOf(sandbox.chosen, held),
    native: lackedOf(native?.chosen ?? [], heldByHost),
    npm: await new Npm(supply, signal).fetch(npm?.tree ?? {}, state.dir),
  };
  const needed = namesOf(fresh.filter(({ optional, constraint }) => !optional && !constraint));
  return { lock, relock: true, coming, held, asked: needed.flatMap((name) => [name, servedBy(name) ?? name]) };
}

async function hostPython({ dir, supply, state }: Work): Promise<HostPython> {
  try {
    if (process.platform !== "linux") throw new Error("Only Linux has confined processes.");
    return await findHostPython(await packagingWheel(supply, dir));
  } catch (error) {
    if (!state.lock?.native) throw error;
    const remedy = `To keep only the sandbox's: ${packagesCommand("remove --native", dir)}`;
    throw new Error(`${dir} also has wheels for the host's Python. ${(error as Error).message} ${remedy}`);
  }
}

/** What a skill needs now replaces what it needed, and what the user asks for replaces what they asked of that name. */
async function gatherWants(typed: Want[], work: Work): Promise<{ fresh: Want[]; stands(request: Request): boolean }> {
  const { skills, signal, skip, native } = work;
  const fresh = [...typed];
  const read = new Set<string>();
  for (const { name, dir } of skills) {
    try {
      fresh.push(...(await wantsOfSkill(name, dir, await work.resolver(), work)));
      read.add(name);
    } catch (error) {
      if (skills.length === 1 || signal?.aborted) throw error;
      skip((error as Error).message, true);
    }
  }
  const stands = ({ requirement, skill }: Request): boolean =>
    skill
      ? !read.has(skill) || (!native && isNpmRequirement(requirement))
      : !typed.some((want) => keyOf(want.requirement) === keyOf(requirement));
  return { fresh, stands };
}

/** npm runs only if what is asked of it has changed. */
async function resolveNpm(
  fresh: Want[],
  stands: (request: Request) => boolean,
  work: Work,
): Promise<NpmLock | undefined> {
  const { state, supply, signal, upgrade } = work;
  const before = state.lock?.npm;
  const requests = [...(before?.requests.filter(stands) ?? []), ...fresh];
  if (requests.length === 0) return undefined;
  if (fresh.length === 0 && requests.length === before?.requests.length) return before;
  supply.progress.say("Resolving with npm");
  const upgraded = upgrade ? fresh.map(({ requirement }) => parseTyped(requirement).name) : [];
  return new Npm(supply, signal).resolve(requests, before?.tree ?? {}, upgraded).catch((error: Error) => {
    throw signal?.aborted ? error : new Error(`${error.message}\nNothing was changed.`);
  });
}

function lockWheels(chosen: readonly Chosen[], before: Lock | undefined): Locked[] {
  combineOnDisk(chosen.map(({ wheel }) => wheel));
  const known = [...(before?.packages ?? []), ...(before?.native?.packages ?? [])];
  return chosen.map(({ wheel: { name, version, file, digest }, offer, dependencies, source }) => {
    const earlier = known.find(({ sha256 }) => sha256 === digest)?.origin;
    const origin = earlier ?? (isRemote(offer.location) ? publicForm(offer.location) : offer.file);
    return { name, version, file, sha256: digest, origin, dependencies, source };
  });
}

function carryOut({ lock, relock, coming, held }: Plan, state: State): Pick<Changes, "added" | "removed"> {
  const into = (folder: string, paths: string[]): [string, string][] =>
    paths.map((path) => [folder ? `${folder}/${basename(path)}` : basename(path), path]);
  const files = new Map([
    ...into(
      "",
      coming.sandbox.map(({ path }) => path),
    ),
    ...into(
      NATIVE_FOLDER,
      coming.native.map(({ path }) => path),
    ),
    ...into(NPM_FOLDER, coming.npm),
  ]);
  const kept = lockedFiles(lock);
  const going = [...new Set([...state.files, ...lockedFiles(state.lock)])].filter((file) => !kept.includes(file));
  commit(state.dir, { base: state.lock, coming: files, going, lock: relock ? lockText(lock) : undefined });
  const before = state.lock ? listLock(state.lock) : held.map(({ wheel }) => listWheel(wheel));
  const brief = ({ file, sha256, ...rest }: (typeof before)[number]): Listed => rest;
  return {
    added: listLock(lock)
      .filter(({ file }) => files.has(file))
      .map(brief),
    removed: before.filter(({ file }) => going.includes(file)).map(brief),
  };
}

/** Imports what came for the sandbox, and unpacks what came for processes, so that no first run has to wait. */
async function tryOut(
  { lock, coming, asked }: Plan,
  { dir, supply, signal }: Work,
): Promise<Pick<Changes, "built" | "failed">> {
  const { say } = supply.progress;
  const built = coming.sandbox
    .filter(({ source }) => source)
    .map(({ wheel: { name, version } }) => ({ name, version }));
  for (const { name } of built) {
    const index = supply.hiddenBy.get(name);
    if (index) say(hiddenNote(name, index));
  }
  for (const [path, { tarball, hasInstallScript }] of Object.entries(lock.npm?.tree ?? {})) {
    if (hasInstallScript && coming.npm.some((one) => basename(one) === tarball?.file))
      say(
        `The install script of ${path.replace(/^.*node_modules\//, "npm:")} was not run. What it would fetch or build is missing.`,
      );
  }
  if (coming.native.length + coming.npm.length > 0) await unpackForProcesses(new PackageFolder(dir), say);
  if (coming.sandbox.length === 0) return { built, failed: [] };
  const runner = await startRunner({ skillDirs: [], packages: dir, workers: 1 }, { shortLived: true });
  const wheels = coming.sandbox.map(({ wheel }) => wheel);
  const failed = await importPackages(runner, wheels, say, signal).finally(() => runner.close());
  return { built, failed: failed.map((failure) => ({ ...failure, asked: asked.includes(failure.name) })) };
}

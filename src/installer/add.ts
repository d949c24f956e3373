import { auditorDir } from "../authoring/audit.ts";
import type { InstalledPackage } from "../contract/packages.ts";
import { commit } from "../packages/commit.ts";
import { type Locked, lockText, type Request } from "../packages/lock.ts";
import { requirementName } from "../packages/names.ts";
import { checkNoStrangers, combineOnDisk } from "../packages/scan.ts";
import { readState, type State } from "../packages/state.ts";
import { packagePath } from "../paths.ts";
import { createRunner } from "../run/create.ts";
import { isRemote, publicForm } from "./client.ts";
import { explain } from "./explain.ts";
import { heldWheels } from "./held.ts";
import { type Chosen, type Failure, Resolution } from "./resolve.ts";
import { resolverTools } from "./tools.ts";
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
}

const resolverDir = packagePath("src/installer/resolver");
const brief = ({ name, version }: InstalledPackage): InstalledPackage => ({ name, version });

/** With nothing to add, it restores what the lock lists. The folder is not touched until all is fetched and checked. */
export async function addPackages(options: AddOptions): Promise<Changes> {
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

  const held = await heldWheels(state, supply, typed);
  const resolved = restoring && state.lock ? undefined : await resolveAll(state, held, typed, options);
  const chosen = resolved?.chosen ?? held;
  combineOnDisk(chosen.map(({ wheel }) => wheel));
  const packages = chosen.map(({ wheel: { name, version, file, digest }, offer, dependencies }): Locked => {
    const before = state.lock?.packages.find(({ sha256 }) => sha256 === digest)?.origin;
    const origin = before ?? (isRemote(offer.location) ? publicForm(offer.location) : file);
    return { name, version, file, sha256: digest, origin, dependencies };
  });
  const coming = chosen.filter((one) => !held.some(({ path, present }) => present && path === one.path));
  const going = state.files.filter((file) => !packages.some((entry) => entry.file === file));
  signal?.throwIfAborted();
  const lock = resolved && lockText({ packages, requests: resolved.requests });
  commit(dir, { base: state.lock, coming: coming.map(({ path }) => path), going, lock });
  const removed = held.filter(({ wheel }) => going.includes(wheel.file));
  return { added: coming.map(({ wheel }) => brief(wheel)), removed: removed.map(({ wheel }) => brief(wheel)) };
}

async function resolveAll(
  state: State,
  held: Chosen[],
  typed: Want[],
  options: AddOptions,
): Promise<{ chosen: Chosen[]; requests: Request[] }> {
  const { skills, supply, signal, skip } = options;
  const packages = await resolverTools(supply);
  const runner = await createRunner({ skillDirs: [resolverDir, auditorDir], packages, workers: 1 });
  try {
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
    const names = (wants: Want[]): string[] => wants.flatMap(({ requirement }) => requirementName(requirement) ?? []);
    // What a skill needs now replaces what it needed, and what the user asks for replaces what they asked of that name.
    const standing = (state.lock?.requests ?? held.map(({ wheel }): Request => ({ requirement: wheel.name }))).filter(
      ({ requirement, skill }) =>
        skill ? !read.has(skill) : !names(typed).includes(requirementName(requirement) ?? ""),
    );

    const resolution = new Resolution(runner, supply);
    for (const one of held) resolution.keep(one.offer, one);
    for (const { offer } of fresh) if (offer) resolution.insistOn(offer);
    if (options.upgrade) await Promise.all(names(fresh).map((name) => resolution.upgrade(name)));
    supply.progress.say("Resolving");
    for (let wants: Want[] = [...standing, ...fresh]; ; ) {
      const outcome = await resolution.resolve(wants, signal);
      if (Array.isArray(outcome)) return { chosen: outcome, requests: wants };
      const why = explain(outcome, wants, resolution.unreachable, supply.settings.indexes.length > 0);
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
  } finally {
    await runner.close();
  }
}

/** The requests without which the rest might be met. In a conflict, that is for the user to say. */
function culprits(failure: Failure): number[] {
  if (failure.kind === "invalid") return [failure.request];
  return failure.kind === "unavailable" ? (failure.causes[0]?.requests ?? []) : [];
}

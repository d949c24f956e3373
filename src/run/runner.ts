import type { Backend, Outcome } from "../contract/backend.ts";
import { Errno } from "../contract/errno.ts";
import { type Job, type Mount, skillFolder, skillPath } from "../contract/job.ts";
import type { Limits } from "../contract/limits.ts";
import type { InstalledPackage, Packages } from "../contract/packages.ts";
import { invalid, Refusal } from "../contract/refusal.ts";
import type { BackendName, OutputListener, RunEvent, Runner, RunRequest, RunResult } from "../contract/types.ts";
import { holdsSecrets } from "../files/private.ts";
import type { Source } from "../files/source.ts";
import { applyGrant } from "../policy/admission.ts";
import type { OpenTransport } from "../policy/broker/transport.ts";
import { digestOfMount } from "../policy/digest.ts";
import { allowanceOf, type Grant, type Grants } from "../policy/grants.ts";
import { checkPackagesPin, checkPin } from "../policy/pins.ts";
import type { LoadedPolicy } from "../policy/types.ts";
import { CLOSED } from "./failure.ts";
import { fitsSandbox, trySandbox } from "./fallback.ts";
import { findWheels, judge, refuseDeclared } from "./judge.ts";
import { describeLanguage, type Terms } from "./needs.ts";
import type { CommonOptions } from "./options.ts";
import { addPlugin, type FoundPlugin, pluginEntry } from "./plugin.ts";
import { recordOf } from "./record.ts";
import { readRequest } from "./request.ts";
import { notStarted } from "./result.ts";
import { addNamedFiles, explainBareNames, explainLinks, findEntry, notFound } from "./script.ts";

export interface FoundSkill {
  name: string;
  /** The real path of its folder, or for a skill in memory, that folder's name. */
  root: string;
  mount: Mount;
  source: Source;
  plugin?: FoundPlugin;
}

export interface Route {
  name: BackendName;
  backend: Backend;
  /** Confinement, for a job that the sandbox turns out not to be enough for. */
  fallback?: Backend;
}

/** What a runner needs from the platform that it is on. */
export interface Platform {
  findSkill(name: string): FoundSkill | undefined;
  skillNames(): string[];
  /** The wheels as they are now. It is a promise only if they must be read first, or cannot be used. */
  packages(): Packages | Promise<Packages | undefined> | undefined;
  /** Completes a `skillcell packages` command for those wheels, if they are in a folder. */
  packagesCommand?: (words: string) => string;
  policy: LoadedPolicy | undefined;
  grants: Grants;
  /** The digest of a skill on disk, unless some file cannot be read. Only a pin needs it `exact`. */
  folderDigest?(skill: { dir: string; plugin?: { dir: string } }, exact: boolean): Promise<string | undefined>;
  /** The folders of a plugin's other skills that the policy does not allow. */
  refusedBeside?(own: string, plugin: FoundPlugin): Promise<string[]>;
  openTransport: OpenTransport;
  /** Where records go besides `onRun`. */
  channel?: { hasSubscribers: boolean; publish(event: RunEvent): void };
  /** May throw a `Refusal`. */
  backendFor(job: Job, grant: Grant): Route;
  /** Called before a request has an effect that running it again would repeat. It may throw a `Refusal`. */
  beforeEffect?(request: RunRequest, backend: BackendName): Promise<void>;
  /** SHA-256, in hex. */
  digest(bytes: Uint8Array): string;
  close(): Promise<void>;
}

/** The runner of every platform: it makes a job of a request, picks a backend and words the outcome. */
export function assembleRunner(platform: Platform, limits: Limits, options: CommonOptions): Runner {
  const { onRun, onRefusal = "fail", functions = {} } = options;
  const { policy, grants, channel, digest, openTransport } = platform;
  const policyDigest = policy && `sha256:${digest(policy.bytes)}`;
  let closing: Promise<void> | undefined;

  function findSkill(name: string): FoundSkill {
    const skill = platform.findSkill(name);
    if (!skill) throw notFound("There is no skill named", name, platform.skillNames());
    return skill;
  }

  const digestOf = async ({ mount, plugin }: FoundSkill, exact: boolean): Promise<string | undefined> =>
    mount.kind === "disk"
      ? platform.folderDigest?.({ dir: mount.root, plugin }, exact)
      : digestOfMount(mount.files, digest);

  /** `event` is filled in with what the run's record needs, if anyone wants that. */
  async function execute(request: RunRequest, event?: Partial<RunEvent>): Promise<RunResult> {
    let chosen: BackendName = "sandbox";
    let skillDigest: Promise<string | undefined> | undefined;
    try {
      if (closing) throw new Refusal("closed", CLOSED);
      const inputs = readRequest(request, limits, options);
      const skill = request.skill === undefined ? undefined : findSkill(request.skill);
      if (skill && event) event.skill = skill.name;
      const listed = skill && policy && grants.grantsFor(skill);
      const pinned = Boolean(listed?.digests.length);
      // A log can wait for the digest until the run is over. A pin cannot.
      skillDigest = skill && (pinned || event) ? digestOf(skill, pinned) : undefined;
      if (skill && listed && pinned) checkPin(skill.name, listed, await skillDigest);
      const plugin = skill?.plugin;
      const entry = (plugin && request.script && pluginEntry(plugin, request.script)) || findEntry(skill, request);
      const shared = entry.kind === "script" && entry.inPlugin ? plugin : undefined;
      const script = entry.kind === "code" ? "" : shared ? `${shared.at}/${entry.path}` : entry.path;
      let fromSkill: string[] | undefined;
      if (skill && entry.kind !== "code") {
        if (request.argv?.length) fromSkill = addNamedFiles(skill.source, inputs);
        if (event) Object.assign(event, { script, scriptDigest: digest((shared ?? skill).source.read(entry.path)) });
      }
      const grant = skill && entry.kind !== "code" ? grants.grantsFor(skill, script) : grants.grantsForCode();
      const mount = skill && (entry.kind === "code" ? { ...skill.mount, publicOnly: true } : skill.mount);
      let packages = platform.packages();
      if (packages instanceof Promise) packages = await packages.catch((error: Error) => invalid(error.message));
      checkPackagesPin(policy?.policy.packages, packages?.digest);
      if (event && packages) event.packages = packages.wheels.map(({ name, version }) => `${name}==${version}`);
      // Field by field, since V8 is slow to add to an object that began as a copy.
      const { argv, env, stdin, files, tmpFiles, deadline, inputTimeMs, replay } = inputs;
      const { now, seed, entropy } = replay;
      const job: Job = {
        argv,
        env,
        stdin,
        files,
        tmpFiles,
        inputTimeMs,
        deadline,
        now,
        seed,
        entropy,
        entry,
        skill: skill?.name,
        mounts: skill && mount ? { [skillPath(skill.name)]: mount } : {},
        packages,
        signal: request.signal,
        onOutput: request.onOutput && harmless(request.onOutput),
      };
      if (plugin) addPlugin(job, plugin, policy && (await platform.refusedBeside?.(skill.root, plugin)));
      const beforeEffect = (): Promise<void> | undefined => platform.beforeEffect?.(request, "sandbox");
      const brokered = applyGrant(job, request, { grant, functions, limits, digest, openTransport, beforeEffect });
      // Otherwise a request's own module would run as the script, and read what `code` may not.
      if (env.PYTHONPATH && skill && entry.kind !== "code") job.sealed ||= holdsSecrets(skill.source);
      const attempt = async (name: BackendName, backend: Backend, job: Job): Promise<Outcome> => {
        chosen = name;
        if (name !== "sandbox" && platform.beforeEffect) await platform.beforeEffect(request, name);
        const outcome = await backend.run(job);
        if (skill && entry.kind !== "code" && outcome.missingModules?.length)
          await refuseDeclared(outcome, skill.source);
        return outcome;
      };
      const { name, backend, fallback } = platform.backendFor(job, grant);
      if (name !== "sandbox" && request.journal) invalid('"journal" replays a sandbox run, but this is a process.');
      let outcome: Outcome;
      if (name === "sandbox" && !fitsSandbox(job)) throw new Refusal("needs_process", describeLanguage(job));
      if (fallback && !request.journal) {
        const next = await trySandbox(job, (first) => attempt(name, backend, first));
        outcome = "ending" in next ? next : await attempt("confined", fallback, next);
      } else outcome = await attempt(name, backend, job);
      brokered.broker?.addRefusals(outcome.refused);
      const terms: Terms = { backend: chosen, limits, onRefusal: grant.onRefusal ?? onRefusal };
      if (outcome.missingModules?.length && chosen === "sandbox") {
        const own = skill && entry.kind !== "code" ? { source: skill.source, dir: skillFolder(job) } : undefined;
        terms.wheels = await findWheels(outcome, { command: platform.packagesCommand, skill: own });
      }
      const result = judge(outcome, job, terms, replay);
      if (result.replay && brokered.broker?.journal.length) result.replay.journal = [...brokered.broker.journal];
      if (event && brokered.broker) Object.assign(event, brokered.broker.account(result.refused));
      if (skill && chosen === "sandbox") explainLinks(result, skill.source);
      if (fromSkill?.length) result.fromSkill = fromSkill;
      if (skill && fromSkill) explainBareNames(result, inputs, skill.source);
      if (event && outcome.used) event.used = outcome.used;
      return result;
    } catch (error) {
      if (error instanceof Refusal) return notStarted({ code: error.code, message: error.message }, chosen);
      if (error instanceof Errno) {
        return notStarted({
          code: "not_found",
          message: `The files of "${request.skill}" cannot be read. Check their permissions.`,
        });
      }
      return notStarted({ code: "crashed", message: `The run could not start: ${(error as Error).message}` }, chosen);
    } finally {
      if (event && skillDigest) event.skillDigest = await skillDigest;
    }
  }

  async function executeAndReport(request: RunRequest): Promise<RunResult> {
    const started = performance.now();
    const found: Partial<RunEvent> = policyDigest ? { policyDigest } : {};
    const result = await execute(request, found);
    const event = recordOf(request, result, found, performance.now() - started);
    channel?.publish(event);
    try {
      onRun?.(event);
    } catch (error) {
      console.error("skillcell: onRun threw:", error);
    }
    return result;
  }

  const close = (): Promise<void> => {
    closing ??= platform.close();
    return closing;
  };
  return {
    limits: Object.freeze({ ...limits }),
    ...(policy && { allows: allowanceOf(policy.policy) }),
    run: (request) => (onRun || channel?.hasSubscribers ? executeAndReport(request) : execute(request)),
    packages: async () => listOf(await platform.packages()),
    get knownPackages() {
      const packages = platform.packages();
      if (!(packages instanceof Promise)) return listOf(packages);
      // The next run says what is wrong with them.
      packages.catch(() => {});
      return undefined;
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}

const listOf = (packages: Packages | undefined): InstalledPackage[] =>
  packages?.wheels.map(({ name, version }) => ({ name, version })) ?? [];

/** A listener that throws or rejects is still given the rest, and its first error is logged. */
export function harmless(listener: OutputListener): OutputListener {
  let logged = false;
  const log = (error: unknown): void => {
    if (!logged) console.error("skillcell: onOutput threw:", error);
    logged = true;
  };
  return (stream, bytes) => void (async () => listener(stream, bytes))().catch(log);
}

import type { Backend, Outcome } from "../contract/backend.ts";
import { Errno } from "../contract/errno.ts";
import { type Job, type Mount, skillFolder, skillPath } from "../contract/job.ts";
import type { Limits } from "../contract/limits.ts";
import type { Packages } from "../contract/packages.ts";
import type { BackendName, OutputListener, RunEvent, Runner, RunRequest, RunResult } from "../contract/types.ts";
import type { Source } from "../files/source.ts";
import { CLOSED } from "./failure.ts";
import { fitsSandbox, trySandbox } from "./fallback.ts";
import { findWheels, judge, refuseDeclared, type Terms } from "./judge.ts";
import { describeLanguage } from "./needs.ts";
import type { CommonOptions } from "./options.ts";
import { invalid, Refusal } from "./refusal.ts";
import { readRequest } from "./request.ts";
import { notStarted } from "./result.ts";
import { addNamedFiles, findEntry, notFound } from "./script.ts";

export interface FoundSkill {
  name: string;
  mount: Mount;
  source: Source;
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
  /** May throw a `Refusal`. */
  backendFor(job: Job): Route;
  /** Called before a request has an effect that running it again would repeat. It may throw a `Refusal`. */
  beforeEffect?(request: RunRequest): Promise<void>;
  /** SHA-256, in hex. */
  digest(bytes: Uint8Array): string;
  close(): Promise<void>;
}

/** The runner of every platform: it makes a job of a request, picks a backend and words the outcome. */
export function assembleRunner(platform: Platform, limits: Limits, options: CommonOptions): Runner {
  const { onRun, onRefusal = "fail", deterministic } = options;
  let closing: Promise<void> | undefined;

  function findSkill(name: string): FoundSkill {
    const skill = platform.findSkill(name);
    if (!skill) throw notFound("There is no skill named", name, platform.skillNames());
    return skill;
  }

  async function execute(request: RunRequest, event: Partial<RunEvent>): Promise<RunResult> {
    let chosen: BackendName = "sandbox";
    try {
      if (closing) throw new Refusal("closed", CLOSED);
      const inputs = readRequest(request, limits, deterministic);
      const skill = request.skill === undefined ? undefined : findSkill(request.skill);
      const entry = findEntry(skill, request);
      if (skill && entry.kind !== "code") {
        if (request.argv?.length) addNamedFiles(skill.source, inputs);
        const script = entry.path;
        if (onRun) Object.assign(event, { script, scriptDigest: platform.digest(skill.source.read(script)) });
      }
      if (skill) event.skill = skill.name;
      const { budget: _, ...given } = inputs;
      const mount = skill && (entry.kind === "code" ? { ...skill.mount, publicOnly: true } : skill.mount);
      let packages = platform.packages();
      if (packages instanceof Promise) packages = await packages.catch((error: Error) => invalid(error.message));
      const job: Job = {
        ...given,
        entry,
        skill: skill?.name,
        mounts: skill && mount ? { [skillPath(skill.name)]: mount } : {},
        packages,
        signal: request.signal,
        onOutput: request.onOutput && harmless(request.onOutput),
        journal: [],
      };
      const attempt = async (name: BackendName, backend: Backend, job: Job): Promise<Outcome> => {
        chosen = name;
        if (name !== "sandbox" && platform.beforeEffect) await platform.beforeEffect(request);
        const outcome = await backend.run(job);
        if (skill && entry.kind !== "code" && outcome.missingModules?.length)
          await refuseDeclared(outcome, skill.source);
        return outcome;
      };
      const { name, backend, fallback } = platform.backendFor(job);
      let outcome: Outcome;
      if (name === "sandbox" && !fitsSandbox(job)) throw new Refusal("needs_process", describeLanguage(job));
      if (fallback && !("journal" in request && request.journal)) {
        const next = await trySandbox(job, (first) => attempt(name, backend, first));
        outcome = "ending" in next ? next : await attempt("confined", fallback, next);
      } else outcome = await attempt(name, backend, job);
      const terms: Terms = { backend: chosen, limits, onRefusal };
      if (outcome.missingModules?.length && chosen === "sandbox") {
        const own = skill && entry.kind !== "code" ? { source: skill.source, dir: skillFolder(job) } : undefined;
        terms.wheels = await findWheels(outcome, { command: platform.packagesCommand, skill: own });
      }
      return judge(outcome, job, terms);
    } catch (error) {
      if (error instanceof Refusal) return notStarted({ code: error.code, message: error.message }, chosen);
      if (error instanceof Errno) {
        return notStarted({
          code: "not_found",
          message: `The files of "${request.skill}" cannot be read. Check their permissions.`,
        });
      }
      return notStarted({ code: "crashed", message: `The run could not start: ${(error as Error).message}` }, chosen);
    }
  }

  async function executeAndReport(request: RunRequest): Promise<RunResult> {
    const started = performance.now();
    const found: Partial<RunEvent> = {};
    const result = await execute(request, found);
    const { backend, exitCode, denied } = result;
    const asked = { skill: nameIn(request?.skill), script: nameIn(request?.script ?? request?.module) };
    const outcome = result.error?.code ?? "ok";
    try {
      onRun?.({
        ...asked,
        ...found,
        backend,
        outcome,
        exitCode,
        durationMs: performance.now() - started,
        denied: [...denied],
      });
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
    run: onRun ? executeAndReport : (request) => execute(request, {}),
    packages: async () => (await platform.packages())?.wheels.map(({ name, version }) => ({ name, version })) ?? [],
    close,
    [Symbol.asyncDispose]: close,
  };
}

const nameIn = (value: unknown): string => (typeof value === "string" ? value.slice(0, 200) : "");

/** A listener that throws or rejects is still given the rest, and its first error is logged. */
export function harmless(listener: OutputListener): OutputListener {
  let logged = false;
  const log = (error: unknown): void => {
    if (!logged) console.error("skillcell: onOutput threw:", error);
    logged = true;
  };
  return (stream, bytes) => void (async () => listener(stream, bytes))().catch(log);
}

import type { Backend, Job, Outcome } from "../contract/backend.ts";
import { Errno } from "../contract/errno.ts";
import type { Limits } from "../contract/limits.ts";
import type { BackendName, RunEvent, Runner, RunRequest, RunResult } from "../contract/types.ts";
import type { Source } from "../files/source.ts";
import { CLOSED, describeFailure } from "./failure.ts";
import { Refusal } from "./refusal.ts";
import { readRequest } from "./request.ts";
import { notStarted, outputOf } from "./result.ts";
import { addNamedFiles, findScript, notFound } from "./script.ts";

export interface FoundSkill {
  name: string;
  /** Becomes `Job.root`. */
  root: string;
  source: Source;
}

/** What a runner needs from the platform that it is on. */
export interface Platform {
  findSkill(name: string): FoundSkill | undefined;
  skillNames(): string[];
  /** May throw a `Refusal`. */
  backendFor(job: Job): { name: BackendName; backend: Backend };
  /** SHA-256, in hex. */
  digest(bytes: Uint8Array): string;
  close(): Promise<void>;
}

/** The runner of every platform: it checks a request, finds its script, picks a backend and words the outcome. */
export function assembleRunner(platform: Platform, limits: Limits, onRun?: (event: RunEvent) => void): Runner {
  let closing: Promise<void> | undefined;

  async function execute(request: RunRequest, event: Partial<RunEvent>): Promise<RunResult> {
    try {
      if (closing) throw new Refusal("closed", CLOSED);
      const inputs = readRequest(request, limits);
      const skill = platform.findSkill(request.skill);
      if (!skill) throw notFound("There is no skill named", request.skill, platform.skillNames());
      const script = findScript(skill.name, skill.source, request);
      if (request.argv?.length) addNamedFiles(skill.source, inputs);
      if (onRun)
        Object.assign(event, { skill: skill.name, script, scriptDigest: platform.digest(skill.source.read(script)) });
      const { budget: _, ...given } = inputs;
      const job = { ...given, skill: skill.name, root: skill.root, script };
      const { name, backend } = platform.backendFor(job);
      return resultOf(await backend.run(job, request.signal), name, job, limits);
    } catch (error) {
      if (error instanceof Refusal) return notStarted({ code: error.code, message: error.message });
      if (error instanceof Errno) {
        return notStarted({
          code: "not_found",
          message: `The files of "${request.skill}" cannot be read. Check their permissions.`,
        });
      }
      return notStarted({ code: "crashed", message: `The run could not start: ${(error as Error).message}` });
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

  return {
    run: onRun ? executeAndReport : (request) => execute(request, {}),
    close() {
      closing ??= platform.close();
      return closing;
    },
  };
}

const nameIn = (value: unknown): string => (typeof value === "string" ? value.slice(0, 200) : "");

function resultOf(outcome: Outcome, backend: BackendName, job: Job, limits: Limits): RunResult {
  const { ending } = outcome;
  const output = outputOf(outcome, backend);
  if (backend === "sandbox" && ending.kind !== "busy" && ending.kind !== "closed") {
    output.replay = { now: job.now, seed: job.seed, entropy: job.entropy };
  }
  const exitCode = ending.kind === "exit" ? ending.code : null;
  if (exitCode === 0) return { ok: true, exitCode, ...output };
  return { ok: false, exitCode, ...output, error: describeFailure(ending, job, limits, output) };
}

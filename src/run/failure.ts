/** Words every way in which a job can fail, from the facts that its backend reported. */

import type { Outcome } from "../contract/backend.ts";
import type { Crash, Ending, Job, LimitName, OutsideLimit, StateLimit } from "../contract/job.ts";
import type { Limits } from "../contract/limits.ts";
import type { Refused, RunError } from "../contract/types.ts";
import { tooMuchInput } from "../files/budget.ts";
import { noRoomFor } from "../states/chunks.ts";
import { describeNeeds, listNeeds, setupRemedy, skillWord, type Terms } from "./needs.ts";

const MAX_DETAIL = 4000;

export const ABORTED = "The run was aborted by its signal.";
export const MISFIT = "The state was made with another runtime or other wheels.";
export const CLOSED = "The runner is closed. Create a new one.";

const crashes: Record<Crash, (detail: string) => string> = {
  trap: (detail) => `The interpreter crashed: ${detail}.`,
  abort: () => "The interpreter aborted.",
  stack: () => "The script overflowed the host's call stack. Make it recurse less deeply.",
  corruption: () => "The interpreter corrupted its own memory.",
  deadlock: () => "The script waits for a lock, queue or event that only another thread could release.",
  ffi: () =>
    "The script made a call through ctypes that the sandbox cannot: with a structure, variable arguments, the wrong types or no function.",
  divergence: () => "The skill's files changed while it ran. Run it again.",
  wheel: (message) => message,
  state: (detail) => `The state is damaged: ${detail}.`,
  misfit: () => MISFIT,
  input: (detail) => `An input could not be read: ${detail}.`,
  stdin: (detail) => `Reading stdin failed: ${detail}.`,
  outside: (detail) => `The host could not answer the script: ${detail}.`,
  worker_start: (detail) => `A worker failed to start: ${detail}`,
  worker_death: (detail) => `The worker died: ${detail}`,
  process_start: (detail) => `Could not start ${detail}.`,
  process_signal: (signal) => `The process was killed by ${signal}.`,
  shell_text: () =>
    "The script has Windows line ends or a byte order mark, which a shell misreads. Save it with LF and no BOM.",
  process_files: (detail) => `Could not read the files that the script left: ${detail}.`,
};

/** `needs` are the refusals that count against a run. */
export function describeFailure(outcome: Outcome, needs: Refused[], job: Job, terms: Terms): RunError {
  const { limits, backend } = terms;
  const { ending, exception, fatalModule } = outcome;
  const kindOfCode = job.cell ? "The cell" : job.entry.kind === "code" && job.entry.bash ? "The command" : "The code";
  const subject = job.entry.kind === "code" ? kindOfCode : job.entry.path;
  const lacks = [...needs];
  // A plain process was refused nothing, so there the script has simply failed.
  if (fatalModule && backend !== "process" && !needs.some(({ target }) => target === fatalModule)) {
    // One that is not among the missing packages is a part of the stdlib that the interpreter was built without.
    lacks.push({
      kind: outcome.missingModules?.includes(fatalModule) ? "package" : "native_code",
      target: fatalModule,
    });
  }
  const forWant = ending.kind === "exit" || (ending.kind === "crashed" && ["deadlock", "ffi"].includes(ending.cause));
  let error: RunError;
  if (forWant && lacks.length > 0) {
    const summary = describeNeeds(subject, lacks, job, ending.kind === "exit" && ending.code === 0, terms);
    error = { code: "needs_process", message: summary + lastWords(outcome), summary };
  } else if (ending.kind === "exit") {
    const [plain, hint] = [`${subject} exited with code ${ending.code}.`, hintFor(outcome, job, terms)];
    error = { code: "script_failed", message: plain + hint + lastWords(outcome) };
    if (hint) error.summary = plain + hint;
  } else {
    error = describeEnding(ending, subject, job, limits);
    // Many programs try a refused request again and again, and then no timeout is long enough.
    if (ending.kind === "timeout" && needs.length > 0)
      error.message += ` Or it kept trying what it was refused. ${describeNeeds("It", needs, job, false, terms)}`;
    error.summary = error.message;
  }
  if (outcome.inSandbox) {
    const found = ` ${describeFirstTry(outcome.inSandbox)}`;
    error.summary = (error.summary ?? error.message.split("\n", 1).join()) + found + lastWords(outcome.inSandbox);
    error.message += `\n${found.trim()}${lastWords(outcome.inSandbox)}`;
  }
  if (exception) error.exception = exception;
  return error;
}

function describeFirstTry({ ending, refused }: Outcome): string {
  const end = ending.kind === "exit" ? `exited with code ${ending.code}` : "did not finish";
  return `In the sandbox, which lacks ${listNeeds(refused) || "another package"}, it ${end}.`;
}

function describeEnding(
  ending: Exclude<Ending, { kind: "exit" }>,
  subject: string,
  job: Job,
  limits: Limits,
): RunError {
  switch (ending.kind) {
    case "timeout":
      return {
        code: "timeout",
        message: `${subject} did not finish in ${job.deadline.timeoutMs} ms. Give it less work, or a longer timeout.`,
      };
    case "limit":
      return describeLimit(ending.limit, subject, limits);
    case "replay":
      return { code: "invalid_request", message: describeMismatch(ending, subject) };
    case "aborted":
      return { code: "aborted", message: ABORTED };
    case "busy":
      return {
        code: "busy",
        message: ending.limit
          ? `With this one, the waiting runs would hold more than ${limits.waitingBytes} bytes of input. Try again later, or raise limits.waitingBytes.`
          : `${limits.waitingRuns} runs are already waiting. Try again later, or raise limits.waitingRuns.`,
      };
    case "closed":
      return { code: "closed", message: CLOSED };
    case "crashed":
      return { code: "crashed", message: crashes[ending.cause](ending.detail ?? "") };
    case "not_found": {
      const message = {
        skill_file: `A file of "${job.skill}" cannot be read. Check that it exists, and its permissions.`,
        venv: `The venv of "${job.skill}" has no ${ending.detail}. Rebuild it: skillcell setup ${skillWord(job)}`,
        foreign_venv: `The ${ending.detail} of "${job.skill}" is not made from a Python that this host has on PATH, or from uv, pyenv or conda. Rebuild it: skillcell setup ${skillWord(job)}`,
        python: `${ending.detail}`,
        shell: `${subject} needs ${ending.detail}, which was not found. Install it from the system's packages.`,
        confinement: `${subject} needs a confined process, and this machine cannot make one: ${ending.detail}`,
      }[ending.cause];
      return { code: ending.cause === "confinement" ? "needs_process" : "not_found", message };
    }
  }
}

function describeMismatch({ index, asked, recorded, malformed }: Ending & { kind: "replay" }, subject: string): string {
  const entry = `entry ${index + 1} of the journal`;
  let found = malformed ? `${entry} is malformed` : "the journal has no more entries";
  if (recorded === asked) found = `${entry} is for that with other headers, input or body`;
  else if (recorded !== undefined) found = `${entry} is for ${JSON.stringify(recorded)}`;
  const remedy = 'Repeat the recorded request with all of its "replay", or leave out "journal" to run it live.';
  return `${subject} asked for ${JSON.stringify(asked)}, but ${found}. ${remedy}`;
}

function hintFor(outcome: Outcome, job: Job, { backend, wheels }: Terms): string {
  const [{ entry }, { wantsPackage, fatalModule, exception, missingModules }] = [job, outcome];
  if (wheels?.absent) return ` It could not find ${JSON.stringify(wheels.absent)}. ${wheels.sentences.join(" ")}`;
  // Many scripts catch the failed import, print advice and exit.
  const absent = fatalModule ?? (exception ? undefined : missingModules?.at(-1));
  if (absent && backend !== "sandbox") return ` It could not import ${JSON.stringify(absent)}. ${setupRemedy(job)}`;
  if (!wantsPackage || entry.kind !== "script") return "";
  const module = entry.path.replace(/\.py$/, "").replaceAll("/", ".");
  return ` It needs its package: run it as the module ${module} ("module", or -m).`;
}

function describeLimit(limit: LimitName | OutsideLimit | StateLimit, subject: string, limits: Limits): RunError {
  if (limit === "stateFiles") return { code: "output_limit", message: noRoomFor(limit, limits), limit: "inputBytes" };
  if (limit === "stateBytes" || limit === "stateDiskBytes")
    return { code: "memory_limit", message: noRoomFor(limit, limits), limit };
  if (limit === "inputBytes") return { code: "invalid_request", message: tooMuchInput(limits), limit };
  const what = {
    memoryBytes: `needed more than ${limits[limit]} bytes of memory`,
    processMemoryBytes: `needed more than ${limits[limit]} bytes of memory`,
    processes: `had more than ${limits[limit]} processes and threads`,
    outputBytes: `printed more than ${limits[limit]} bytes, counting what it displayed`,
    fileBytes: `wrote more than ${limits[limit]} bytes of files`,
    fileEntries: `made more than ${limits[limit]} files and folders`,
    httpRequests: `made more than ${limits[limit]} HTTP requests`,
    httpBytes: `sent and received more than ${limits[limit]} bytes over HTTP`,
    functionCalls: `called the host's functions more than ${limits[limit]} times`,
    functionBytes: `exchanged more than ${limits[limit]} bytes with the host's functions`,
  }[limit];
  const message = `${subject} ${what}. Give it less work, or raise limits.${limit}.`;
  return {
    code: ["memoryBytes", "processMemoryBytes", "processes"].includes(limit) ? "memory_limit" : "output_limit",
    message,
    limit,
  };
}

/** The end of stderr, or else of stdout, on lines of its own. */
function lastWords({ stdout, stderr }: Outcome): string {
  const endOf = (bytes: Uint8Array): string => new TextDecoder().decode(bytes.subarray(-8 * MAX_DETAIL)).trim();
  const text = endOf(stderr) || endOf(stdout);
  if (text === "") return "";
  return text.length > MAX_DETAIL ? `\n...${text.slice(-MAX_DETAIL).toWellFormed()}` : `\n${text}`;
}

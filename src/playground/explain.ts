/** Words a result for this page, from its fields. The library's messages offer options that the page does not have. */

import { type Denial, defaultLimits, type ErrorCode, type RunResult, type ScriptException } from "skillcell/browser";
import { languageOf } from "../contract/languages.ts";
import { distributionOf } from "../packages/known.ts";
import { listOf, mebibytes } from "./content.ts";
import { byId, type Child, h, link, note } from "./dom.ts";
import { focusOn } from "./editor.ts";
import type { OpenSkill } from "./skill.ts";
import { reveal } from "./tabs.ts";

/** What was run. */
export interface Subject {
  kind: "script" | "cell";
  path: string;
  source: string;
  timeoutMs: number;
  /** The skill that it could see. */
  skill: OpenSkill | undefined;
  /** The code on this page that a traceback calls `file`, and a way to one of its lines. */
  find(file: string): { name: string; text: string; show(line: number): void } | undefined;
}

const titles: Record<ErrorCode, string> = {
  script_failed: "Failed",
  timeout: "Timed out",
  memory_limit: "Out of memory",
  output_limit: "Too much output",
  aborted: "Stopped",
  crashed: "Crashed",
  needs_process: "Cannot run here",
  not_found: "Not found",
  invalid_request: "Bad input",
  not_allowed: "Not allowed",
  busy: "Busy",
  closed: "Closed",
};

const attempts: Record<Exclude<Denial, "package">, string> = {
  network: "use the network",
  function: "call a host function",
  subprocess: "start a process",
  threads: "start a thread",
  native_code: "load native code",
  skill_write: "write to its own folder",
};

const strong = (text: string): HTMLElement => h("strong", {}, text);

function triedIn({ denied, refused }: RunResult): string[] {
  return denied.flatMap((denial) => {
    const targets = refused.flatMap(({ kind, target }) => (kind === denial && target ? target : []));
    return denial === "package" ? [] : attempts[denial] + (targets.length > 0 ? ` (${listOf(targets)})` : "");
  });
}

export function verdictOf(result: RunResult): { tone: "good" | "warn" | "bad"; title: string } {
  const { error, denied, missingModules } = result;
  if (!error) return { tone: "good", title: "Succeeded" };
  if (error.code !== "needs_process")
    return { tone: error.code === "aborted" ? "warn" : "bad", title: titles[error.code] };
  if (denied.some((kind) => kind !== "package" && kind !== "skill_write")) return { tone: "warn", title: "Refused" };
  return { tone: "warn", title: missingModules.length > 0 ? "Needs a package" : titles.needs_process };
}

/** The notes that go above a run's output. */
export function explain(result: RunResult, subject: Subject): Child[] {
  const { error, missingModules, fromSkill, unsaved } = result;
  const { kind, source } = subject;
  const tried = triedIn(result);
  const advice = adviceFor(result, subject);
  const toStdin = link("Standard input", () => focusOn(reveal(byId("stdin"))));
  return [
    advice && note(verdictOf(result).tone, ...advice),
    lossNote(result, subject),
    tried.length > 0 && note("warn", strong("Refused. "), `The ${kind} tried to ${listOf(tried)}.`),
    missingModules.length > 0 && packageNote(missingModules, subject),
    error?.exception && exceptionNote(error.exception, subject),
    error?.exception?.type === "EOFError" &&
      error.exception.message.includes("reading a line") &&
      note("warn", "input() cannot ask you here. Write the answers beforehand under ", toStdin, ", one on each line."),
    ...(error?.code === "script_failed" ? missingNotes(result, subject) : []),
    fromSkill && note("warn", `The working directory has no ${listOf(fromSkill)}, so the script got the skill's own.`),
    unsaved && note("warn", `${listOf(unsaved)} is in an open transaction. It can be downloaded after a commit.`),
    result.ok &&
      /\bsleep\(/.test(source) &&
      h("p", { className: "hint" }, "sleep() does not wait here. It moves the sandbox's clock forward at once."),
  ];
}

/** What is not kept of a run that was cut off. */
function lossNote({ exitCode, error, files }: RunResult, { kind }: Subject): Child {
  const hadStarted = ["aborted", "timeout", "memory_limit", "output_limit", "crashed"].includes(error?.code ?? "");
  if (exitCode !== null || !hadStarted) return undefined;
  if (kind === "cell") return note("warn", "The cell was undone: its changes to variables and files are not kept.");
  return Object.keys(files).length === 0 && note("warn", "If the script had written any files, they are not kept.");
}

/** A path that is not in the working directory may be meant for one of the skill's own files. */
function missingNotes({ missing: sought = [], error }: RunResult, { kind, skill }: Subject): Child[] {
  // Libraries look for many files that they can do without.
  const missing = sought.filter((path) => error?.exception?.message.includes(path.replace(/^.*\//, "")) ?? true);
  const paths = Object.keys(skill?.files ?? {});
  const ownFor = (path: string): string | undefined => {
    const relative = path.replace(/^\/work\//, "");
    return paths.find((own) => own === relative) ?? paths.find((own) => own.endsWith(`/${relative}`));
  };
  const own = [...new Set(missing.flatMap((path) => ownFor(path) ?? []))];
  const absent = missing.filter((path) => !ownFor(path));
  const folder = `/skills/${skill?.document?.name ?? skill?.folder}`;
  return [
    ...own.map((path) =>
      note(
        "warn",
        `${path} is the skill's own file, and a ${kind} starts in the working directory, not in the skill. Name it as `,
        h("code", {}, `${folder}/${path}`),
        ".",
      ),
    ),
    absent.length > 0 &&
      note("warn", `Not in the sandbox: ${absent.join(", ")}. To give the ${kind} a file, drop it on this page.`),
  ];
}

function packageNote(modules: string[], { kind }: Subject): HTMLElement {
  const lack = `The ${kind} could not import ${listOf(modules)}. `;
  // A name that is not well known is never offered as a package: anyone may have published it.
  const known =
    modules.every(distributionOf) && listOf([...new Set(modules.flatMap((name) => distributionOf(name) ?? []))]);
  const remedy = `Drop the wheel (.whl) of ${known || "its package"} on this page, with the wheels that it needs. `;
  return note(
    "warn",
    lack,
    remedy,
    link("Choose wheels", () => byId("wheels").click()),
  );
}

function adviceFor(result: RunResult, { kind, path, timeoutMs }: Subject): Child[] | undefined {
  const { error, exitCode } = result;
  const { memoryBytes, outputBytes, fileBytes, fileEntries } = defaultLimits;
  switch (error?.code) {
    case undefined:
    case "script_failed":
    case "aborted":
      return undefined;
    case "timeout": {
      const raise = link("raise the time limit", () => focusOn(reveal(byId("timeout"))));
      return [`The ${kind} did not finish in ${timeoutMs / 1000} s. Give it less work, or `, raise, "."];
    }
    case "memory_limit":
      return [`The ${kind} needed more than the ${mebibytes(memoryBytes)} of memory that it has here.`];
    case "output_limit": {
      const files = `${mebibytes(fileBytes)} in ${fileEntries.toLocaleString("en")} files`;
      return [`A ${kind} may print ${mebibytes(outputBytes)} here, and write ${files}. This one went past that.`];
    }
    case "needs_process":
      if (languageOf(path) !== "python") return [`${path} is not Python, which is all that this page runs.`];
      if (exitCode === 0) return [`The ${kind} went on without something that it needs, so its result may be wrong.`];
      if (result.refused.length + result.missingModules.length > 0) return undefined;
      return [`The ${kind} needs a part of Python that the sandbox does not have.`];
    default:
      return [error?.summary ?? error?.message];
  }
}

/** The exception, the line of the script's own code that it came from, and a way there. */
function exceptionNote({ type, message, file, line }: ScriptException, { find }: Subject): HTMLElement {
  const code = find(file);
  const what = [strong(type), message && `: ${message}`];
  if (!code) return note("bad", ...what, line > 0 && `\n${file}, line ${line}`);
  const source = code.text.split("\n")[line - 1]?.trim();
  const go = link(`${code.name}, line ${line}`, () => code.show(line));
  return note("bad", ...what, "\n", go, source && h("code", { className: "quoted" }, source.slice(0, 300)));
}

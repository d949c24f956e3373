/** Words a result for this page, from its fields. The library's messages offer options that the page does not have. */

import { type Denial, defaultLimits, type ErrorCode, type RunResult, type ScriptException } from "skillcell/browser";
import { languageOf } from "../contract/languages.ts";
import { distributionOf } from "../packages/known.ts";
import { listOf, mebibytes } from "./content.ts";
import { byId, type Child, h, link, note } from "./dom.ts";
import { focusOn } from "./editor.ts";
import { plainText } from "./line-ends.ts";
import type { Run } from "./run.ts";
import { showLine } from "./source-pane.ts";
import { reveal } from "./tabs.ts";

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
export function explain(result: RunResult, run: Run): Child[] {
  const { error, missing, missingModules } = result;
  const tried = triedIn(result);
  const advice = adviceFor(result, run);
  return [
    advice && note(verdictOf(result).tone, ...advice),
    tried.length > 0 && note("warn", strong("Refused. "), `The script tried to ${listOf(tried)}.`),
    missingModules.length > 0 && packageNote(missingModules),
    error?.exception && exceptionNote(error.exception, run),
    error?.code === "script_failed" &&
      missing &&
      note("warn", `Not in the sandbox: ${missing.join(", ")}. To give the script a file, drop it on this page.`),
  ];
}

function packageNote(modules: string[]): HTMLElement {
  const lack = `The script could not import ${listOf(modules)}. `;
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

function adviceFor(result: RunResult, { path, request }: Run): Child[] | undefined {
  const { error, exitCode } = result;
  const { memoryBytes, outputBytes, fileBytes, fileEntries } = defaultLimits;
  switch (error?.code) {
    case undefined:
    case "script_failed":
    case "aborted":
      return undefined;
    case "timeout": {
      const raise = link("raise the time limit", () => focusOn(reveal(byId("timeout"))));
      return [`The script did not finish in ${Number(request.timeoutMs) / 1000} s. Give it less work, or `, raise, "."];
    }
    case "memory_limit":
      return [`The script needed more than the ${mebibytes(memoryBytes)} of memory that it has here.`];
    case "output_limit": {
      const files = `${mebibytes(fileBytes)} in ${fileEntries.toLocaleString("en")} files`;
      return [`A script may print ${mebibytes(outputBytes)} here, and write ${files}. This one went past that.`];
    }
    case "needs_process":
      if (languageOf(path) !== "python") return [`${path} is not Python, which is all that this page runs.`];
      if (exitCode === 0) return ["The script went on without something that it needs, so its result may be wrong."];
      if (result.refused.length + result.missingModules.length > 0) return undefined;
      return ["The script needs a part of Python that the sandbox does not have."];
    default:
      return [error?.summary ?? error?.message];
  }
}

/** The exception, the line of the script's own code that it came from, and a way there. */
function exceptionNote({ type, message, file, line }: ScriptException, run: Run): HTMLElement {
  const { skill, files } = run;
  const [, root, , ...rest] = file.split("/");
  const inSkill = root === "skills" && !skill.isPad ? rest.join("/") : undefined;
  const path = file === "<code>" && skill.isPad ? run.path : inSkill;
  const what = [strong(type), message && `: ${message}`];
  if (!path || !Object.hasOwn(files, path)) return note("bad", ...what, line > 0 && `\n${file}, line ${line}`);
  const source = plainText(new TextDecoder().decode(files[path])).split("\n")[line - 1]?.trim();
  const go = link(skill.isPad ? `Line ${line}` : `${path}, line ${line}`, () => showLine(skill, path, line));
  return note("bad", ...what, "\n", go, source && h("code", { className: "quoted" }, source.slice(0, 300)));
}

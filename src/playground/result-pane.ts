import type { Denial, ErrorCode, RunError, RunResult } from "skillcell/browser";
import { stringifyJson } from "../run/json.ts";
import { sizeOf, textOf } from "./content.ts";
import { byId, type Child, fill, h, note } from "./dom.ts";
import { showText } from "./editor.ts";

const MAX_PREVIEWS = 10;

const titles: Record<ErrorCode, string> = {
  script_failed: "Failed",
  timeout: "Timed out",
  memory_limit: "Out of memory",
  output_limit: "Too much output",
  aborted: "Stopped",
  crashed: "Crashed",
  needs_process: "Cannot run here",
  not_allowed: "Not allowed",
  not_found: "Not found",
  invalid_request: "Bad input",
  busy: "Busy",
  closed: "Closed",
};

const refusals: Record<Denial, string> = {
  network: "use the network",
  function: "call a host function",
  subprocess: "start a process",
  threads: "start a thread",
  native_code: "load native code",
  package: "a package",
  skill_write: "write to its own folder",
};

let formatJson = true;
let warm = false;

const badge = (tone: string, text: string): HTMLElement => h("span", { className: `badge ${tone}` }, text);
const heading = (...children: Child[]): HTMLElement => h("div", { className: "heading" }, ...children);
const duration = (ms: number): string =>
  ms < 1000 ? `${ms.toFixed(ms < 100 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`;

export function showNoResult(problem?: string): void {
  fill(byId("verdict"), [problem ? badge("bad", titles.invalid_request) : "Result"]);
  fill(byId("result"), [
    problem ? note("bad", problem) : h("p", { className: "empty" }, "Run the script to see its output here."),
  ]);
}

/** `same` is set for a replay, and says whether it gave the first run's bytes. */
export function showResult(result: RunResult, ms: number, same?: boolean): void {
  const { error, exitCode, denied, stdout, stderr, deleted, missing } = result;
  const tone = !error ? "good" : ["needs_process", "aborted"].includes(error.code) ? "warn" : "bad";
  fill(byId("verdict"), [
    badge(tone, error ? titles[error.code] : "Succeeded"),
    exitCode !== null && h("span", {}, `exit code ${exitCode}`),
    h("span", {}, `${duration(ms)}${warm ? "" : " (cold)"}`),
  ]);
  warm ||= result.replay !== undefined;
  const advice = error && explain(error, result);
  const tried = new Intl.ListFormat("en").format(denied.map((denial) => refusals[denial]));
  const files = Object.entries(result.files);
  const parts = [
    same === true && note("good", h("strong", {}, "Replayed. "), "The output and files are the same, byte for byte."),
    same === false && note("bad", "The replay differs from the first run."),
    advice && note(tone, advice),
    tried && note("warn", h("strong", {}, "Refused. "), `The script tried to ${tried}.`),
    error?.code === "script_failed" && missing && note("warn", `Not in the sandbox: ${missing.join(", ")}`),
    stdout && outputBlock(result),
    stderr &&
      h(
        "div",
        { className: stdout ? "block" : "block grow" },
        heading(h("h2", {}, "Standard error")),
        showText(stderr, { label: "Standard error" }),
      ),
    files.length > 0 && heading(h("h2", {}, "Files written")),
    ...files.map(([path, bytes], index) => fileBlock(path, bytes, index < MAX_PREVIEWS)),
    deleted.length > 0 && h("p", { className: "hint" }, `Deleted: ${deleted.join(", ")}`),
  ];
  fill(byId("result"), parts.some(Boolean) ? parts : [h("p", { className: "empty" }, "The script printed nothing.")]);
}

/** The library's messages end with the script's output, which is shown anyway, and name options that this page lacks. */
function explain({ code, message }: RunError, { missingModules }: RunResult): string | undefined {
  if (code === "script_failed" || code === "aborted") return undefined;
  if (code === "timeout") return "The script did not finish in time. Give it less work, or raise the time limit.";
  if (code !== "needs_process") return message;
  const modules = missingModules.map((name) => `'${name}'`).join(", ");
  const lack = modules ? `the module${missingModules.length > 1 ? "s" : ""} ${modules}` : "more than the sandbox";
  return `The script needs ${lack}, which a browser cannot give it. On your own machine, the skillcell command can install a skill's packages and run it as a process.`;
}

function outputBlock(result: RunResult): HTMLElement {
  const code = h("div", { className: "code" });
  const isJson = typeof result.json === "object";
  const show = (): void => {
    let text = result.stdout;
    try {
      if (isJson && formatJson) text = stringifyJson(result.json, 2);
    } catch {
      // It is nested too deeply to format, or holds a number such as 1e999.
    }
    showText(text, { label: "Output", name: isJson ? "output.json" : "" }, code);
  };
  const onchange = (): void => {
    formatJson = !formatJson;
    show();
  };
  show();
  const toggle =
    isJson && h("label", {}, h("input", { type: "checkbox", checked: formatJson, onchange }), " Format JSON");
  return h("div", { className: "block grow" }, heading(h("h2", {}, "Output"), toggle), code);
}

function fileBlock(path: string, bytes: Uint8Array, preview: boolean): HTMLElement {
  if (path.endsWith("/")) return heading(h("code", {}, path));
  const onclick = (): void => {
    // With this type a browser only ever saves the file, even one that holds HTML.
    const href = URL.createObjectURL(new Blob([bytes as BlobPart], { type: "application/octet-stream" }));
    h("a", { href, download: path.split("/").at(-1) }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  const button = h("button", { type: "button", onclick, ariaLabel: `Download ${path}` }, "Download");
  const text = preview && textOf(bytes);
  const title = heading(h("code", {}, path), h("span", { className: "count" }, sizeOf(bytes.length)), button);
  return h("div", { className: "block" }, title, text && showText(text, { label: path, name: path }));
}

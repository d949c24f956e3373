import type { RunResult } from "skillcell/browser";
import { sizeOf, textOf } from "./content.ts";
import { pictureOf, showDisplays } from "./displays.ts";
import { button, byId, type Child, download, fill, h, heading, link, note } from "./dom.ts";
import { showText } from "./editor.ts";
import { explain, type Subject, verdictOf } from "./explain.ts";
import { indentJson } from "./json-text.ts";

const MAX_PREVIEWS = 10;

let formatJson = true;
let warm = false;

const badge = (tone: string, text: string): HTMLElement => h("span", { className: `badge ${tone}` }, text);
const duration = (ms: number): string =>
  ms < 1000 ? `${ms.toFixed(ms < 100 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`;

/** Fills the pane when there is no result to show. */
export function showInstead(verdict: [tone: string, title: string] | undefined, ...content: Child[]): void {
  fill(byId("verdict"), [verdict ? badge(...verdict) : "Result"]);
  fill(byId("result"), content);
}

/** `same` is set for a replay, and says whether it gave the first run's bytes. */
export function showResult(result: RunResult, subject: Subject, ms: number, same?: boolean): void {
  const count = writtenBy(result).length;
  // They may lie below a long output.
  const showFiles = (): void => byId("result").querySelector(".written")?.scrollIntoView({ block: "start" });
  fill(byId("verdict"), [
    ...verdictParts(result, ms, "script"),
    !warm && h("span", {}, "(cold)"),
    count > 0 && link(count === 1 ? "1 file written" : `${count} files written`, showFiles),
  ]);
  warm ||= result.replay !== undefined;
  const parts = [
    same === true && note("good", h("strong", {}, "Replayed. "), "The output and files are the same, byte for byte."),
    same === false && note("bad", "The replay differs from the first run."),
    ...resultParts(result, subject),
  ];
  const nothing = h("p", { className: "empty" }, "The script printed nothing.");
  fill(byId("result"), parts.some(Boolean) ? parts : [nothing]).scrollTop = 0;
}

/** A cell does not exit, so it has no code to show. */
export function verdictParts(result: RunResult, ms: number, kind: Subject["kind"]): Child[] {
  const { tone, title } = verdictOf(result);
  const hasCode = kind === "script" && result.exitCode !== null;
  return [badge(tone, title), hasCode && h("span", {}, `exit code ${result.exitCode}`), h("span", {}, duration(ms))];
}

const writtenBy = ({ files, tmpFiles }: RunResult): [string, Uint8Array][] => [
  ...Object.entries(files),
  ...Object.entries(tmpFiles).map(([path, bytes]): [string, Uint8Array] => [`/tmp/${path}`, bytes]),
];

/** All that a run gave. Put them in the page at once. */
export function resultParts(result: RunResult, subject: Subject): Child[] {
  const { stdout, stderr, deleted, displays, value } = result;
  const files = writtenBy(result);
  const isAlone = subject.kind === "script" && files.length + displays.length === 0 && !stderr;
  return [
    ...explain(result, subject),
    subject.kind !== "cell" && stdout && outputBlock(result, isAlone),
    ...showDisplays(result, subject.kind === "cell"),
    // A table or a figure is among the displays.
    value !== displays.at(-1)?.["text/plain"] && value && showText(value, { label: "Value" }),
    stderr &&
      h(
        "div",
        { className: "block" },
        heading(h("h2", {}, "Standard error")),
        showText(stderr, { label: "Standard error" }),
      ),
    files.length > 0 && heading(h("h2", { className: "written" }, "Files written")),
    ...files.map(([path, bytes], index) => fileBlock(path, bytes, index < MAX_PREVIEWS)),
    deleted.length > 0 && h("p", { className: "hint" }, `Deleted: ${deleted.join(", ")}`),
  ];
}

function outputBlock(result: RunResult, alone: boolean): HTMLElement {
  const code = h("div", { className: "code" });
  const isJson = typeof result.json === "object";
  const show = (): void => {
    const text = isJson && formatJson ? indentJson(result.stdout) : result.stdout;
    showText(text, { label: "Output", name: isJson ? "output.json" : "" }, code);
  };
  const onchange = (): void => {
    formatJson = !formatJson;
    show();
  };
  show();
  const toggle =
    isJson && h("label", {}, h("input", { type: "checkbox", checked: formatJson, onchange }), " Format JSON");
  return h("div", { className: alone ? "block grow" : "block" }, heading(h("h2", {}, "Output"), toggle), code);
}

function fileBlock(path: string, bytes: Uint8Array, preview: boolean): HTMLElement {
  if (path.endsWith("/")) return heading(h("code", {}, path));
  const save = button("Download", () => download(path, bytes), `Download ${path}`);
  const text = preview && textOf(bytes);
  const picture = preview && text === undefined && /\.(png|jpe?g|gif|webp)$/i.test(path) && pictureOf(path, bytes);
  const title = heading(h("code", {}, path), h("span", { className: "count" }, sizeOf(bytes.length)), save);
  return h("div", { className: "block" }, title, picture, text && showText(text, { label: path, name: path }));
}

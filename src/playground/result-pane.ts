import type { RunResult } from "skillcell/browser";
import { sizeOf, textOf } from "./content.ts";
import { button, byId, type Child, download, fill, h, heading, note } from "./dom.ts";
import { showText } from "./editor.ts";
import { explain, verdictOf } from "./explain.ts";
import { indentJson } from "./json-text.ts";
import type { Run } from "./run.ts";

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
export function showResult(result: RunResult, run: Run, ms: number, same?: boolean): void {
  const { error, exitCode, stdout, stderr, deleted } = result;
  const { tone, title } = verdictOf(result);
  fill(byId("verdict"), [
    badge(tone, title),
    exitCode !== null && h("span", {}, `exit code ${exitCode}`),
    h("span", {}, `${duration(ms)}${warm ? "" : " (cold)"}`),
  ]);
  warm ||= result.replay !== undefined;
  const inTmp = Object.entries(result.tmpFiles).map(([path, bytes]) => [`/tmp/${path}`, bytes] as const);
  const files = [...Object.entries(result.files), ...inTmp];
  const parts = [
    same === true && note("good", h("strong", {}, "Replayed. "), "The output and files are the same, byte for byte."),
    same === false && note("bad", "The replay differs from the first run."),
    ...explain(result, run),
    stdout && outputBlock(result, files.length === 0 && !stderr),
    stderr &&
      h(
        "div",
        { className: "block" },
        heading(h("h2", {}, "Standard error")),
        showText(stderr, { label: "Standard error" }),
      ),
    files.length > 0 && heading(h("h2", {}, "Files written")),
    ...files.map(([path, bytes], index) => fileBlock(path, bytes, index < MAX_PREVIEWS)),
    deleted.length > 0 && h("p", { className: "hint" }, `Deleted: ${deleted.join(", ")}`),
  ];
  const nothing =
    error?.code === "aborted" ? "The script was stopped before any output came." : "The script printed nothing.";
  fill(byId("result"), parts.some(Boolean) ? parts : [h("p", { className: "empty" }, nothing)]).scrollTop = 0;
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

/** Drawn, so that a script's file never has an address on this origin. */
function pictureOf(path: string, bytes: Uint8Array): HTMLElement {
  const canvas = h("canvas", { role: "img", ariaLabel: path, height: 0 });
  createImageBitmap(new Blob([bytes as BlobPart])).then(
    (image) =>
      Object.assign(canvas, { width: image.width, height: image.height }).getContext("2d")?.drawImage(image, 0, 0),
    () => canvas.remove(),
  );
  return canvas;
}

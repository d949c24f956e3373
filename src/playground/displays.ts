/** Draws what a run showed. The script chose all of it, so none of it is trusted. */

import type { Display, RunResult } from "skillcell/browser";
import { displayText, pictureIn, printedAround } from "../run/displays.ts";
import { type Child, h } from "./dom.ts";
import { showText } from "./editor.ts";
import { renderMarkdown } from "./markdown.ts";

const MAX_DISPLAYS = 50;

const EMPTY_FRAME = `<!doctype html>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<style>
  html { color-scheme: light dark; font: 13px / 1.5 system-ui, "Liberation Sans", sans-serif }
  body { display: flow-root; margin: 0 }
  body > svg { display: block; max-width: 100%; height: auto; background: #fff; color: #000 }
  table { border: 0; border-collapse: collapse; font-variant-numeric: tabular-nums }
  th, td { padding: 3px 10px; border: 0; border-bottom: 1px solid #8884; text-align: right }
</style>`;

/** A browser connects to the hosts that these name ahead of time, whatever the content security policy says. */
const CONNECTING = "link, meta, base, iframe, frame, object, embed, area";

/** A frame that runs no script and loads nothing. It shares this origin only so that the page can fill and measure it. */
function frameOf(markup: string, title: string): HTMLElement {
  const frame = h("iframe", { title, srcdoc: EMPTY_FRAME });
  frame.sandbox.add("allow-same-origin");
  frame.onload = () => {
    const { body, documentElement } = frame.contentDocument ?? {};
    if (!body || !documentElement) return;
    // A template's content is inert, and its nodes move into the frame without being parsed again.
    const template = document.createElement("template");
    template.innerHTML = markup;
    for (const element of template.content.querySelectorAll(CONNECTING)) element.remove();
    for (const anchor of template.content.querySelectorAll("a"))
      for (const name of ["href", "xlink:href"]) anchor.removeAttribute(name);
    body.replaceChildren(template.content);
    new ResizeObserver(() => {
      const scrollbar = frame.clientHeight - documentElement.clientHeight;
      frame.style.height = `${Math.ceil(documentElement.getBoundingClientRect().height) + scrollbar}px`;
    }).observe(body);
  };
  return frame;
}

/** Drawn, so that a script's picture never has an address on this origin. */
export function pictureOf(label: string, bytes: Uint8Array): HTMLElement {
  const canvas = h("canvas", { role: "img", ariaLabel: label, height: 0 });
  createImageBitmap(new Blob([bytes as BlobPart])).then(
    (image) =>
      Object.assign(canvas, { width: image.width, height: image.height }).getContext("2d")?.drawImage(image, 0, 0),
    () => canvas.replaceWith(h("p", { className: "hint" }, "This picture is damaged, so it cannot be shown.")),
  );
  return canvas;
}

function draw(display: Display, label: string): HTMLElement {
  const picture = pictureIn(display);
  if (picture) return pictureOf(label, picture);
  const markup = display["text/html"] ?? display["image/svg+xml"];
  if (typeof markup === "string") return frameOf(markup, label);
  const markdown = display["text/markdown"];
  if (typeof markdown === "string") return h("div", { className: "prose" }, ...renderMarkdown(markdown));
  return showText(displayText(display), { label });
}

/** With `withStdout`, what was printed stands between them. */
export function showDisplays(result: RunResult, withStdout: boolean): Child[] {
  const displays = result.displays;
  const more = displays.length - MAX_DISPLAYS;
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const [first, ...printed] = (withStdout ? printedAround(result, MAX_DISPLAYS) : []).map(
    (bytes) => bytes.length > 0 && showText(decoder.decode(bytes).replace(/\n$/, ""), { label: "Output" }),
  );
  return [
    first,
    ...displays
      .slice(0, MAX_DISPLAYS)
      .flatMap((display, index) => [
        h("div", { className: "block" }, draw(display, `Display ${index + 1}`)),
        printed[index],
      ]),
    more > 0 &&
      h("p", { className: "hint" }, `Only the first ${MAX_DISPLAYS} of ${displays.length} displays are shown.`),
  ];
}

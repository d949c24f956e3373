import { h } from "./dom.ts";

/** A run that ends sooner never shows that it is running, so the page does not flicker. */
export const BUSY_AFTER_MS = 200;

/** The result has all of it. Drawing more than the end, many times a second, would hold up the page. */
const TAIL_LENGTH = 10_000;
const DRAW_EVERY_MS = 50;

/** The end of what a running script has printed, with both streams together as in a terminal. */
export class LiveOutput {
  readonly element: HTMLElement = h("pre", { className: "live grow", ariaLabel: "Output so far", tabIndex: 0 });
  readonly #decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
  #text = "";
  #due = false;

  readonly add = (stream: "stdout" | "stderr", bytes: Uint8Array): void => {
    this.#text += this.#decoders[stream].decode(bytes, { stream: true });
    if (!this.#due) setTimeout(this.#draw, DRAW_EVERY_MS);
    this.#due = true;
  };

  readonly #draw = (): void => {
    const { element } = this;
    const following = element.scrollTop === 0 || element.scrollHeight - element.scrollTop - element.clientHeight < 20;
    this.#due = false;
    this.#text = this.#text.slice(-TAIL_LENGTH);
    element.textContent = this.#text;
    if (following) element.scrollTop = element.scrollHeight;
  };
}

import type { RunResult } from "skillcell/browser";
import { sameBytes } from "../files/bytes.ts";
import { button, fill, h } from "./dom.ts";
import { focusOn, showText } from "./editor.ts";
import type { Subject } from "./explain.ts";
import { LiveOutput } from "./live-output.ts";
import type { Cell, CellRun } from "./notebook.ts";
import { resultParts, verdictParts } from "./result-pane.ts";

export interface CellActions {
  edit(source: string): void;
  /** With `advance`, the focus goes on to the next cell. */
  run(advance: boolean): void;
  addBelow(): void;
  remove(): void;
}

/** One cell of the scratch pad: its code, its buttons and its result. */
export class CellView {
  readonly element: HTMLElement;
  readonly #editor = h("div", { className: "code" });
  readonly #status = h("p", { className: "status", role: "status" });
  readonly #stale = h("span", { className: "badge", hidden: true }, "Out of date");
  readonly #output = h("div", { className: "output" });
  readonly #buttons: Record<"run" | "add" | "remove", HTMLElement>;
  /** What the output shows. */
  #shown: CellRun | LiveOutput | undefined;

  /** Put its `element` in the page at once. */
  constructor({ source }: Cell, actions: CellActions) {
    this.#buttons = {
      run: button("▶", () => actions.run(false)),
      add: button("+", actions.addBelow),
      remove: button("×", actions.remove),
    };
    const { run, add, remove } = this.#buttons;
    showText(source, { label: "Code", name: "cell.py", onChange: actions.edit }, this.#editor);
    const below = h(
      "div",
      { className: "below" },
      h("div", { className: "heading" }, this.#status, this.#stale),
      this.#output,
    );
    const tools = h("div", { className: "tools" }, add, remove);
    this.element = h("section", { className: "cell" }, run, this.#editor, tools, below);
    const onKey = (event: KeyboardEvent): void => {
      if (event.key !== "Enter" || !(event.shiftKey || event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      event.stopPropagation();
      actions.run(event.shiftKey);
    };
    this.element.addEventListener("keydown", onKey, { capture: true });
  }

  focus(line?: number): void {
    focusOn(this.#editor, line === undefined ? undefined : { line });
  }

  /** `position` counts from 1. */
  label(position: number, isCurrent: boolean): void {
    const { run, add, remove } = this.#buttons;
    this.element.ariaLabel = `Cell ${position}`;
    run.title = run.ariaLabel = `Run cell ${position}`;
    add.title = add.ariaLabel = `Add a cell below cell ${position}`;
    remove.title = remove.ariaLabel = `Remove cell ${position}`;
    const isStale = !isCurrent && this.#shown !== undefined && !(this.#shown instanceof LiveOutput);
    this.element.classList.toggle("stale", isStale);
    this.#stale.hidden = !isStale;
  }

  showRunning(live: LiveOutput): void {
    if (this.#shown === live) return;
    this.#shown = live;
    fill(this.#status, ["Running"]);
    fill(this.#output, [live.element]);
  }

  /** `above` is the run that this one started from. */
  showResult(run: CellRun | undefined, above: CellRun | undefined, subject: (run: CellRun) => Subject): void {
    if (this.#shown === run) return;
    this.#shown = run;
    const result = run && withNewTmpFiles(run.result, above?.result);
    fill(this.#output, run && result ? resultParts(result, subject(run)) : []);
    fill(this.#status, run && result ? verdictParts(result, run.ms, "cell") : []);
  }
}

/** A result lists all that is in `/tmp`, whichever cell wrote it. */
function withNewTmpFiles(result: RunResult, above: RunResult | undefined): RunResult {
  const before = new Map(Object.entries(above?.tmpFiles ?? {}));
  const changed = Object.entries(result.tmpFiles).filter(([path, bytes]) => !sameBytes(bytes, before.get(path)));
  return { ...result, tmpFiles: Object.fromEntries(changed) };
}

import type { BrowserRunner, RunResult } from "skillcell/browser";
import { button, byId, fill, h, link, note } from "./dom.ts";
import { FormError } from "./draft.ts";
import { focusOn } from "./editor.ts";
import { shortName } from "./input-pane.ts";
import { BUSY_AFTER_MS, LiveOutput } from "./live-output.ts";
import type { Python } from "./python.ts";
import { showInstead, showResult } from "./result-pane.ts";
import { execute, prepareRun, type Run, sameResult } from "./run.ts";
import type { OpenSkill } from "./skill.ts";
import { reveal } from "./tabs.ts";

/** The Run, Stop and Replay buttons, and whether the result that is shown is current. */
export class Controls {
  busy = false;
  readonly #python: Python;
  #current: AbortController | undefined;
  #label = "Run";
  #hasResult = false;
  #stale = false;
  #repeatable = false;

  constructor(python: Python) {
    this.#python = python;
  }

  /** Drops the run that is under way and what the last one showed, and says what Run starts now. */
  aimAt({ draft }: OpenSkill): void {
    this.#label = draft.path ? `Run ${shortName(draft.path)}` : "Run";
    byId<HTMLButtonElement>("run").disabled = !draft.path;
    this.#end();
    showInstead(undefined, h("p", { className: "empty" }, "Press Run to see the output here."));
  }

  /** The script, its input or the packages have changed since the last run began. */
  outdate(): void {
    this.#stale = true;
    this.#show();
  }

  stop(): void {
    this.#current?.abort();
  }

  async run(skill: OpenSkill): Promise<void> {
    try {
      await this.#execute(prepareRun(skill));
    } catch (error) {
      this.#end(true);
      this.#stale = false;
      this.#show();
      const go = error instanceof FormError && (() => focusOn(reveal(byId(error.field)), error.place));
      showInstead(["bad", "Bad input"], note("bad", `${(error as Error).message} `, go && link("Show me", go)));
    }
  }

  /** `first` is the result that a replay should give again. */
  async #execute(run: Run, first?: RunResult): Promise<void> {
    this.stop();
    const control = new AbortController();
    const { signal } = control;
    const live = new LiveOutput();
    let runner: BrowserRunner | undefined;
    const showBusy = (): void => {
      if (this.#current !== control) return;
      [this.busy, this.#hasResult] = [true, false];
      this.#show();
      showInstead(undefined, live.element);
      fill(byId("verdict"), [runner ? "Running" : "Waiting for Python"]);
    };
    [this.#current, this.#stale] = [control, false];
    setTimeout(showBusy, BUSY_AFTER_MS);

    const stopped = new Promise<undefined>((resolve) => signal.addEventListener("abort", () => resolve(undefined)));
    try {
      runner = await Promise.race([stopped, this.#python.runner()]);
    } catch (error) {
      if (this.#current === control) this.#showNotLoaded(error as Error);
      return;
    }
    if (this.#current !== control) return;
    if (!runner) {
      this.#end();
      return showInstead(["warn", "Stopped"], h("p", { className: "empty" }, "The script had not started."));
    }
    if (this.busy) showBusy();
    const started = performance.now();
    const result = await execute(runner, run, { ...first?.replay, signal, onOutput: live.add });
    const ms = performance.now() - started;
    if (this.#current !== control) return;
    // Where a run is cut off depends on the speed of the machine.
    const repeatable = Boolean(result.replay) && result.error?.code !== "timeout" && result.error?.code !== "aborted";
    this.#end(true, repeatable);
    showResult(result, run.subject, ms, first && repeatable ? sameResult(first, result) : undefined);
    byId("replay").onclick = () => this.#execute(run, first ?? result);
  }

  #showNotLoaded({ message }: Error): void {
    this.#end();
    showInstead(
      ["bad", "Python did not load"],
      note(
        "bad",
        "This page could not get or start Python. Check your connection, and that the browser is up to date.",
      ),
      h(
        "p",
        {},
        button("Try again", () => byId("run").click()),
      ),
      h("details", {}, h("summary", {}, "Details"), h("p", { className: "hint" }, message)),
    );
  }

  #end(hasResult = false, repeatable = false): void {
    const control = this.#current;
    [this.#current, this.busy, this.#hasResult, this.#repeatable] = [undefined, false, hasResult, repeatable];
    control?.abort();
    this.#show();
  }

  #show(): void {
    const stale = this.#hasResult && this.#stale;
    byId("run").textContent = this.busy ? "Stop" : this.#label;
    byId("result").ariaBusy = String(this.busy);
    byId("outcome").classList.toggle("stale", stale);
    byId("stale").hidden = !stale;
    byId("replay").hidden = !this.#hasResult || !this.#repeatable || stale;
  }
}

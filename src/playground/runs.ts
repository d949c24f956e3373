import type { BrowserRunner, RunRequest, RunResult } from "skillcell/browser";
import { sameBytes } from "../files/bytes.ts";
import { byId, fill } from "./dom.ts";
import { showNoResult, showResult } from "./result-pane.ts";
import type { Files, OpenSkill } from "./skill.ts";

/** A run that ends sooner never shows that it is running, so the page does not flicker. */
const BUSY_AFTER_MS = 200;

function sameResult(a: RunResult, b: RunResult): boolean {
  const facts = ({ exitCode, deleted, denied, files }: RunResult): string =>
    JSON.stringify([exitCode, deleted, denied, Object.keys(files)]);
  const bytes = (result: RunResult): Uint8Array[] => [
    result.stdoutBytes,
    result.stderrBytes,
    ...Object.values(result.files),
  ];
  const others = bytes(b);
  return facts(a) === facts(b) && bytes(a).every((part, index) => sameBytes(part, others[index] as Uint8Array));
}

/** The Run, Stop and Replay buttons. */
export class Runs {
  readonly #runner: Promise<BrowserRunner>;
  #current: AbortController | undefined;

  constructor(runner: Promise<BrowserRunner>) {
    this.#runner = runner;
  }

  /** Drops the run that is under way, and what the last one showed. */
  clear(problem?: string): void {
    this.stop();
    this.#current = undefined;
    this.#showBusy(false);
    byId("replay").hidden = true;
    showNoResult(problem);
  }

  get busy(): boolean {
    return byId("result").ariaBusy === "true";
  }

  stop(): void {
    this.#current?.abort();
  }

  async run(skill: OpenSkill): Promise<void> {
    try {
      await this.#execute(skill.files, skill.request());
    } catch (error) {
      this.clear((error as Error).message);
    }
  }

  /** `first` is the result that a replay should give again. */
  async #execute(files: Files, request: RunRequest, first?: RunResult): Promise<void> {
    this.stop();
    const control = new AbortController();
    this.#current = control;
    setTimeout(() => this.#current === control && this.#showBusy(true), BUSY_AFTER_MS);
    const runner = await this.#runner;
    runner.setSkill(request.skill ?? "", files);
    const started = performance.now();
    const running = runner.run({ ...request, ...first?.replay, signal: control.signal });
    runner.removeSkill(request.skill ?? "");
    const result = await running;
    const ms = performance.now() - started;
    if (this.#current !== control) return;
    this.#current = undefined;
    this.#showBusy(false);
    // Where a run is cut off depends on the speed of the machine.
    const repeatable = result.replay && result.error?.code !== "timeout" && result.error?.code !== "aborted";
    showResult(result, ms, first && repeatable ? sameResult(first, result) : undefined);
    Object.assign(byId("replay"), {
      hidden: !repeatable,
      onclick: () => this.#execute(files, request, first ?? result),
    });
  }

  #showBusy(busy: boolean): void {
    byId("result").ariaBusy = String(busy);
    byId("run").textContent = busy ? "Stop" : "Run";
    if (busy) fill(byId("verdict"), [byId("progress").hidden ? "Running" : "Waiting for Python"]);
  }
}

/**
 * The scratch pad's cells. Each starts from the state that the one above it left, so to run a cell again is to undo
 * it and all below it first. Their text is the pad's one file, with a line `# %%` between cells.
 */

import type { BrowserRunner, RunRequest, RunResult, State } from "skillcell/browser";
import { plainText } from "./line-ends.ts";
import { execute, type Mounted } from "./run.ts";
import { keep, loadOne } from "./storage.ts";

export const splitCells = (text: string): string[] =>
  plainText(text)
    .replace(/\n$/, "")
    .split(/\n{0,2}(?<![^\n])# %%(?:\n|$)/);
export const joinCells = (sources: readonly string[]): string => `${sources.join("\n\n# %%\n")}\n`;

/** One run of a cell. It is kept in the browser. */
export interface CellRun {
  id: string;
  /** The id of the run above it, or for the first cell the `key` of its setup. */
  after: string;
  source: string;
  /** Tracebacks call it `<cell N>`. Cells that are empty or were cut off do not count. */
  number: number;
  /** Without its state. */
  result: RunResult;
  ms: number;
  timeoutMs: number;
}

export interface Cell {
  source: string;
  last?: CellRun | undefined;
}

/** What the cells run with, besides their code. `key` is another whenever that could change a result. */
export interface Setup {
  key: string;
  request: RunRequest;
  mounted: Mounted | undefined;
}

export interface Attempt extends Setup {
  runner: BrowserRunner;
  signal: AbortSignal;
  /** Called as each cell starts. The listener that it returns gets the cell's output. */
  onStart(cell: Cell): RunRequest["onOutput"];
}

/** Saving a large state takes a while, so it waits for a pause between runs. */
const SAVE_AFTER_MS = 500;

const wasCutOff = ({ result }: CellRun): boolean => result.exitCode === null;
const newId = (): string => crypto.getRandomValues(new Uint32Array(2)).join("-");

export class Notebook {
  cells: Cell[] = [];
  /** By the id of the run that left it. */
  readonly #states = new Map<string, State>();
  #saved: Promise<Map<string, Uint8Array> | undefined> = loadOne("notebook", "states");
  #saving: ReturnType<typeof setTimeout> | undefined;

  /** Gives the cells the results that they had when the page was last open. */
  async restore(): Promise<void> {
    const runs = (await loadOne<(CellRun | undefined)[]>("notebook", "runs")) ?? [];
    for (const [index, cell] of this.cells.entries()) cell.last ??= runs[index];
  }

  keepResults(): void {
    void keep(
      "notebook",
      "runs",
      this.cells.map(({ last }) => last),
    );
  }

  /** How many cells, from the top, have the result that they would have now. */
  countCurrent(key: string): number {
    const isStale = ({ source, last }: Cell, index: number): boolean =>
      last?.source !== source || last.after !== (index === 0 ? key : this.cells[index - 1]?.last?.id);
    const first = this.cells.findIndex(isStale);
    return first < 0 ? this.cells.length : first;
  }

  /** Runs a cell, after those above it that are out of date, or else every cell. It stops at the first that fails. */
  async run(target: Cell | undefined, attempt: Attempt): Promise<void> {
    clearTimeout(this.#saving);
    const cells = this.cells.slice(0, target && this.cells.indexOf(target) + 1);
    if (cells.length === 0) return;
    const current = target ? Math.min(this.countCurrent(attempt.key), cells.length - 1) : 0;
    const runs = cells.slice(0, current).map(({ last }) => last as CellRun);
    let [next, state]: [number, State | undefined] = [current, undefined];
    for (; next > 0; next--) {
      state = await this.#stateAfter(runs[next - 1] as CellRun, attempt);
      if (state) break;
    }
    for (; next < cells.length && !attempt.signal.aborted; next++) {
      const [cell, earlier] = [cells[next] as Cell, runs[next]];
      if (earlier && wasCutOff(earlier)) continue;
      const run = await this.#runCell(cell, state, runs[next - 1], earlier, attempt);
      runs[next] = cell.last = run;
      state = this.#states.get(run.id);
      if (wasCutOff(run) || (!run.result.ok && !earlier)) break;
    }
    for (const [id, held] of this.#states) {
      if (runs.some((run) => run.id === id)) continue;
      held.close();
      this.#states.delete(id);
    }
    this.keepResults();
    // These two serve the likeliest next steps: a new cell, or the last one again.
    this.#saving = setTimeout(() => this.#save(runs.slice(-2)), SAVE_AFTER_MS);
  }

  /** `earlier` is a run whose state is gone. It is repeated with its clock and randomness, which gives the same state. */
  async #runCell(
    cell: Cell,
    from: State | undefined,
    above: CellRun | undefined,
    earlier: CellRun | undefined,
    { runner, key, request, mounted, signal, onStart }: Attempt,
  ): Promise<CellRun> {
    const { source } = earlier ?? cell;
    const files = from ? undefined : request.files;
    const more = { ...earlier?.result.replay, cell: source, state: from, files, signal, onOutput: onStart(cell) };
    const started = performance.now();
    const { state, ...result } = await execute(runner, { mounted, request }, more);
    const left = state === from ? undefined : state;
    const id = (left && earlier?.id) || newId();
    if (left) this.#states.set(id, left);
    const number = (above?.number ?? 0) + Number(left !== undefined && source.trim() !== "");
    const ms = performance.now() - started;
    return { id, after: above?.id ?? key, source, number, result, ms, timeoutMs: Number(request.timeoutMs) };
  }

  async #stateAfter({ id }: CellRun, { runner, signal }: Attempt): Promise<State | undefined> {
    const bytes = !this.#states.has(id) && (await this.#saved)?.get(id);
    // If they do not load, the cells run again.
    const loaded = bytes && (await runner.loadState(bytes, { signal }).catch(() => undefined));
    if (loaded) this.#states.set(id, loaded);
    return this.#states.get(id);
  }

  #save(runs: CellRun[]): void {
    this.#saved = this.#saved.then(async (before) => {
      const saved = new Map<string, Uint8Array>();
      for (const { id } of runs) {
        const bytes =
          before?.get(id) ??
          (await this.#states
            .get(id)
            ?.save()
            .catch(() => undefined));
        if (bytes) saved.set(id, bytes);
      }
      void keep("notebook", "states", saved);
      return saved;
    });
  }
}

import { CellView } from "./cell-view.ts";
import { bytesOf, digestOf } from "./content.ts";
import { byId, fill, link } from "./dom.ts";
import { FormError, inputsOf } from "./draft.ts";
import { focusOn } from "./editor.ts";
import type { Subject } from "./explain.ts";
import { BUSY_AFTER_MS, LiveOutput } from "./live-output.ts";
import { type Cell, type CellRun, joinCells, Notebook, splitCells } from "./notebook.ts";
import { agreesTo, clearNotice, showNotice } from "./notices.ts";
import type { Python } from "./python.ts";
import type { OpenSkill } from "./skill.ts";
import { reveal } from "./tabs.ts";

/** The scratch pad: shows its cells, and runs them when asked, one request after another. */
export class NotebookPane {
  readonly #notebook = new Notebook();
  readonly #views = new WeakMap<Cell, CellView>();
  readonly #pad: OpenSkill;
  readonly #python: Python;
  readonly #findSkill: (id: string) => OpenSkill | undefined;
  #queue: Promise<unknown>;
  #control = new AbortController();
  /** The cell that is running, once that has taken long enough to show. */
  #running: { cell: Cell; live: LiveOutput } | undefined;
  #announcing: ReturnType<typeof setTimeout> | undefined;

  constructor(pad: OpenSkill, python: Python, findSkill: (id: string) => OpenSkill | undefined) {
    [this.#pad, this.#python, this.#findSkill] = [pad, python, findSkill];
    this.#readCells();
    this.#queue = Promise.all([this.#notebook.restore(), python.listed]).then(() => this.show());
    byId("run-all").onclick = () => (this.#running ? this.stop() : this.run());
    byId("add-cell").onclick = () => this.#add(this.#notebook.cells.length);
  }

  /** Brings the page up to date with the pad's text, its input and the results. */
  show(): void {
    this.#readCells();
    const { cells } = this.#notebook;
    const current = this.#notebook.countCurrent(this.#key());
    for (const [index, cell] of cells.entries()) {
      const view = this.#viewOf(cell);
      if (this.#running?.cell === cell) view.showRunning(this.#running.live);
      else view.showResult(cell.last, cells[index - 1]?.last, (run) => this.#subjectOf(run));
      view.label(index + 1, index < current);
    }
    byId("run-all").textContent = this.#running ? "Stop" : "Run all";
  }

  /** Without a cell, it runs them all from the top. */
  run(cell?: Cell): Promise<unknown> {
    clearNotice();
    const { signal } = this.#control;
    this.#queue = this.#queue
      .then(() => this.#run(cell, signal))
      .catch((error: Error) => {
        const go = error instanceof FormError && (() => focusOn(reveal(byId(error.field)), error.place));
        showNotice("bad", `${error.message} `, go && link("Show me", go));
      })
      .then(() => this.#announce(undefined));
    return this.#queue;
  }

  /** Stops the cell that is running, and drops those that wait. */
  stop(): void {
    this.#control.abort();
    this.#control = new AbortController();
  }

  async #run(target: Cell | undefined, signal: AbortSignal): Promise<void> {
    this.#announce(target ?? this.#notebook.cells[0]);
    const runner = await this.#python.runner().catch(({ message }: Error) => {
      throw new Error(`Python did not load. Check your connection, and run again. ${message}`);
    });
    const used = this.#findSkill(this.#pad.draft.uses);
    const mounted = used && { folder: used.folder, files: used.files };
    const request = { ...inputsOf(this.#pad.draft), skill: mounted?.folder };
    const onStart = (cell: Cell): LiveOutput["add"] => this.#announce(cell).add;
    if (!signal.aborted)
      await this.#notebook.run(target, { key: this.#key(), request, mounted, runner, signal, onStart });
  }

  /** Says which cell is running now, if any. */
  #announce(cell: Cell | undefined): LiveOutput {
    const live = new LiveOutput();
    const show = (): void => {
      this.#running = cell && { cell, live };
      this.show();
    };
    clearTimeout(this.#announcing);
    if (cell && !this.#running) this.#announcing = setTimeout(show, BUSY_AFTER_MS);
    else show();
    return live;
  }

  /** The time limit is left out: it changes no result that was finished. */
  #key(): string {
    const { form, json, line, now, seed, stdin, files, uses } = this.#pad.draft;
    const digests = [{ stdin }, files, this.#findSkill(uses)?.files ?? {}].map((all) =>
      Object.entries(all).map(([path, bytes]) => [path, digestOf(bytes)]),
    );
    return digestOf(bytesOf(JSON.stringify([form, json, line, now, seed, uses, digests, this.#python.wheelNames])));
  }

  #subjectOf({ source, timeoutMs }: CellRun): Subject {
    const find: Subject["find"] = (file) => {
      const { cells } = this.#notebook;
      const cell = cells.find(({ last }) => file === `<cell ${last?.number}>`);
      if (!cell?.last) return undefined;
      return {
        name: `Cell ${cells.indexOf(cell) + 1}`,
        text: cell.last.source,
        show: (line) => this.#viewOf(cell).focus(line),
      };
    };
    return { kind: "cell", path: "cell.py", source, timeoutMs, skill: this.#findSkill(this.#pad.draft.uses), find };
  }

  /** Takes the cells from the pad's file, if something else has changed that: another tab, or an undo of all edits. */
  #readCells(): void {
    const { cells } = this.#notebook;
    const text = new TextDecoder().decode(this.#pad.files[this.#pad.draft.path]);
    const held = joinCells(cells.map(({ source }) => source));
    if (cells.length > 0 && (text === held || joinCells(splitCells(text)) === held)) return;
    this.#notebook.cells = splitCells(text).map((source, index) => ({ source, last: cells[index]?.last }));
    fill(
      byId("cells"),
      this.#notebook.cells.map((cell) => this.#viewOf(cell).element),
    );
  }

  #writeCells(): void {
    this.#pad.editFile(this.#pad.draft.path, bytesOf(joinCells(this.#notebook.cells.map(({ source }) => source))));
  }

  #viewOf(cell: Cell): CellView {
    const below = (): number => this.#notebook.cells.indexOf(cell) + 1;
    const view =
      this.#views.get(cell) ??
      new CellView(cell, {
        edit: (source) => {
          cell.source = source;
          this.#writeCells();
        },
        run: (advance) => {
          void this.run(cell);
          const next = this.#notebook.cells[below()];
          if (advance && next) this.#viewOf(next).focus();
          else if (advance) this.#add(below());
        },
        addBelow: () => this.#add(below()),
        remove: () => this.#remove(cell),
      });
    this.#views.set(cell, view);
    return view;
  }

  #add(index: number): void {
    const cell = { source: "" };
    this.#notebook.cells.splice(index, 0, cell);
    byId("cells").insertBefore(this.#viewOf(cell).element, byId("cells").children[index] ?? null);
    this.#writeCells();
    this.#notebook.keepResults();
    this.#viewOf(cell).focus();
  }

  async #remove(cell: Cell): Promise<void> {
    if (cell.source.trim() !== "" && !(await agreesTo("Remove this cell, with its code?", "Remove"))) return;
    const { cells } = this.#notebook;
    const index = cells.indexOf(cell);
    if (index < 0) return;
    if (this.#running?.cell === cell) this.stop();
    cells.splice(index, 1);
    this.#viewOf(cell).element.remove();
    if (cells.length === 0) return this.#add(0);
    this.#writeCells();
    this.#notebook.keepResults();
    this.#viewOf(cells[Math.max(0, index - 1)] as Cell).focus();
  }
}

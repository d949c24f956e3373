import type { Limits } from "../../../contract/limits.ts";
import { Cell, type CellOptions } from "./cell.ts";

/** A spare holds its mounts, and so keeps a disk from being taken off. */
const IDLE_MS = 30_000;

interface Spare {
  key: string;
  cell: Cell;
  expiry: NodeJS.Timeout;
}

/**
 * Making a cell takes about as long as starting Python, so one is made ahead for the next run of the same skill. It has
 * seen no request, and is used once.
 */
export class Spares {
  readonly #limits: Limits;
  readonly #most: number;
  readonly #waiting = new Set<Spare>();
  #used = false;
  #closed = false;

  constructor(limits: Limits, most: number) {
    this.#limits = limits;
    this.#most = most;
  }

  /** `key` differs whenever the cells would, as when a folder was replaced under its old name. */
  async take(key: string, options: CellOptions): Promise<Cell> {
    const spare = [...this.#waiting].find((one) => one.key === key && one.cell.alive);
    if (spare) this.#forget(spare);
    let cell = spare?.cell ?? new Cell(options, this.#limits);
    cell.keepAlive(true);
    try {
      while (!(await cell.ready)) {
        cell.dispose();
        cell = new Cell(options, this.#limits);
      }
      return cell;
    } catch (error) {
      cell.dispose();
      throw error;
    }
  }

  /** Call it once a run is under way. The first makes none: a command that runs one script has no use for it. */
  refill(key: string, options: CellOptions): void {
    const wanted = this.#used && !this.#closed && !options.sharesStdin;
    this.#used = true;
    if (!wanted) return;
    let cell: Cell;
    try {
      cell = new Cell(options, this.#limits);
    } catch {
      // The next run makes its own, and reports why it cannot.
      return;
    }
    cell.keepAlive(false);
    const spare: Spare = { key, cell, expiry: setTimeout(() => this.#drop(spare), IDLE_MS).unref() };
    this.#waiting.add(spare);
    for (const oldest of this.#waiting) if (this.#waiting.size > this.#most) this.#drop(oldest);
  }

  close(): void {
    this.#closed = true;
    for (const spare of this.#waiting) this.#drop(spare);
  }

  #forget(spare: Spare): void {
    clearTimeout(spare.expiry);
    this.#waiting.delete(spare);
  }

  #drop(spare: Spare): void {
    this.#forget(spare);
    spare.cell.dispose();
  }
}

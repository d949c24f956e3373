import { chmodSync, readdirSync, rmSync } from "node:fs";
import type { Cell } from "./cell.ts";
import { Mirror } from "./mirror.ts";

/** Each holds a copy of its workspace in memory, and its mounts. */
const MAX_IDLE = 8;
const IDLE_MS = 120_000;

export interface ShellCell {
  /** It differs whenever the cells would. */
  key: string;
  cell: Cell;
  work: Mirror;
  tmp: Mirror;
}

/**
 * Making a cell and filling it costs far more than most lines do, so a workspace's cell waits for its next line. It is
 * only a cache: no process outlives its line, and `/work` and `/tmp` are brought up to date before each.
 */
export class Shells {
  readonly #idle = new Map<number, ShellCell & { expiry: NodeJS.Timeout }>();
  #closed = false;

  async take(workspace: number | undefined, key: string, make: () => Promise<Cell>): Promise<ShellCell> {
    const kept = workspace === undefined ? undefined : this.#forget(workspace);
    if (kept?.key === key && kept.cell.alive) {
      kept.cell.keepAlive(true);
      return kept;
    }
    kept?.cell.dispose();
    const cell = await make();
    try {
      cell.openFolders();
    } catch (error) {
      cell.dispose();
      throw error;
    }
    return { key, cell, work: new Mirror(cell.folders.work), tmp: new Mirror(cell.folders.tmp) };
  }

  release(workspace: number | undefined, shell: ShellCell): void {
    const { cell, work, tmp } = shell;
    const isKnown = cell.alive && work.isExact && tmp.isExact;
    if (workspace === undefined || this.#closed || !isKnown || !emptied(cell.folders.run, cell.folders.shm)) {
      cell.dispose();
      return;
    }
    cell.keepAlive(false);
    this.#drop(workspace);
    this.#idle.set(workspace, { ...shell, expiry: setTimeout(() => this.#drop(workspace), IDLE_MS).unref() });
    for (const oldest of this.#idle.keys()) if (this.#idle.size > MAX_IDLE) this.#drop(oldest);
  }

  close(): void {
    this.#closed = true;
    for (const workspace of this.#idle.keys()) this.#drop(workspace);
  }

  #forget(workspace: number): ShellCell | undefined {
    const kept = this.#idle.get(workspace);
    clearTimeout(kept?.expiry);
    this.#idle.delete(workspace);
    return kept;
  }

  #drop(workspace: number): void {
    this.#forget(workspace)?.cell.dispose();
  }
}

/** The host writes the next line's own files in there, so no link may be left in their way. `rmSync` follows none. */
function emptied(...folders: string[]): boolean {
  try {
    for (const folder of folders) {
      chmodSync(folder, 0o755);
      for (const name of readdirSync(folder)) rmSync(`${folder}/${name}`, { recursive: true });
    }
    return true;
  } catch {
    return false;
  }
}

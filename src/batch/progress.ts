import type { WriteStream } from "node:tty";

export interface Tally {
  done: number;
  failed: number;
  /** How much of the input the finished lines cover. */
  bytes: number;
  /** The first few that a run went without, and still succeeded. */
  missingModules: Set<string>;
  /** The earliest line that failed. */
  firstFailure?: { line: number; message: string };
}

export interface Progress {
  /** Makes room for other output on the same terminal. The bar comes back by itself. */
  clear(): void;
  stop(): void;
}

const barWidth = 20;

/** Keeps one line of a terminal up to date. It goes by bytes, so that the input is read only once. */
export function showProgress(terminal: WriteStream, tally: Tally, totalBytes: number | undefined): Progress {
  const started = performance.now();
  let shown = false;
  const timer = setInterval(() => {
    const line = progressLine(tally, totalBytes, (performance.now() - started) / 1000);
    terminal.write(`\r${line.slice(0, (terminal.columns || 80) - 1)}\x1b[K`);
    shown = true;
  }, 100);
  const clear = (): void => {
    if (shown) terminal.write("\r\x1b[K");
    shown = false;
  };
  return {
    clear,
    stop() {
      clearInterval(timer);
      clear();
    },
  };
}

export function progressLine(
  { done, failed, bytes }: Omit<Tally, "missingModules">,
  totalBytes: number | undefined,
  seconds: number,
): string {
  const counts = `${done} done, ${failed} failed, ${Math.round(done / seconds)}/s`;
  if (!totalBytes) return counts;
  const share = Math.min(1, bytes / totalBytes);
  const bar = "#".repeat(Math.floor(share * barWidth)).padEnd(barWidth, "-");
  const left = share > 0 ? `, ${Math.ceil(seconds / share - seconds)} s left` : "";
  return `[${bar}] ${Math.floor(share * 100)}% ${counts}${left}`;
}

import { gunzipSync, gzipSync } from "node:zlib";
import { expect } from "vitest";
import type { RunRequest, RunResult, State } from "../../src/index.ts";

type Cell = string | Partial<RunRequest>;

/** Runs cells in turn, each from the last one's state, and gives the last result. All but the last must succeed. */
export async function cells(run: (request: RunRequest) => Promise<RunResult>, list: Cell[], from?: State) {
  let last: RunResult | undefined;
  for (const cell of list) {
    if (last) expect(last.error).toBeUndefined();
    last = await run({ state: last?.state ?? from, ...(typeof cell === "string" ? { cell } : cell) });
  }
  return last as RunResult;
}

// biome-ignore lint/suspicious/noExplicitAny: a forger may put anything anywhere
export type Opened = { manifest: any; chunks: Uint8Array[] };

const START = "skillcell state 1\n";

export function piece(content: Uint8Array, size = content.length) {
  const packed = gzipSync(content, { level: 1 });
  return Buffer.concat([new Uint8Array(Uint32Array.of(size, packed.length).buffer), packed]);
}

/** Opens a saved state as docs/reference/cells.md describes it, lets `change` alter it, and packs it again. */
export function edit(bytes: Uint8Array, change: (opened: Opened) => void): Uint8Array {
  const [whole, pieces] = [Buffer.from(bytes), [] as Buffer[]];
  for (let at = START.length; at < whole.length; at += 8 + whole.readUInt32LE(at + 4)) {
    pieces.push(gunzipSync(whole.subarray(at + 8, at + 8 + whole.readUInt32LE(at + 4))));
  }
  const opened = { manifest: JSON.parse(`${pieces[0]}`), chunks: pieces.slice(1) };
  change(opened);
  const all = [Buffer.from(JSON.stringify(opened.manifest)), ...opened.chunks];
  return Buffer.concat([Buffer.from(START), ...all.map((content) => piece(content))]);
}

/** The same state, as if another version had saved it. */
export const ofOtherRuntime = (bytes: Uint8Array) =>
  edit(bytes, ({ manifest }) => {
    manifest.memory.paused.base.fingerprint = "another";
  });

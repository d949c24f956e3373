import { expect, test, vi } from "vitest";
import { Cache } from "../../src/sandbox/engine/cache.ts";
import { lineage } from "../../src/sandbox/machine/checkpoint.ts";
import { localSandbox } from "./support.ts";

test("a worker's cache counts all the memory that its states keep, when one fork takes in what another lies on", () => {
  const { sandbox, run } = localSandbox({ tracked: true });
  const [reports, kept] = [vi.spyOn(sandbox, "run"), vi.spyOn(Cache.prototype, "set")];
  const stored = new Map<number, Uint8Array>();
  const cell = (source: string, from = undefined) => {
    const newPart = stored.size + 1;
    const ask = ({ payload }) => stored.get(from.parts[payload[0]]);
    const { ending, stderr } = run("", ask, { entry: { kind: "code", source }, cell: { from, inodes: 0, newPart } });
    expect(ending, stderr).toEqual({ kind: "exit", code: 0 });
    const { captured } = reports.mock.results.at(-1).value;
    stored.set(newPart, captured.part);
    return { ...captured, parts: [...(from?.parts.slice(0, captured.keptParts) ?? []), newPart] };
  };
  const base = cell("data = bytearray(b'1') * (4 << 20)");
  const light = cell("x = 1", base);
  const heavy = cell("data[:] = b'2' * len(data)", base);
  expect([base.parts, light.parts, heavy.parts]).toEqual([[1], [1, 2], [3]]);

  const cache = kept.mock.contexts.at(-1);
  const parts = [1, 2, 3].flatMap((id) => cache.get(id) ?? []);
  const held = new Set(parts.flatMap((part) => lineage(part).slice(0, -1)));
  expect(held.size).toBe(parts.length);
  cell("assert x == 1 and data[0] == ord('1')", light);
});

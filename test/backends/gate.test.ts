import { afterEach, expect, test, vi } from "vitest";
import { defaultLimits } from "../../src/contract/limits.ts";
import { defaultWorkers } from "../../src/run/options.ts";
import { useRunner } from "../support.ts";

const { run } = useRunner({ workers: 1, limits: { waitingBytes: 2500 } });
afterEach(() => vi.restoreAllMocks());

test("waiting runs are bounded in bytes, and give their share back", async () => {
  const kilobyte = "x".repeat(1000);
  const requests = [{}, { stdin: kilobyte }, { files: { a: kilobyte } }, { argv: [kilobyte] }, {}];
  for (let round = 0; round < 2; round++) {
    const results = await Promise.all(requests.map((request) => run({ code: "pass", ...request })));
    expect(results.map(({ error }) => error?.code)).toEqual([undefined, undefined, undefined, "busy", undefined]);
    expect(results[3].error.message).toContain("limits.waitingBytes");
  }
});

test("one run may wait, whatever its size", async () => {
  const results = await Promise.all([0, 9000].map((size) => run({ code: "pass", stdin: "x".repeat(size) })));
  expect(results.map(({ ok }) => ok)).toEqual([true, true]);
});

test.for([
  [0, 8],
  [2 ** 64, 8],
  [4 * 2 ** 30, 3],
  [2 ** 29, 1],
])("a container of %d bytes has %d workers on 16 cores", ([bytes, workers]) => {
  vi.spyOn(process, "constrainedMemory").mockReturnValue(bytes);
  expect(defaultWorkers(16, defaultLimits)).toBe(workers);
});

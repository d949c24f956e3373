import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { PiscinaThread } from "../../src/backends/wasm/piscina-thread.ts";
import { createRunner } from "../../src/index.ts";

vi.unmock("../../src/run/warm-up.ts");

test("an idle runner's own calls are not logged, start no thread for a caller, and come to an end", async () => {
  const [onRun, started] = [vi.fn(), vi.spyOn(PiscinaThread.prototype, "run")];
  const runner = await createRunner({ skillDirs: [], workers: 4, onRun });
  await expect.poll(() => started.mock.calls.length).toBeGreaterThan(0);
  for (let call = 0; call < 10; call++) {
    await sleep(25);
    expect((await runner.run({ code: `print(${call})` })).stdout).toBe(`${call}\n`);
  }
  const thread = started.mock.contexts.findLast((_, at) => started.mock.calls[at][0].entry.source === "print(9)");
  const jobs = () => started.mock.calls.filter((_, at) => started.mock.contexts[at] === thread).map(([job]) => job);
  await sleep(2000);
  const count = jobs().length;
  await sleep(500);
  expect(count).toBeGreaterThan(10);
  expect([jobs().length, jobs().filter(({ argv }) => argv.length === 0).length, onRun.mock.calls.length]).toEqual([
    count,
    10,
    10,
  ]);
  await runner.close();
});

import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { expect, onTestFinished, test, vi } from "vitest";
import { PiscinaThread } from "../../src/backends/wasm/piscina-thread.ts";
import { createRunner } from "../../src/index.ts";

vi.unmock("../../src/run/warm-up.ts");

test("an idle runner makes calls of its own, which no log shows and a caller's run comes between", async () => {
  const jobs = vi.spyOn(PiscinaThread.prototype, "run");
  const record = vi.fn();
  subscribe("skillcell:run", record);
  onTestFinished(() => void unsubscribe("skillcell:run", record));
  const runner = await createRunner({ workers: 1 });
  onTestFinished(() => runner.close());
  // The first call that fails ends the warm-up, so after this many each kind of call has worked twice.
  const warmsOn = () => {
    jobs.mockClear();
    return expect.poll(() => jobs.mock.calls.length, { timeout: 30_000 }).toBeGreaterThan(6);
  };

  await warmsOn();
  expect(record).not.toHaveBeenCalled();
  expect(await runner.run({ cell: "'rows' in dir()" })).toMatchObject({ ok: true, value: "False" });
  await warmsOn();
  expect(record).toHaveBeenCalledOnce();
});

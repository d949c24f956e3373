import { expect, test } from "vitest";
import { Workspace } from "../../src/files/workspace.ts";
import { RebuildError, type State } from "../../src/index.ts";
import { cells, edit } from "../states/support.ts";
import { text } from "../support.ts";
import { cluster } from "./support.ts";

test("a state crosses the queue as bytes, and outlives the worker that made it", async (context) => {
  const { worker, client } = await cluster(context);
  const [first, runner] = await Promise.all([worker(), client()]);
  const made = await cells(runner.run, [{ cell: "x = [open('a').read()]", files: { a: "1" } }, "x.append(2)\nx"]);
  expect([made.value, made.state?.listFiles(), "stateBytes" in made]).toEqual(["['1', 2]", ["a"], false]);
  await first.stop();
  await worker();
  const late = await runner.run({ state: made.state, cell: "x.clear()\nwhile True: pass", timeoutMs: 200 });
  expect([late.error?.code, late.state === made.state]).toEqual(["timeout", true]);

  const workspace = new Workspace();
  workspace.update({ b: "2" });
  const cell = "import os\nopen('c', 'w').write(str(x))\nos.listdir()";
  const { result } = await workspace.step((files) => runner.run({ state: made.state, cell, ...files }));
  expect([result.value, text(workspace.read("/work/c"))]).toEqual(["['b', 'c']", "['1', 2]"]);
});

test("a client's loadState has a worker check the state, and rebuild it", async (context) => {
  const { worker, client } = await cluster(context);
  const [, runner] = await Promise.all([worker(), client()]);
  const bytes = await ((await runner.run({ cell: "x = 6\nx", files: { f: "kept" } })).state as State).save();
  expect((await runner.loadState(bytes)).rebuilt).toBe(false);
  const old = edit(bytes, ({ manifest }) => delete manifest.memory);
  const state = await runner.loadState(old);
  expect([state.rebuilt, (await runner.run({ state, cell: "x * 7" })).value]).toEqual([true, "42"]);

  const differing = edit(old, ({ manifest, chunks }) => {
    const at = manifest.history[0].record;
    chunks[at] = Buffer.from(`${chunks[at]}`.replace("x = 6", "x = 7"));
  });
  const error = await runner.loadState(differing).catch((error) => error);
  expect([error instanceof RebuildError, error.cell, error.cells, text(error.files.f)]).toEqual([
    true,
    1,
    ["x = 7\nx"],
    "kept",
  ]);
});

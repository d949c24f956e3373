import fc from "fast-check";
import { expect, test } from "vitest";
import { Gate } from "../../src/backends/gate.ts";

/** A job's name starts with its caller's letter. */
function gateOf(width: number, limits = {}) {
  const gate = new Gate(width, { waitingRuns: 100, waitingBytes: 1000, ...limits });
  const [started, busy, running] = [[], [], []];
  const settle = () => new Promise(setImmediate);
  const add = (name: string, bytes = 0) => {
    const job = {
      entry: {},
      argv: [],
      env: {},
      stdin: new Uint8Array(bytes),
      files: [],
      tmpFiles: [],
      caller: name[0],
    };
    const work = () => {
      started.push(name);
      return new Promise((resolve) => running.push(resolve));
    };
    gate.pass(work, job).then((outcome) => outcome && busy.push(name));
  };
  const finishAll = async () => {
    for (await settle(); running.length > 0; await settle()) running.shift()();
  };
  return { add, started, busy, running, settle, finishAll };
}

test("callers take turns, and each one's jobs keep their order", async () => {
  const { add, started, finishAll } = gateOf(1);
  for (const name of "a1 a2 a3 a4 b1 b2 c1".split(" ")) add(name);
  await finishAll();
  expect(started.join(" ")).toBe("a1 b1 c1 a2 b2 a3 a4");
});

test("a caller whose jobs are long does not come to hold every worker", async () => {
  const { add, started, running, settle } = gateOf(2);
  for (const name of "a1 b1 a2 b2 b3".split(" ")) add(name);
  for (const _ of [1, 2]) {
    running.pop()();
    await settle();
  }
  expect(started.join(" ")).toBe("a1 b1 b2 b3");
});

test.each([{ waitingRuns: 4 }, { waitingBytes: 40 }])("under %j, the longest backlog makes room", async (limits) => {
  const { add, busy, finishAll } = gateOf(1, limits);
  for (const name of "a0 a1 a2 a3 a4 a5 b1 b2 b3".split(" ")) add(name, 10);
  await finishAll();
  expect(busy.join(" ")).toBe("a5 a4 a3 b3");
});

test("every job is either run or refused, once", async () => {
  const jobs = fc.array(fc.tuple(fc.constantFrom("a", "b", "c"), fc.nat(30)), { maxLength: 20 });
  const property = fc.asyncProperty(jobs, async (given) => {
    const { add, started, busy, finishAll } = gateOf(2, { waitingRuns: 5, waitingBytes: 50 });
    const names = given.map(([caller], index) => caller + index);
    for (const [index, name] of names.entries()) add(name, given[index][1]);
    await finishAll();
    expect([...started, ...busy].sort()).toEqual(names.sort());
  });
  await fc.assert(property, { seed: 1 });
});

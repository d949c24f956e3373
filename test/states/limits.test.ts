import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { defaultLimits, type Limits } from "../../src/contract/limits.ts";
import { createRunner, type State } from "../../src/index.ts";
import { ChunkStore, NoRoom } from "../../src/states/chunks.ts";
import { Counted } from "../../src/states/counted.ts";
import { nodeHome } from "../../src/states/node-home.ts";
import { StateHandle } from "../../src/states/state.ts";
import { cells } from "./support.ts";

const MB = 1_000_000;

async function start(limits: Partial<Limits>) {
  const runner = await createRunner({ skillDirs: [], workers: 1, limits });
  onTestFinished(() => runner.close());
  return runner;
}
const partsOf = (state: State | undefined) => StateHandle.contentsOf(state as StateHandle).memory?.parts ?? [];

test("past stateBytes the least recently used go to disk, and still serve", async () => {
  const runner = await start({ stateBytes: 12 * MB });
  const states: State[] = [];
  for (const n of [1, 2, 3, 4, 5]) {
    const cell = `data = bytes([${n}]) * 3_000_000\nopen('f', 'wb').write(data[:999_999])`;
    states.push((await runner.run({ cell })).state as State);
  }
  const inMemory = states.map((state) => partsOf(state).every(({ held }) => held));
  expect(inMemory).toEqual([false, false, false, true, true]);
  const other = await start({});
  for (const [index, state] of states.entries()) {
    const { value } = await other.run({
      state: await other.loadState(await state.save()),
      cell: "sum(data), sum(open('f', 'rb').read())",
    });
    expect(value).toBe(`(${3_000_000 * (index + 1)}, ${999_999 * (index + 1)})`);
  }
});

test("each caller has its own room, and closing a state gives it back", async () => {
  const runner = await start({ stateDiskBytes: 8 * MB });
  const fill = (caller: string) => runner.run({ caller, cell: "data = b'x' * 5_000_000" });
  const first = await fill("a");
  expect((await fill("a")).error).toMatchObject({ code: "memory_limit", limit: "stateDiskBytes" });
  expect((await fill("b")).ok).toBe(true);
  await expect(runner.loadState(await (first.state as State).save(), { caller: "a" })).rejects.toThrow(
    "stateDiskBytes",
  );
  first.state?.close();
  expect((await fill("a")).ok).toBe(true);
});

test("a state's files are bounded, however many cells wrote them", async () => {
  const runner = await start({ inputBytes: MB });
  const { state } = await runner.run({ cell: "open('a', 'w').write('a' * 600_000)" });
  const result = await runner.run({ state, cell: "open('b', 'w').write('b' * 600_000)" });
  expect([result.error?.limit, result.state === state]).toEqual(["inputBytes", true]);
  expect((await runner.run({ state, cell: "1", files: { c: "c".repeat(600_000) } })).error?.code).toBe(
    "invalid_request",
  );
});

test("a state stays as small as its memory, however many cells made and freed some", async () => {
  const runner = await start({ stateDiskBytes: 30 * MB });
  let { state } = await runner.run({ cell: "kept = []" });
  for (let n = 0; n < 150; n++) {
    const result = await runner.run({
      state,
      cell: `kept.append(${n})\nlen(bytes([${n}]) * ${n % 3 ? 10 : 4_000_000})`,
    });
    state?.close();
    state = result.state;
    expect([result.error, partsOf(state).length < 8]).toEqual([undefined, true]);
  }
  expect((await runner.run({ state, cell: "sum(kept)" })).value).toBe("11175");
});

test("a small cell shares a large state's memory", async () => {
  const runner = await start({});
  const large = await runner.run({ cell: "data = b'x' * 40_000_000" });
  const [shared, ...own] = partsOf((await cells(runner.run, ["a = 1", "b = 2", "c = 3"], large.state)).state);
  expect(shared).toBe(partsOf(large.state)[0]);
  expect(own.reduce((bytes, { size }) => bytes + size, 0)).toBeLessThan(MB / 2);
});

test("chunks read the same from memory and from disk, in any order of adding and freeing", () => {
  const step = fc.tuple(fc.nat(100_000), fc.nat(), fc.boolean());
  fc.assert(
    fc.property(fc.array(step, { maxLength: 30 }), (steps) => {
      const { store } = nodeHome({ ...defaultLimits, stateBytes: 120_000 });
      const live = steps.flatMap(([size, seed, isFreed], index, all) => {
        const [bytes, holder] = [
          Uint8Array.from({ length: size }, (_, at) => (at * 31 + seed) % 251),
          new Counted().retain(),
        ];
        const one = { bytes: bytes.slice(), holder, chunk: store.add(bytes, "", holder), seed };
        // Each is freed once a later one may have pushed it out.
        if (index > 1 && isFreed) (all[index - 2] as { one?: typeof one }).one?.holder.release();
        Object.assign(all[index], { one });
        return all[index + 2]?.[2] ? [] : one;
      });
      for (const { bytes, chunk, holder, seed } of live) {
        const offset = seed % (bytes.length + 1);
        expect(Buffer.compare(chunk.read(offset, bytes.length - offset), bytes.subarray(offset))).toBe(0);
        holder.release();
      }
    }),
    { seed: 1, numRuns: 30 },
  );
});

test("where nothing can go to disk, as in a browser, the limit refuses", () => {
  const [store, holder] = [new ChunkStore({ ...defaultLimits, stateBytes: 10 }, undefined), new Counted().retain()];
  expect(() => store.add(new Uint8Array(11), "", holder)).toThrow(NoRoom);
  holder.release();
  expect(store.add(new Uint8Array(10), "", new Counted()).size).toBe(10);
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { daysAgo, expectRefusal, now, sandboxed, seeded } from "./harness.ts";

const run = sandboxed("memory-consolidator", "consolidate.py");
const consolidate = (memories: unknown, options = {}) =>
  run({ now, file: "m.json", ...options }, { "m.json": JSON.stringify(memories) });
const aged = (texts: string[]) =>
  texts.map((text, index) => ({ id: `m${index}`, text, createdAt: daysAgo(index), uses: 1 }));
const sentences = fc.array(fc.subarray([..."abcdefgh"], { minLength: 1 }), { size: "medium" });

test("finds the merges that comparing every pair finds", async () => {
  await fc.assert(
    fc.asyncProperty(sentences, fc.constantFrom(0.3, 0.6, 0.8, 1), async (sets, threshold) => {
      const survivors: number[] = [];
      const expected = sets.flatMap((own, index) => {
        const similarities = survivors.map((other) => {
          const shared = own.filter((word) => sets[other]?.includes(word)).length;
          return shared / new Set([...own, ...(sets[other] ?? [])]).size;
        });
        const best = Math.max(...similarities);
        if (best >= threshold) return [{ id: `m${index}`, into: `m${survivors[similarities.indexOf(best)]}` }];
        survivors.push(index);
        return [];
      });
      const { json } = await consolidate(aged(sets.map((set) => set.join(" "))), { threshold });
      expect(json.merges).toMatchObject(expected);
    }),
    seeded,
  );
});

test("loses no memory or use, and a second run changes nothing", async () => {
  await fc.assert(
    fc.asyncProperty(sentences, async (sets) => {
      const memories = aged(sets.map((set) => set.join(" "))).map((memory) => ({ ...memory, source: memory.id }));
      const { files } = await consolidate(memories);
      const after: (typeof memories)[0][] = files["m.json"] ? JSON.parse(files["m.json"]) : memories;
      const all = after.flatMap((memory) => [memory, ...("merged" in memory ? (memory.merged as typeof after) : [])]);
      const contents = (list: typeof after) => list.map(({ id, text, source }) => `${id} ${text} ${source}`).sort();
      expect(contents(all)).toEqual(contents(memories));
      expect(after.reduce((sum, { uses }) => sum + uses, 0)).toBe(memories.length);
      expect((await consolidate(after)).files).toEqual({});
    }),
    seeded,
  );
});

test.each([
  [
    "The team does want email before noon on any working day",
    "The team doesn’t want email before noon on any working day",
  ],
  [
    "The main staging server in the west region uses port 8080",
    "The main staging server in the west region uses port 9090",
  ],
  ["The user prefers tabs over spaces", "The user prefers spaces over tabs"],
  ["!!!", "???"],
])("keeps %j apart from %j", async (...texts) => {
  expect((await consolidate(aged(texts), { threshold: 0.6 })).json.merges).toEqual([]);
});

test.each([
  ["short", 3, 7, 1, "long"],
  ["short", 3, 6, 1, undefined],
  ["short", 9, 90, 30, "archive"],
  ["long", 0, 400, 179, undefined],
  ["long", 9, 400, 180, "archive"],
  ["archive", 1, 400, 1, "short"],
])("a %s memory with %d uses, %d days old and %d idle, moves to %s", async (tier, uses, age, idle, to) => {
  const { json } = await consolidate([
    { id: "a", text: "a", tier, uses, createdAt: daysAgo(age), lastUsedAt: daysAgo(idle) },
  ]);
  expect(json.moves[0]?.to).toBe(to);
});

test("refuses bad input and leaves the file alone", async () => {
  const twins = aged(["same", "same"]);
  expectRefusal(await consolidate([...twins, twins[0]]), "m.json[2].id");
  expectRefusal(await consolidate(twins, { threshold: "0.8" }), "threshold");
  expectRefusal(await consolidate(twins, { dryRun: true }), "dryRun");
});

const long = "The user said during the onboarding call last spring that";

test.each([
  ["their child is allergic to peanuts", "their child is allergic to shellfish"],
  ["their child is allergic to peanuts", "their child is allergic to peanuts and shellfish"],
  ["nightly backups are enabled", "nightly backups are disabled"],
  ["their manager is vegan", "their manager was vegan"],
  ["they take vitamin A daily", "they take vitamin daily"],
  ["their blood is O+", "their blood is O-"],
  ["the new design is 👍", "the new design is 👎"],
])("by default %j and %j are two facts", async (...facts) => {
  const { json } = await consolidate(aged(facts.map((fact) => `${long} ${fact}`)));
  expect(json).toMatchObject({ after: 2, merges: [], similar: [{ id: "m1", to: "m0" }] });
});

test("by default a restatement merges, unless it is about someone else", async () => {
  const memories = aged(["User prefers short answers", "The user prefers SHORT answers."]);
  expect((await consolidate(memories)).json.merges).toMatchObject([{ id: "m1", into: "m0" }]);
  expect((await consolidate(memories.map((memory) => ({ ...memory, userId: memory.id })))).json.merges).toEqual([]);
});

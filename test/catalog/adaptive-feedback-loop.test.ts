import fc from "fast-check";
import { expect, test } from "vitest";
import { daysAgo, expectRefusal, needModules, now, python, sandboxed, seeded } from "./harness.ts";

const run = sandboxed("adaptive-feedback-loop", "update_weights.py");
const update = (input: object, files = {}) => run({ now, file: "s.json", create: true, ...input }, files);
const outcomes = (strategy: string, wins: number, losses: number, age = 0) =>
  Array.from({ length: wins + losses }, (_, index) => ({ strategy, reward: Number(index < wins), at: daysAgo(age) }));

const QUADRATURE = `
import json, math, sys
from scipy import integrate, stats
counts = json.loads(sys.argv[1])
pooled = (1 + sum(wins for wins, _ in counts)) / (2 + sum(map(sum, counts)))
prior = min(0.5, max(pooled, *(wins / (wins + losses + 1) for wins, losses in counts)))
arms = [stats.beta(1 + wins, 1 / prior - 1 + losses) for wins, losses in counts]
def best(arm):
    density = lambda x: arm.pdf(x) * math.prod(other.cdf(x) for other in arms if other is not arm)
    return integrate.quad(density, arm.ppf(1e-9), arm.isf(1e-9), points=[a.mean() for a in arms])[0]
print([best(arm) for arm in arms])`;

test.for([
  "[[12, 30], [20, 25], [0, 0]]",
  "[[500, 4500], [520, 4480], [0, 3]]",
  "[[0, 2000], [1, 3000]]",
  "[[900, 0], [40, 0], [3, 3], [0, 50]]",
])("the probability of being best equals SciPy's for %s", async (counts, context) => {
  needModules(context, "scipy");
  const expected = JSON.parse((await python(context, ["-c", QUADRATURE, counts])).stdout);
  const arms: [number, number][] = JSON.parse(counts);
  const { json } = await update({
    strategies: Object.keys(arms),
    outcomes: arms.flatMap((arm, index) => outcomes(`${index}`, ...arm)),
  });
  expect(json.strategies).toHaveLength(arms.length);
  for (const { strategy, probabilityBest } of json.strategies) {
    expect(Math.abs(probabilityBest - expected[strategy])).toBeLessThan(0.001);
  }
});

test("batches and retries add up to one history, whose weights sum to 1", async () => {
  const batch = fc.array(fc.record({ strategy: fc.constantFrom("a", "b", "c"), reward: fc.constantFrom(0, 0.5, 1) }));
  await fc.assert(
    fc.asyncProperty(batch, fc.nat(10), async (rows, cut) => {
      const all = rows.map((row, index) => ({ id: `${index}`, ...row }));
      const first = await update({ strategies: ["a"], outcomes: all.slice(0, cut) });
      const { json, files } = await update({ outcomes: all }, first.files);
      const state = JSON.parse(files["s.json"] ?? first.files["s.json"] ?? "");
      expect(state.outcomes).toMatchObject(all);
      expect(json.duplicates).toBe(Math.min(cut, all.length));
      expect(Object.values<number>(state.weights).reduce((sum, weight) => sum + weight)).toBeCloseTo(1, 3);
    }),
    { ...seeded, numRuns: 20 },
  );
});

test("recent outcomes outweigh old ones, and a loser keeps its share of exploration", async () => {
  const history = [...outcomes("was-good", 200, 0, 300), ...outcomes("was-good", 0, 30), ...outcomes("steady", 20, 10)];
  expect((await update({ outcomes: history })).json.strategies).toMatchObject([
    { strategy: "steady", weight: 0.95 },
    { strategy: "was-good", weight: 0.05 },
  ]);
});

test("untried strategies tie, and none at all is no error", async () => {
  const { json } = await update({ strategies: ["b", "a"] });
  expect(json.strategies).toMatchObject([
    { strategy: "a", weight: 0.5 },
    { strategy: "b", weight: 0.5 },
  ]);
  expect((await update({})).json.strategies).toEqual([]);
});

test.each([
  [{ outcomes: [{ strategy: "a", reward: true }] }, "outcomes[0].reward"],
  [{ outcomes: [0, 1].map((reward) => ({ id: "x", strategy: "a", reward })) }, "outcomes[1].id"],
  [{ strategies: ["question", "Question"] }, "spelled one way"],
  [{ file: "other.json" }, "unknown key name"],
])("refuses %j", async (input, cause) => expectRefusal(await update(input, { "other.json": '{"name": 1}' }), cause));

test.each([
  [4, 96],
  [1, 49],
  [10, 990],
  [30, 70],
])("an untried strategy starts about level with one of %d wins and %d losses", async (wins, losses) => {
  const { json } = await update({ strategies: ["new"], outcomes: outcomes("old", wins, losses) });
  for (const { weight } of json.strategies) expect(Math.abs(weight - 0.5)).toBeLessThan(0.15);
});

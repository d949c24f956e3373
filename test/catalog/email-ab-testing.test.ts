import fc from "fast-check";
import { expect, test } from "vitest";
import { holds, SEEDED, testWithScipy, useSkill } from "./analytics-support.ts";

const { call, refusal } = useSkill("email-ab-testing");

const input = (...counts) => ({
  variants: counts.map(([conversions, sent], index) => ({ name: "ABCDEFGH"[index], sent, conversions })),
});
const variant = (sent, conversions) =>
  fc.tuple(conversions, sent).map(([hits, total]) => [Math.min(hits, total), total]);
const large = variant(fc.integer({ min: 900, max: 1100 }), fc.integer({ min: 80, max: 130 }));
const small = variant(fc.integer({ min: 1, max: 300 }), fc.nat(4));

testWithScipy("chi-squared, its p-value and the intervals equal SciPy's", async (expected) => {
  const cases = [
    ...fc.sample(fc.array(large, { minLength: 2, maxLength: 8 }), SEEDED),
    [
      [5e8, 1e9],
      [5.0005e8, 1e9],
    ],
  ];
  const results = expected(
    `
    result = stats.chi2_contingency([[hits, sent - hits] for hits, sent in c], correction=False)
    return [result.statistic, result.pvalue, list(stats.binomtest(*c[0]).proportion_ci(method="wilson"))]`,
    cases,
  );
  for (const [index, [statistic, p, interval]] of results.entries()) {
    const result = await call(input(...cases[index]));
    expect(result).toMatchObject({
      test: "chi-squared",
      chiSquared: expect.closeTo(statistic, 3),
      significant: p < 0.05,
    });
    expect(result.pValue / p).toBeCloseTo(1, 4);
    expect(result.variants[0].interval).toEqual(interval.map((bound) => expect.closeTo(bound, 5)));
  }
});

testWithScipy("small counts get SciPy's exact p-value", async (expected) => {
  const cases = [
    ...fc.sample(fc.tuple(small, small), SEEDED),
    [
      [3, 10],
      [50_000, 1e6],
    ],
    [
      [9, 9],
      [0, 9],
    ],
  ];
  const results = expected("return stats.fisher_exact([[hits, sent - hits] for hits, sent in c]).pvalue", cases);
  for (const [index, p] of results.entries()) {
    expect(await call(input(...cases[index]))).toMatchObject({ test: "fisher-exact", pValue: expect.closeTo(p, 5) });
  }
});

testWithScipy("the sample size is the least that has the power asked for", async (expected) => {
  const { sentNeededPerVariant: size } = await call({ ...input([20, 100], [25, 100]), power: 0.9 });
  const [under, at] = expected(
    `
    null, alternative = np.sqrt(2 * 0.225 * 0.775 / c), np.sqrt((0.2 * 0.8 + 0.25 * 0.75) / c)
    return stats.norm.sf(stats.norm.isf(0.025) * null, loc=0.05, scale=alternative)`,
    [size - 1, size],
  );
  expect(under).toBeLessThan(0.9);
  expect(at).toBeGreaterThanOrEqual(0.9);
});

test("one bad variant does not make a winner of two close ones", async () => {
  expect(await call(input([50, 1000], [200, 1000], [205, 1000]))).toMatchObject({ significant: true, winner: null });
  expect(await call(input([0, 8], [0, 8], [8, 8]))).toMatchObject({ test: "pairwise-bonferroni", winner: "C" });
});

test("ties and extremes have an answer", async () => {
  expect(await call(input([100, 100], [100, 100]))).toMatchObject({ pValue: 1, winner: null });
  expect(await call(input([0, 1e9], [1e9, 1e9]))).toMatchObject({ pValue: 0, winner: "B" });
  expect(await refusal(input([0, 0], [1, 5]))).toContain("variants[0].sent");
});

test("the order of the variants changes no verdict", () =>
  holds(fc.array(fc.oneof(large, small), { minLength: 2, maxLength: 4 }), async (counts) => {
    const { variants } = input(...counts);
    const { pValue, winner } = await call({ variants });
    expect(await call({ variants: variants.toReversed() })).toMatchObject({
      pValue: expect.closeTo(pValue, 5),
      winner,
    });
  }));

test("the size needed is one at which the exact test can find the gap", async () => {
  expect(await call(input([3, 3], [0, 3]))).toMatchObject({ winner: null, sentNeededPerVariant: 4 });
  expect((await call(input([4, 4], [0, 4]))).winner).toBe("A");
  await holds(small, small, async (a, b) => {
    const { sentNeededPerVariant: size } = await call(input(a, b));
    if (size !== null) expect(size).toBeGreaterThan(Math.max(3, Math.min(a[1], b[1])));
  });
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { holds, SEEDED, testWithScipy, useSkill } from "./analytics-support.ts";

const { call } = useSkill("trend-detection");

const assess = async (values, options) => (await call({ series: [{ name: "a", values }], ...options })).trends[0];
const series = fc.array(fc.nat(12), { minLength: 6, maxLength: 30, size: "max" });

testWithScipy("the slope and the p-value agree with SciPy, ties included", async (expected) => {
  const cases = fc.sample(series, SEEDED);
  // SciPy's Kendall test has no continuity correction: scale its z from S to |S| - 1.
  const results = expected(
    `
    z = stats.norm.isf(stats.kendalltau(range(len(c)), c, method="asymptotic").pvalue / 2)
    s = abs(np.triu(np.sign(np.subtract.outer(c, c))).sum())
    return [stats.theilslopes(c).slope, 2 * stats.norm.sf(z * (s - 1) / s) if s else 1]`,
    cases,
  );
  for (const [index, [slope, p]] of results.entries()) {
    expect(await assess(cases[index], { window: 30 })).toMatchObject({
      slope: expect.closeTo(slope, 4),
      pValue: expect.closeTo(p, 5),
    });
  }
});

test.each([
  ["emerging", [10, 12, 15, 14, 19, 22, 27, 30]],
  ["emerging", [5, 6, 4, 6, 5, 4, 20, 80]],
  ["emerging", [900, 1000, 900, 50, 1, 2, 4, 7, 11, 16, 24, 35]],
  ["peaking", [10, 20, 40, 70, 90, 100, 98, 95]],
  ["peaking", [5, 10, 20, 40, 70, 90, 100, 98, 101, 97, 99, 96]],
  ["declining", [100, 95, 88, 80, 76, 70, 61, 55]],
  ["declining", [10, 30, 60, 90, 100, 80, 55, 40]],
  ["peaking", [0, 0, 0, 0, 0, 500, 480, 490]],
  ["peaking", [100, 104, 98, 101, 99, 160, 155, 158]],
  ["peaking", [3, 2, 4, 3, 2, 3, 90, 88, 91, 87, 90, 89]],
  ["emerging", [0, 0, 0, 0, 0, 0, 500, 480]],
  ["declining", [500, 490, 505, 498, 500, 200, 210, 205]],
  ["stable", [490, 505, 498, 480, 502, 500, 485, 495]],
  ["dead", [0, 0, 0, 0, 0, 0]],
  ["dead", [20, 80, 100, 60, 10, 3, 2, 3, 2, 3, 2, 2]],
  ["stable", [7, 7, 7, 7, 7, 7]],
  ["stable", [50, 52, 49, 51, 50, 48, 51, 900]],
  ["stable", [50, 52, 49, 51, 50, 48, 51, 0]],
  ["insufficient_data", []],
  ["insufficient_data", [1, 2, 4, 8, 16]],
])("%s: %j", async (status, values) => {
  expect((await assess(values)).status).toBe(status);
});

test("the unit of the values changes only the slope", () =>
  holds(series, async (values) => {
    const { slope: _, ...rest } = await assess(values);
    expect(await assess(values.map((value) => value * 1024))).toMatchObject(rest);
  }));

import fc from "fast-check";
import { expect, test } from "vitest";
import { holds, SEEDED, sum, testWithScipy, useSkill } from "./analytics-support.ts";

const { call, refusal } = useSkill("ad-performance-optimizer");

const curve = (name, scale, power) => ({
  name,
  history: [100, 160, 250, 200].map((spend) => ({ spend, revenue: scale * spend ** power })),
});

testWithScipy("the allocation is the optimum that SciPy finds", async (expected) => {
  const shape = fc.tuple(
    fc.integer({ min: 10, max: 40 }),
    fc.integer({ min: 40, max: 70 }).map((n) => n / 100),
  );
  const cases = fc.sample(fc.array(shape, { minLength: 2, maxLength: 5 }), { ...SEEDED, numRuns: 10 });
  const optima = expected(
    `
    scale, power = np.array(c).T
    budget = optimize.LinearConstraint(np.ones(len(c)), ub=200 * len(c))
    loss, slope = lambda x: np.sum(x - scale * x**power), lambda x: 1 - scale * power * x ** (power - 1)
    start, bounds = [200] * len(c), [(40, 360)] * len(c)
    return optimize.minimize(loss, start, jac=slope, bounds=bounds, constraints=budget, tol=1e-12).x`,
    cases,
  );
  for (const [index, shapes] of cases.entries()) {
    const { ads } = await call({ ads: shapes.map((pair, id) => curve(String(id), ...pair)), maxChange: 0.8 });
    expect(ads.map(({ elasticity }) => elasticity)).toEqual(shapes.map(([, power]) => power));
    expect(ads.map(({ recommendedSpend }) => recommendedSpend)).toEqual(
      optima[index].map((spend) => expect.closeTo(spend, 1)),
    );
  }
});

testWithScipy("a noisy history with an empty period gets SciPy's Poisson fit", async (expected) => {
  const history = [
    [50, 210],
    [80, 330],
    [120, 0],
    [200, 520],
    [310, 490],
    [400, 800],
  ];
  const [power] = expected(
    `
    spend, revenue = np.array(c).T
    loss = lambda w: np.sum(np.exp(w[0]) * spend ** w[1] - revenue * (w[0] + w[1] * np.log(spend)))
    return optimize.minimize(loss, [2, 0.5], method="Nelder-Mead", tol=1e-9).x[1]`,
    [history],
  );
  const { ads } = await call({
    ads: [{ name: "a", history: history.map(([spend, revenue]) => ({ spend, revenue })) }],
  });
  expect(ads[0].elasticity).toBeCloseTo(power, 3);
});

test("a good average does not hide a poor margin", async () => {
  const [ad] = (await call({ ads: [curve("a", 200, 0.2)] })).ads;
  expect(ad.roas).toBeGreaterThan(3);
  expect(ad).toMatchObject({ saturated: true, recommendedSpend: 140 });
});

test("no ads, a paused ad and a budget out of reach", async () => {
  expect((await call({ ads: [], budget: 50 })).unallocated).toBe(50);
  const { ads } = await call({ ads: [{ name: "a", history: [{ spend: 0, revenue: 0 }] }], budget: 50 });
  expect(ads).toMatchObject([{ roas: null, marginalRoas: null, recommendedSpend: 0 }]);
  expect(await refusal({ ads: [curve("a", 9, 0.5)], budget: 100 })).toContain("budget is under 140.00");
});

const money = fc.nat(500_000).map((cents) => cents / 100);

test("every cent of the budget is accounted for, within maxChange", () =>
  holds(
    fc.array(fc.array(fc.record({ spend: money, revenue: money }), { minLength: 1 })),
    fc.constantFrom(0, 1),
    async (histories, breakEvenRoas) => {
      const { ads, budget, unallocated } = await call({
        ads: histories.map((history, id) => ({ name: String(id), history })),
        breakEvenRoas,
      });
      expect(unallocated).toBeGreaterThanOrEqual(0);
      expect(sum(ads.map(({ recommendedSpend }) => recommendedSpend)) + unallocated).toBeCloseTo(budget, 6);
      for (const ad of ads)
        expect(Math.abs(ad.recommendedSpend - ad.currentSpend)).toBeLessThan(0.3 * ad.currentSpend + 0.011);
    },
  ));

const steady = (name, ...revenues) => ({ name, history: revenues.map((revenue) => ({ spend: 200, revenue })) });

test.each([
  ["a collapse", [1600, 1500, 1650, 1550, 60, 30, 20], 140],
  ["a slow decay", [1600, 1400, 1100, 800, 500, 250, 100], 140],
  ["a fall that still pays", [1600, 1500, 1650, 1550, 300, 310], 140],
  ["one bad period", [1600, 1500, 1650, 1550, 1600, 20], 200],
  ["a recovery", [100, 90, 110, 95, 1500, 1600], 260],
  ["noise", [1600, 900, 2100, 1200, 1900, 1000, 1100], 260],
])("after %s, an ad's spend follows what it earns now", async (_, revenues, spend) => {
  const { ads } = await call({ ads: [steady("a", ...revenues), steady("b", 500, 520, 490, 510)] });
  expect(ads[0].recommendedSpend).toBe(spend);
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { holds, SEEDED, sum, testWithScipy, useSkill } from "./analytics-support.ts";

const { call } = useSkill("campaign-performance-tracker");

const row = fc.record({
  name: fc.constantFrom("a", "b", "c"),
  sent: fc.integer({ min: 100, max: 5000 }),
  bounces: fc.nat(40),
  replies: fc.nat(60),
});

testWithScipy("rates are out of delivered mail, with SciPy's Wilson intervals, and set the rank", async (expected) => {
  const rows = fc.sample(row, SEEDED);
  const { campaigns } = await call({ campaigns: rows });
  const intervals = expected(
    `
    hits, sent, bounces = (sum(row[key] for row in c) for key in ("replies", "sent", "bounces"))
    return list(stats.binomtest(hits, sent - bounces).proportion_ci(method="wilson"))`,
    ["a", "b", "c"].map((name) => rows.filter((each) => each.name === name)),
  );
  expect(campaigns.map(({ stages }) => stages.replies.interval)).toEqual(
    intervals.sort((a, b) => b[0] - a[0]).map((pair) => pair.map((bound) => expect.closeTo(bound, 5))),
  );
});

test.each([
  [{ opens: 200, clicks: 20, conversions: 4 }, ["opens"]],
  [{ opens: 4000, clicks: 20, conversions: 4 }, ["clicks"]],
  [{ opens: 4000, clicks: 500, conversions: 4 }, ["conversions"]],
  [{ opens: 0, clicks: 0 }, ["opens"]],
  [{ opens: 1990 }, []],
  [{ bounces: 10_000, opens: 0 }, ["bounces"]],
  [{ unsubscribes: 300, cost: 100, revenue: 50 }, ["unsubscribes", "roi"]],
  [{ opens: 4000, cost: 100 }, []],
])("of 10,000 sent, %j fails at %j", async (counts, stages) => {
  const { campaigns } = await call({ campaigns: [{ name: "a", sent: 10_000, ...counts }] });
  expect(campaigns[0].problems.map(({ stage }) => stage)).toEqual(stages);
});

test("nothing sent is not a failure", async () => {
  const { campaigns } = await call({ campaigns: [{ name: "a", sent: 0, opens: 0, cost: 0, revenue: 0 }] });
  expect(campaigns).toMatchObject([{ status: "insufficient_data", roi: null }]);
  expect((await call({ campaigns: [] })).totals.sent).toBe(0);
});

test("totals add up, in any order", () =>
  holds(fc.array(row), async (campaigns) => {
    const result = await call({ campaigns });
    expect(result.totals.sent).toBe(sum(campaigns.map(({ sent }) => sent)));
    expect(await call({ campaigns: campaigns.toReversed() })).toEqual(result);
  }));

test.each([
  [{ sent: 150, opens: 45, clicks: 0 }, "insufficient_data", ["clicks"]],
  [{ sent: 120, opens: 40, bounces: 6 }, "insufficient_data", ["bounces"]],
  [{ sent: 150, opens: 45, clicks: 3 }, "healthy", []],
  [{ sent: 10_000, opens: 1990 }, "healthy", []],
])("%j is %s", async (counts, status, undecided) => {
  expect((await call({ campaigns: [{ name: "a", ...counts }] })).campaigns).toMatchObject([{ status, undecided }]);
});

test("a return counts only the rows whose cost and revenue are both known", async () => {
  const money = [{ cost: 100, revenue: 300 }, { revenue: 5000 }, { cost: 900 }];
  const { totals, campaigns } = await call({ campaigns: money.map((row) => ({ name: "a", sent: 1000, ...row })) });
  for (const sums of [totals, campaigns[0]]) expect(sums).toMatchObject({ roi: 2, rowsLeftOutOfRoi: 2, cost: 1000 });
});

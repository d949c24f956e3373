import fc from "fast-check";
import { expect, test } from "vitest";
import { holds, SEEDED, sum, testWithScipy, useSkill } from "./analytics-support.ts";

const { call } = useSkill("sentiment-tracker");

const LABELS = ["positive", "neutral", "negative"];
const mentions = (at, counts, source = "forum") =>
  counts.flatMap((length, index) => Array.from({ length }, () => ({ source, at, sentiment: LABELS[index] })));
const counts = fc.tuple(...LABELS.map(() => fc.integer({ min: 2, max: 25 })));

// Model-labelled sentences.
test.each([
  ["positive", "Not bad at all"],
  ["positive", "I can’t recommend it enough!"],
  ["positive", "Couldn't be happier"],
  ["positive", "Never had a problem"],
  ["positive", "Setup was confusing, but now I love it"],
  ["positive", "No ads. Great app 👍"],
  ["negative", "It isn’t very good"],
  ["negative", "Not fast enough."],
  ["negative", "Stopped working yesterday"],
  ["negative", "No response from support for a week"],
  ["negative", "Beautiful and fast, but it crashes"],
  ["negative", "I don't think this is a good product."],
  ["negative", "It is far from reliable."],
  ["negative", "None of the features are useful."],
  ["negative", "Setup was anything but easy."],
  ["positive", "Never had a single crash or problem."],
  ["negative", "Don't waste your money"],
  ["negative", "This update 🤮"],
  ["positive", "New dashboard 🥰"],
  ["positive", "This app slaps."],
  ["negative", "The new version is a dumpster fire."],
  ["positive", "Loooved it"],
  ["negative", "Logged out again :("],
  ["positive", "9/10"],
  ["neutral", "Shipped on 1/10."],
  ["neutral", "Does it work offline? https://example.com/best-apps"],
])("%s: %j", async (label, text) => {
  expect((await call({ mentions: [{ source: "a", at: "2026-01-01", text }] })).labels).toEqual([label]);
});

testWithScipy("a shift's p-value is that of (N - 1) r² from SciPy", async (expected) => {
  const cases = fc.sample(fc.tuple(counts, counts), SEEDED);
  const results = expected(
    `
    period, score = np.repeat([0, 1], np.sum(c, axis=1)), np.repeat([1, 0, -1] * 2, np.ravel(c))
    return stats.chi2.sf((len(score) - 1) * stats.pearsonr(period, score).statistic ** 2, 1)`,
    cases,
  );
  expect(results.filter((p) => p < 0.05).length).toBeGreaterThan(3);
  for (const [index, [before, after]] of cases.entries()) {
    const { shifts } = await call({
      mentions: [...mentions("2026-03-02", before), ...mentions("2026-03-09", after)],
      minShift: 0,
    });
    expect(shifts.map(({ pValue }) => pValue)).toEqual(
      results[index] < 0.05 ? [expect.closeTo(results[index], 5)] : [],
    );
  }
});

test("thin periods, other sources and unanimous periods make no shift", async () => {
  const first = mentions("2026-03-02", [9, 0, 0]);
  for (const next of [
    mentions("2026-03-09", [0, 0, 2]),
    mentions("2026-03-09", [0, 0, 9], "news"),
    mentions("2026-03-09", [9, 0, 0]),
  ]) {
    expect((await call({ mentions: [...first, ...next] })).shifts).toEqual([]);
  }
  expect((await call({ mentions: [] })).overall).toMatchObject({ mentions: 0, net: null });
});

test("periods are local, and the caller's words count", async () => {
  const mention = { source: "a", at: "2026-03-31T22:30:00Z", text: "So janky" };
  const { sources } = await call({
    mentions: [mention],
    period: "month",
    timezone: "Europe/Paris",
    lexicon: { Janky: -1 },
  });
  expect(sources[0].periods).toMatchObject([{ period: "2026-04", negative: 1 }]);
});

test("the shares add up to 1", () =>
  holds(counts, async (tally) => {
    const { overall } = await call({ mentions: mentions("2026-03-02", tally) });
    expect(sum(LABELS.map((label) => overall[label]))).toBeCloseTo(1, 3);
    expect(overall.net).toBeCloseTo((tally[0] - tally[2]) / sum(tally), 3);
  }));

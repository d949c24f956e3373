import fc from "fast-check";
import { expect, test } from "vitest";
import { holds, useSkill } from "./analytics-support.ts";

const { call, refusal } = useSkill("competitor-page-diff");

const plan = (name, price, ...features) =>
  `<div><h3>${name}</h3><p>${price}</p><ul>${features.map((feature) => `<li><p>${feature}</p>`).join("")}</ul></div>`;
const diff = (before, after, options) => call({ before, after, ...options });

test.each([
  ["$1,000/year", "$1,250.50/year", [{ before: 1000, after: 1250.5, percent: 25 }]],
  ["9,99 €", "1 998 €", [{ before: 9.99, after: 1998, percent: 19_900 }]],
  ["$0.002 a call", "$0.003 a call", [{ before: 0.002, after: 0.003, percent: 50 }]],
  ["<sup>$</sup>19<sup>50</sup>", "<s>$19.50</s> $9.75", [{ before: 19.5, after: 9.75, percent: -50 }]],
  ["USD 0", "USD 5", [{ before: 0, after: 5, percent: null }]],
  ["From $10k a year", "From $12k a year", [{ before: 10_000, after: 12_000, percent: 20 }]],
  ["$900K", "$1.8 million", [{ before: 900_000, after: 1_800_000, percent: 100 }]],
  ["1.250 €", "1.500,50 €", [{ before: 1250, after: 1500.5, percent: 20 }]],
  ["$1,000.125", "$1,000,000", [{ before: 1000.125, after: 1_000_000, percent: 99_887.5 }]],
  ["$1.250 per GB", "$1.50 per GB", []],
  ["$10-15k", "$12-15k", []],
  ["$29/month", "$290/year", []],
  ["$29", "€39", []],
  ["$99", "Contact sales", []],
])("%s to %s", async (before, after, prices) => {
  expect(await diff(plan("Pro", before), plan("Pro", after))).toMatchObject({
    pricing: [{ change: "changed", section: "Pro", prices }],
    messaging: [],
  });
});

test("prices and features that move between plans are changes", async () => {
  const { pricing, features } = await diff(
    plan("A", "$1", "SSO") + plan("B", "$2"),
    plan("A", "$2") + plan("B", "$1", "SSO"),
  );
  expect(pricing.map(({ section, after }) => [section, after])).toEqual([
    ["A", "$2"],
    ["B", "$1"],
  ]);
  expect(features.map(({ change, section }) => [change, section])).toEqual([
    ["removed", "A"],
    ["added", "B"],
  ]);
});

test("a renamed plan keeps its price and features", async () => {
  const { pricing, features, messaging } = await diff(plan("Pro", "$9", "SSO"), plan("Growth", "$9", "SSO"));
  expect([pricing, features]).toEqual([[], []]);
  expect(messaging.map(({ before, after }) => before ?? after)).toEqual(["Pro", "Growth"]);
});

test("a price in a card's footer is seen, however it is spaced", async () => {
  const card = (price) => `<article><h3>Pro</h3><footer><b>${price}</b><i>/month</i></footer></article>`;
  expect((await diff(card("$10"), card("$12 "))).pricing[0].prices).toEqual([{ before: 10, after: 12, percent: 20 }]);
  expect((await diff(card("$10"), card("$10 "))).changed).toBe(false);
});

test("a tick in a feature table is seen", async () => {
  const table = (mark) =>
    `<table><tr><td>SSO</td><td><svg aria-label="${mark}"><title>icon</title></svg></td></tr></table>`;
  expect((await diff(table("No"), table("Yes"))).features).toMatchObject([
    { before: "SSO | No" },
    { after: "SSO | Yes" },
  ]);
});

test("furniture, line ends and ignored lines are no change", async () => {
  const page = (year) => `<nav><nav></nav>${year}</nav><p>Hi</p><p>Updated ${year}</p><footer>© ${year}</footer>`;
  expect((await diff(page(2025), page(2026), { ignore: ["updated"] })).changed).toBe(false);
  expect((await diff("## Pro\n$9\n- SSO", "\ufeff## PRO\r\n\r\n$9\r\n* SSO\r\n")).changed).toBe(false);
  expect(await refusal({ before: "Hi", after: "<script>draw()</script>" })).toContain("after has no visible text");
});

const names = fc.shuffledSubarray(["SSO", "API", "Audit log", "Exports", "Roles", "Webhooks"]);

test("feature changes are the set differences, in any order", () =>
  holds(names, names, async (before, after) => {
    const { features } = await diff(plan("Pro", "$9", ...before), plan("Pro", "$9", ...after));
    expect(features.flatMap((change) => change.before ?? [])).toEqual(before.filter((name) => !after.includes(name)));
    expect(features.flatMap((change) => change.after ?? [])).toEqual(after.filter((name) => !before.includes(name)));
  }));

test.each([
  ['<i class="fa fa-times"></i>', '<i class="fa fa-check"></i>'],
  ['<span class="bi bi-x-lg"></span>', '<span class="bi bi-check2"></span>'],
  ['<img src="/i/cross.svg" alt="">', '<img src="/i/tick.svg" alt="">'],
  ['<svg><use href="#icon-close"/></svg>', '<svg><use href="#icon-check"/></svg>'],
  ['<svg><path d="M6 18L18 6"/></svg>', '<svg><path d="M5 13l4 4L19 7"/></svg>'],
  ["", '<i class="icon-check"></i>'],
])("%s becoming %s is a change of that feature alone", async (before, after) => {
  const table = (mark) => `<table><tr><td>SSO<td>${mark}<tr><td>Exports<td>${after}</table>`;
  const list = (mark) => `<ul><li>${mark} SSO</li><li>${after} Exports</li></ul>`;
  for (const page of [table, list]) {
    expect((await diff(page(before), page(after))).features).toMatchObject([
      { change: "changed", after: expect.stringContaining("SSO") },
    ]);
  }
});

test.each([
  ["<p hidden>$19/month</p>", false],
  ["<p hidden>$19/month", false],
  ['<div style="color: red; DISPLAY: none"><div>$19</div>Thanks!</div>', false],
  ['<ul><li class="d-none">SSO</ul><input hidden><img hidden>', false],
  ['<span class="line-through">$49</span>', false],
  ['<p class="hidden md:block">$19/month</p>', true],
  ['<p aria-hidden="true">$19/month</p>', true],
])("adding %s is a visible change: %s", async (added, changed) => {
  const page = (extra) => `<h2>Pro</h2><p>$29/month</p>${extra}<p>Cancel any time</p>`;
  expect((await diff(page(""), page(added))).changed).toBe(changed);
});

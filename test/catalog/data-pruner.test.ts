import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { folder } from "../backends/process/support.ts";
import { daysAgo, expectRefusal, filesUnder, now, python, sandboxed, seeded, skillsDir } from "./harness.ts";

const prune = sandboxed("data-pruner", "prune.py");
const rules = [{ file: "log", ttlDays: 30 }];
const old = `{"createdAt": "${daysAgo(99)}"}\n`;
const lines = (text = "") => text.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));

test("archiving loses no record, and a dry run reports the same and writes nothing", async () => {
  const rows = fc.array(fc.tuple(fc.option(fc.nat(60)), fc.string({ unit: "binary" })));
  await fc.assert(
    fc.asyncProperty(rows, fc.boolean(), async (cases, asArray) => {
      const records = cases.map(([age, note]) => ({ createdAt: age === null ? null : daysAgo(age), note }));
      const log = asArray ? JSON.stringify(records, null, 2) : records.map((row) => JSON.stringify(row)).join("\r\n");
      const { json, files } = await prune({ now, rules }, { log });
      const expired = (_: unknown, index: number) => (cases[index]?.[0] ?? 0) >= 30;
      expect(lines(files[json.files[0].archive])).toEqual(records.filter(expired));
      expect((asArray ? JSON.parse : lines)(files.log ?? log)).toEqual(
        records.filter((...row) => !expired(row[0], row[1])),
      );
      const dry = await prune({ now, rules, dry_run: true }, { log });
      expect([dry.json.files, dry.files]).toEqual([json.files, {}]);
    }),
    seeded,
  );
});

test("keeps the spelling of what stays, and keeps a record whose time is unreadable", async () => {
  const odd = '{"createdAt":"1701011200123","n":0.10000000000000000001,"k":1,"k":2}\n{"createdAt": 5}\n';
  const { json, files } = await prune({ now, rules }, { log: `\uFEFF${old}${odd}` });
  expect([files.log, json.files[0].undated]).toEqual([odd, 2]);
});

test("true does not match 1, and two spellings of a path are one file", async () => {
  const log = [true, 1].map((flag) => JSON.stringify({ flag, createdAt: daysAgo(99) })).join("\n");
  const both = [
    { file: "./log", where: { flag: true }, action: "keep", exact: true },
    { ...rules[0], action: "delete" },
  ];
  const { json, files } = await prune({ now, rules: both }, { log });
  expect(json.files).toMatchObject([{ file: "log", kept: 1, deleted: 1 }]);
  expect(lines(files.log)).toMatchObject([{ flag: true }]);
});

test("two runs that cannot see each other's archive choose different names", async () => {
  const [first, second] = await Promise.all([old, old + old].map((log) => prune({ now, rules }, { log })));
  expect(first?.json.files[0].archive).not.toBe(second?.json.files[0].archive);
});

test("a private file and its archive stay private", async (context) => {
  const cwd = folder({ log: old });
  chmodSync(join(cwd, "log"), 0o600);
  await python(context, [join(skillsDir, "data-pruner/scripts/prune.py"), JSON.stringify({ now, rules })], { cwd });
  expect(Object.keys(filesUnder(cwd)).map((file) => statSync(join(cwd, file)).mode & 0o777)).toEqual([0o600, 0o600]);
});

test.each([
  [{ rules: [...rules, { file: "broken", ttlDays: 1 }] }, "line 2"],
  [{ rules: [...rules, { file: "gone", ttlDays: 1 }] }, "gone: No such file"],
  [{ rules: [{ file: "../tmp/log", ttlDays: 1 }] }, "rules[0].file"],
  [{ rules: [{ file: "log", ttlDays: "30" }] }, "rules[0].ttlDays"],
  [{ rules, dryRun: true }, "dryRun"],
  [{ rules, dry_run: "true" }, "dry_run"],
])("changes nothing on %j", async (input, cause) =>
  expectRefusal(await prune(input, { log: old, broken: `${old}{"a` }), cause),
);

const kept = { pinned: true, level: "error", tags: ["legal"], meta: { hold: true }, createdAt: daysAgo(99) };
const store = { log: `${JSON.stringify(kept)}\n${old}` };
const sweep = { ...rules[0], action: "delete" };
const keep = (where: object, more = {}) => ({ file: "log", action: "keep", where, ...more });

test.each([
  [[keep({ pined: true }), sweep], '"pined", which no record has'],
  [[keep({ pined: true }), ...rules], "would archive"],
  [[keep({ "meta.hold": true }), sweep], "meta.hold"],
  [[keep({ level: "eror" }), sweep], 'some have "error"'],
  [[keep({ level: "ERROR" }), sweep], 'some have "error"'],
  [[keep({ pinned: "true" }), sweep], 'does not match {"pinned": true}'],
  [[keep({ level: ["error", "fatal"] }), sweep], "does not match"],
  [[keep({ tags: "legal" }), sweep], "does not match"],
  [[{ ...sweep, where: { levle: "error" }, ttlDays: 365 }, sweep], "levle"],
  [[sweep, keep({ pinned: true })], "Move it up"],
])("a slip in %j costs no record", async (rules, cause) => expectRefusal(await prune({ rules }, store), cause));

test.each([
  [keep({ level: "fatal" }), 2],
  [keep({ pinned: false }), 2],
  [keep({ starred: true }, { exact: true }), 2],
  [keep({ pinned: true }), 1],
])("%j is taken as written", async (rule, deleted) => {
  expect((await prune({ rules: [rule, sweep] }, store)).json.files).toMatchObject([{ deleted }]);
});

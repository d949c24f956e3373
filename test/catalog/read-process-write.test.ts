import fc from "fast-check";
import { expect, test } from "vitest";
import { expectRefusal, sandboxed, seeded } from "./harness.ts";

const convert = sandboxed("read-process-write", "convert.py");

test("rows survive a round trip through each format", async () => {
  const cell = fc.string({ unit: fc.constantFrom(...'a0é😀,;|"\t\r\n \u2028') });
  const table = fc.array(fc.record({ id: fc.constant("007"), "a;b;c": cell, note: cell }), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(table, fc.constantFrom("t.csv", "t.tsv", "t.jsonl"), async (rows, middle) => {
      const { files } = await convert(["in.json", middle], { "in.json": JSON.stringify(rows) });
      expect(JSON.parse((await convert([middle, "out.json"], files)).files["out.json"] ?? "")).toEqual(rows);
    }),
    seeded,
  );
});

test("keeps every digit of a number", async () => {
  const row = '{"a": [0.10000000000000000001, 1.10], "b": 123456789012345678901234567890, "c": null}';
  expect((await convert(["a.json", "b.jsonl"], { "a.json": `[${row}]` })).files).toEqual({ "b.jsonl": `${row}\n` });
});

test.each([
  ["\uFEFFa;b\r\né;2\r\n;\r\n", []],
  ["a, b\né, 2\n  \n", []],
  ["a,b,\né,2,\n", []],
  ["Orders\n\na,b\né,2", ["--skip-lines", "1"]],
  [Buffer.from("a,b\né,2", "latin1"), ["--encoding", "cp1252"]],
])("reads %j", async (csv, flags) => {
  const { files } = await convert(["A.CSV", "b.jsonl", ...flags], { "A.CSV": csv });
  expect(files["b.jsonl"]).toBe('{"a": "é", "b": "2"}\n');
});

test("replaces a file only when forced, and never in a dry run", async () => {
  const files = { "a.csv": "a\n1\n", "b.json": "keep" };
  expectRefusal(await convert(["a.csv", "b.json"], files), "--force");
  expect((await convert(["a.csv", "b.json", "--force", "--dry-run"], files)).files).toEqual({});
  expect((await convert(["a.csv", "b.json", "--force"], files)).files).toHaveProperty(["b.json"]);
});

test.each([
  ["a.csv", "a,a\n1,2\n", "repeats"],
  ["a.csv", 'a,b\n1,"2\n3,4\n', "line 3"],
  ["a.csv", Buffer.from("a\né", "latin1"), "--encoding"],
  ["a.jsonl", '{"a": 1}\n{', "line 2"],
  ["a.json", '[{"a": 1, "a": 2}]', "repeats"],
  ["a.json", '[{"a": NaN}]', "not JSON compliant"],
  ["a.tsv", 'a\tb\n1\t"x\n2\t27"\n', "--quotes"],
  ["a.xml", "", "extension"],
])("refuses %s holding %j", async (name, content, cause) =>
  expectRefusal(await convert([name, "b.json"], { [name]: content }), cause),
);

test.each(["b.csv", "b.tsv"])("no text in %s runs as a formula", async (target) => {
  const formulas = ["=SUM(A1:A9)", "+1 for this", "-see above", "@sales", " =1+1", "-1+2", "＝1"];
  const plain = ["-12.5", "-5%", "-", "a=b"];
  const files = { "a.json": JSON.stringify([...formulas, ...plain, -3].map((cell) => ({ "=head": cell }))) };
  const result = await convert(["a.json", target], files);
  const escaped = ["=head", ...formulas].map((cell) => `'${cell}`);
  expect(result.files[target]?.split("\r\n")).toEqual([...escaped, ...plain, "-3", ""]);
  expect(result.json.escapedFormulas).toBe(escaped.length);
  expect((await convert(["a.json", target, "--keep-formulas"], files)).files[target]).not.toContain("'");
});

test("a number keeps its spelling", async () => {
  const { files } = await convert(["a.json", "b.csv"], { "a.json": '[{"a": 0.0000001, "b": 1e5, "c": -0}]' });
  expect(files["b.csv"]).toBe("a,b,c\r\n0.0000001,1e5,-0\r\n");
});

test.each([
  ['Desk\t"Best" seller\nMonitor\t27" screen', [], ['"Best" seller', '27" screen']],
  ['Desk\t"Best"\nMonitor\t27" screen', [], ['"Best"', '27" screen']],
  ['Desk\t"""Best"" seller"\nMonitor\t"two\nlines"', [], ['"Best" seller', "two\nlines"]],
  ['Desk\t"Best\nMonitor\t27"', ["--quotes", "text"], ['"Best', '27"']],
])("reads the quotes of the TSV %j", async (rows, flags, notes) => {
  const { files } = await convert(["a.tsv", "b.json", ...flags], { "a.tsv": `item\tnote\n${rows}\n` });
  expect(JSON.parse(files["b.json"] ?? "").map(({ note }: { note: string }) => note)).toEqual(notes);
});

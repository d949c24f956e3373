import fc from "fast-check";
import { expect, test } from "vitest";
import { findJsonMistake, indentJson } from "../../../src/playground/json-text.ts";
import { plainText, withEdit } from "../../../src/playground/line-ends.ts";
import { findScripts, moduleFor } from "../../../src/playground/scripts.ts";

const check = (property) => fc.assert(property, { seed: 1, numRuns: 500 });

test("JSON is indented as JSON.stringify does it", () => {
  check(
    fc.property(fc.jsonValue({ stringUnit: "binary" }), fc.constantFrom("", "\t"), (value, gap) => {
      expect(indentJson(`${JSON.stringify(value, null, gap)}\r\n`)).toBe(JSON.stringify(value, null, 2));
    }),
  );
});

test("indenting keeps the order and spelling of everything, and leaves deep JSON alone", () => {
  const text = '{"2":1.0,"1":[-0,1E400,12345678901234567890],"1":"\\u00e9\\/"}';
  expect(indentJson(text).replace(/\s/g, "")).toBe(text);
  const deep = "[".repeat(5000) + "]".repeat(5000);
  expect(indentJson(deep)).toBe(deep);
});

test.for([
  ['{\n"a": 1,\n}', 3, "no comma may follow"],
  ["{\r\n'a': 1}", 2, "double quotes"],
  ['{"a":\nTrue}', 2, "true, false and null"],
  ['{"a": "open\n}', 1, "closing quote"],
  ["[1,\n// why\n2]", 2, "no comments"],
  ['{"a": "C:\\data"}', 1, "backslash"],
  ["[1,\n2", 2, "closing ]"],
] as const)("finds the mistake in %j", ([text, line, reason]) => {
  expect(findJsonMistake(text)).toMatchObject({ line, reason: expect.stringContaining(reason) });
});

test("finds a mistake wherever JSON.parse does", () => {
  const unit = fc.constantFrom(...'{}[],:"\\ \n\t01-.e/', "true", '"a"', "\u00a0", "\ufeff", "\f");
  check(
    fc.property(fc.string({ unit, maxLength: 6 }), (text) => {
      if (findJsonMistake(text)) expect(() => JSON.parse(text)).toThrow();
      else JSON.parse(text);
    }),
  );
});

test("any edit keeps a file's one kind of line end, and its byte order mark", () => {
  const lines = fc.string({ unit: fc.constantFrom("a", "b", "\n") });
  check(
    fc.property(lines, lines, fc.constantFrom("\n", "\r\n", "\r"), fc.constantFrom("", "\ufeff"), (a, b, end, mark) => {
      const saved = (text: string) => mark + text.replaceAll("\n", end);
      expect(plainText(saved(a))).toBe(a);
      expect(withEdit(saved(`${a}\n`), b)).toBe(saved(b));
    }),
  );
});

test.for([
  ["a\nB\nc\nd", "a\r\nB\nc\r\nd"],
  ["a\nb\nnew\nc\nd", "a\r\nb\nnew\r\nc\r\nd"],
  ["a\nc\nd", "a\r\nc\r\nd"],
  ["b\nc\nd", "b\nc\r\nd"],
])("among mixed line ends, each line keeps its own: %j", ([edited, expected]) => {
  expect(withEdit("a\r\nb\nc\r\nd", edited)).toBe(expected);
});

const encoded = (files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path, new TextEncoder().encode(text)]));
const GUARD = '\nif __name__ == "__main__":\n    pass';

test("scripts are told from helpers, and the one that the instructions name first leads", () => {
  const files = encoded({
    "scripts/__init__.py": "",
    "scripts/a_helper.py": "X = 1",
    "scripts/b_plain.py": "import a_helper, c_both",
    "scripts/c_both.py": GUARD,
    "scripts/d_guarded.py": GUARD,
    "scripts/e_second.py": GUARD,
    "scripts/f_first.py": GUARD,
    "scripts/test_all.py": GUARD,
  });
  const found = findScripts(files, "Run `python -m scripts.f_first`, then scripts/e_second.py.");
  const names = ["f_first", "e_second", "d_guarded", "b_plain", "c_both", "test_all"];
  expect(found).toEqual(names.map((name) => `scripts/${name}.py`));
});

test.for([
  ["from . import b", "scripts.a"],
  ["from scripts.b import c", "scripts.a"],
  ["import scripts_too", undefined],
  ['"""\nfrom scripts.a import c\n"""\nimport b', undefined],
])("a script with %j runs as the module %j", ([source, module]) => {
  expect(moduleFor(encoded({ "scripts/a.py": source, "scripts/b.py": "" }), "scripts/a.py")).toBe(module);
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { joinWords, splitWords } from "../../../src/playground/command-line.ts";

test("any arguments survive being shown as a line", () => {
  const word = fc.oneof(fc.string(), fc.string({ unit: fc.constantFrom("a", "é", " ", "\n", "'", "\\", "=", "#") }));
  fc.assert(
    fc.property(fc.array(word), (words) => void expect(splitWords(joinWords(words))).toEqual(words)),
    { seed: 1 },
  );
});

test("splits as a shell does", () => {
  expect(splitWords(`a "b c" --d='e f' \\\n *.txt`)).toEqual(["a", "b c", "--d=e f", "*.txt"]);
});

test("keeps a colour and a Windows path", () => {
  const line = String.raw`--color #ff0000 a#b C:\data\new.csv "C:\My Files\x" \\host\share a\ b it\'s`;
  const words = String.raw`--color|#ff0000|a#b|C:\data\new.csv|C:\My Files\x|\\host\share|a b|it's`.split("|");
  expect(splitWords(`${line} C:\\`)).toEqual([...words, "C:\\"]);
});

test.for(["'open", "a | b", "a; b", "a\nb", "$HOME", "a > b", "a &"])("refuses %j", (line) => {
  expect(() => splitWords(line)).toThrow("The arguments cannot be used");
});

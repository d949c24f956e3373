import fc from "fast-check";
import { expect, test } from "vitest";
import { emptyOutcome } from "../../src/contract/backend.ts";
import { parseJson, stringifyJson } from "../../src/run/json.ts";
import { resultOf } from "../../src/run/result.ts";
import { requestFromJson, resultFromJson, resultLine, resultToJson } from "../../src/run/serialize.ts";

const successWith = (parts: object) =>
  resultOf({ ...emptyOutcome({ kind: "closed" }), ...parts }, "sandbox", 0, undefined);

test("a result survives its JSON form", () => {
  const bytes = fc.oneof(
    fc.uint8Array(),
    fc.json().map((json) => new TextEncoder().encode(`\ufeff${json}`)),
  );
  const property = fc.property(bytes, bytes, bytes, (stdout, stderr, file) => {
    const result = successWith({ stdout, stderr, files: [["f", file]], tmpFiles: [["t", file]] });
    expect(resultFromJson(parseJson(stringifyJson(resultToJson(result))))).toEqual(result);
  });
  fc.assert(property, { seed: 5 });
});

test("only integers past 2^53 become bigint", () => {
  const text = '[9007199254740991, -9007199254740993, 12345678901234567890.5, "a\\" 12345678901234567890", 1e22]';
  expect(parseJson(text)).toEqual([
    2 ** 53 - 1,
    -(2n ** 53n) - 1n,
    1.2345678901234567e19,
    'a" 12345678901234567890',
    1e22,
  ]);
});

test("a number that JSON can read but not write does not lose the result", () => {
  expect(JSON.parse(resultLine(successWith({ stdout: Buffer.from("1e999") })).text).stdout).toBe("1e999");
});

test("damaged base64 is refused, not decoded in part", () => {
  expect(() => requestFromJson({ files: { a: { base64: "ab!d" } } })).toThrow("not base64");
});

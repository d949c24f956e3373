import fc from "fast-check";
import { expect, test } from "vitest";
import { emptyOutcome } from "../../src/contract/backend.ts";
import { parseJson } from "../../src/contract/json.ts";
import { fromMessage, toMessage } from "../../src/queue/message.ts";
import { encodeDisplays } from "../../src/run/displays.ts";
import { resultOf } from "../../src/run/result.ts";
import { decodeContent, requestFromJson, resultLine } from "../../src/run/serialize.ts";

const successWith = (parts: object) =>
  resultOf({ ...emptyOutcome({ kind: "closed" }), ...parts }, "sandbox", 0, undefined);

test("a result survives the queue, and its JSON form holds every byte", () => {
  const bytes = fc.oneof(
    fc.uint8Array(),
    fc.json().map((json) => new TextEncoder().encode(`\ufeff${json}`)),
  );
  const property = fc.property(bytes, bytes, bytes, (stdout, stderr, file) => {
    const displays = encodeDisplays({ displays: [{ "image/png": file, "text/plain": "é" }], displayOffsets: [1] });
    const result = successWith({ stdout, stderr, displays, files: [["f", file]], tmpFiles: [["t", file]] });
    expect(fromMessage(toMessage(result))).toEqual(result);
    const json = JSON.parse(resultLine(result).text);
    const printed = json.stdoutBase64 === undefined ? json.stdout : { base64: json.stdoutBase64 };
    expect([printed, json.files.f, json.tmpFiles.t].map(decodeContent)).toEqual([stdout, file, file]);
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

test("a result too large for a string fails its own line", () => {
  const line = resultLine(successWith({ files: [["f", new Uint8Array(410_000_000)]] }), { id: 7 });
  expect([line.whole, JSON.parse(line.text)]).toMatchObject([false, { id: 7, error: { code: "output_limit" } }]);
});

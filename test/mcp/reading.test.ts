import fc from "fast-check";
import { expect, test } from "vitest";
import { imageOf, pageOf } from "../../src/mcp/reading.ts";

const PAGE_LENGTH = 8000;

test("pages are well formed, and join to the whole text", () => {
  const texts = fc
    .tuple(fc.string({ unit: "binary", minLength: 1 }), fc.nat(3 * PAGE_LENGTH))
    .map(([unit, length]) => unit.repeat(length / unit.length));
  const check = (whole: string) => {
    let joined = "";
    for (let offset = 0; !Number.isNaN(offset); ) {
      const page = pageOf(whole, PAGE_LENGTH, offset);
      expect(page.text.isWellFormed() && Buffer.byteLength(JSON.stringify(page)) <= PAGE_LENGTH).toBe(true);
      joined += page.text;
      offset = Number(/offset (\d+)/.exec(page.remark)?.[1]);
    }
    return joined === whole;
  };
  fc.assert(fc.property(texts, check), { seed: 1 });
});

test("an offset past the end is refused", () => {
  expect(() => pageOf("abc", PAGE_LENGTH, 4)).toThrow("past the end, 3");
});

test.each([
  ["\x89PNG\r\n\x1a\n", "image/png"],
  ["\xff\xd8\xff\xe0", "image/jpeg"],
  ["GIF87a", "image/gif"],
  ["RIFF\x10\0\0\0WEBPVP8 ", "image/webp"],
  ["RIFF\x10\0\0\0WAVE", undefined],
  ["BM\xff\0", undefined],
])("a file that starts %j is %s", (start, type) => {
  expect(imageOf(Buffer.from(start, "latin1"))?.images[0].mimeType).toBe(type);
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { PAGE_LENGTH, pageOf } from "../../src/mcp/reading.ts";

test("pages are well formed, and join to the whole text", () => {
  const texts = fc
    .tuple(fc.string({ unit: "binary", minLength: 1 }), fc.nat(3 * PAGE_LENGTH))
    .map(([unit, length]) => unit.repeat(length / unit.length));
  const check = (whole: string) => {
    let joined = "";
    for (let offset = 0; !Number.isNaN(offset); ) {
      const page = pageOf(whole, offset);
      expect(page.text.isWellFormed() && page.text.length <= PAGE_LENGTH).toBe(true);
      joined += page.text;
      offset = Number(/offset (\d+)/.exec(page.remark)?.[1]);
    }
    return joined === whole;
  };
  fc.assert(fc.property(texts, check), { seed: 1 });
});

test("an offset past the end is refused", () => {
  expect(() => pageOf("abc", 4)).toThrow("past the end, 3");
});

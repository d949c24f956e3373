import fc from "fast-check";
import { expect, test } from "vitest";
import { scrubber } from "../../src/policy/broker/spellings.ts";

function scrub(value, content) {
  const search = scrubber(value, "<gone>")(Buffer.from(content));
  for (let step = search.next(); ; step = search.next())
    if (step.done) return Buffer.from(step.value).toString("latin1");
}
const secret = fc.oneof(fc.string({ minLength: 12, maxLength: 150 }), fc.string({ unit: "grapheme", minLength: 12 }));
const unicodeEscapes = (text) =>
  text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
const inJson = (text) => JSON.stringify(text).slice(1, -1);

test.for([
  ["as it is", (value) => value],
  ["in a URL", encodeURIComponent],
  ["in a URL in a URL", (value) => encodeURIComponent(encodeURIComponent(value))],
  ["in a form", (value) => `${new URLSearchParams({ "": value })}`.slice(1)],
  ["in JSON", inJson],
  ["in JSON in JSON", (value) => inJson(inJson(value).replaceAll("/", "\\/"))],
  ["in escapes", unicodeEscapes],
  [
    "in HTML",
    (value) => value.replace(/[&<>"']/g, (sign) => ({ "&": "&amp;", "<": "&lt;" })[sign] ?? `&#${sign.charCodeAt(0)};`),
  ],
  ["in hex", (value) => Buffer.from(value).toString("hex")],
])("a secret is found %s", ([, spell]) => {
  const property = fc.property(secret, (value) => {
    expect(scrub(value, `\x01${spell(value)}\x01`)).toMatch(/^.<gone>.{0,4}$/s);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test("a secret is found at each offset in base64, in UTF-16, and in another case", () => {
  const value = "sk-Live_0123456789>>>???";
  for (const before of ["", "a", "ab"]) {
    for (const encoding of ["base64", "base64url"]) {
      expect(scrub(value, Buffer.from(`${before}${value}!`).toString(encoding))).toMatch(/^.{0,3}<gone>.{0,5}$/);
    }
  }
  expect(scrub(value, Buffer.from(value, "utf16le"))).toBe("<gone>");
  expect(scrub(value, value.toUpperCase())).toBe("<gone>");
});

test("a long token is found whole, and one that only starts like it stays", () => {
  const token = Array.from({ length: 1500 }, (_, index) => index.toString(36)).join("-");
  const other = `${token.slice(0, 200)}!`;
  expect(scrub(token, `${other} ${token}${token}`)).toBe(`${other} <gone><gone>`);
});

test.for([65_535, 65_536, 65_537])("a secret is found after %d bytes in which none could begin", (length) => {
  expect(scrub("sk-0123456789", `${"\n".repeat(length)}sk-0123456789`).trim()).toBe("<gone>");
});

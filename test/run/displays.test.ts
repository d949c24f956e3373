import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decodeDisplays, encodeDisplays } from "../../src/run/displays.ts";
import { resultToJson } from "../../src/run/serialize.ts";
import { useRunner } from "../support.ts";
import fromIPython from "./displays/objects.json" with { type: "json" };

const { run, python } = useRunner({ limits: { outputBytes: 100_000 } });
const IMPORT = "from IPython.display import *\n";
const html = (text: string) => ({ "text/plain": "<IPython.core.display.HTML object>", "text/html": text });

test("objects have the forms that IPython 9 gives them", async () => {
  const code = `import builtins, objects
builtins.display = objects.display
for name, value in objects.CASES.items():
    display({"text/x-case": name}, raw=True)
    display(value)`;
  const files = { "objects.py": readFileSync(`${import.meta.dirname}/displays/objects.py`) };
  const result = await run({ code, files });
  const shown = {};
  let current = [];
  for (const display of resultToJson(result).displays) {
    for (const type of Object.keys(display)) if (type.endsWith("json")) display[type] = JSON.parse(display[type]);
    if (display["text/x-case"]) shown[display["text/x-case"]] = current = [];
    else current.push(display);
  }
  expect(shown, result.stderr).toEqual(fromIPython);
  expect(result.stderr.match(/ValueError: broken/g)).toHaveLength(2);
  expect(result.stderr).not.toMatch(/NotImplementedError|_skillcell/);
});

test("outside a cell, what is only text is printed", async () => {
  const result = await python(`${IMPORT}display("a", 1)\nclear_output(wait=True)\ndisplay(HTML("b"))`);
  expect(result).toMatchObject({ ok: true, stdout: "a 1\n", displays: [html("b")], missingModules: [] });
});

test("display_png and its like show only their own form", async () => {
  const result = await run({ code: `${IMPORT}display_png(Image(b"x"))\ndisplay_svg("<svg/>", raw=True)` });
  expect(result.displays).toEqual([{ "image/png": new Uint8Array([120]) }, { "image/svg+xml": "<svg/>" }]);
});

test("a result always has displays", async () => {
  expect([(await run({ code: "1" })).displays, (await run({ skill: "absent" })).displays]).toEqual([[], []]);
});

test("files are read, also with a byte order mark", async () => {
  const files = { "a.html": "\ufeff<p>", "b.png": new Uint8Array([0xff, 0xd8, 0xff]) };
  const result = await run({
    code: `${IMPORT}display(HTML("a.html"), Image(filename="b.png"))\nImage("c.png")`,
    files,
  });
  expect(result.displays).toMatchObject([html("<p>"), { "image/jpeg": files["b.png"] }]);
  expect(result.error?.exception).toMatchObject({ type: "FileNotFoundError", message: expect.stringMatching("c.png") });
});

test("what the stand-in for IPython lacks asks for the package", async () => {
  for (const code of ["import IPython.core.magic", "from IPython.display import Audio"])
    expect((await run({ code })).error?.message).toContain("packages add ipython");
});

test.each(["code", "cell"])("in %s, each has its place in stdout", async (kind) => {
  const source = `${IMPORT}display(HTML("1"))\nprint("é")\ndisplay(HTML("2"), HTML("3"))\nprint("b", end="")
display(HTML("4"))\nprint()\n5`;
  expect(await run({ [kind]: source })).toMatchObject({ stdout: "é\nb\n", displayOffsets: [0, 3, 3, 4] });
  expect(await run({ [kind]: "print(1)\n2" })).not.toHaveProperty("displayOffsets");
});

test("a child's displays come in order", async () => {
  const child = JSON.stringify(`${IMPORT}display(HTML("2"))`);
  const code = `${IMPORT}import subprocess, sys
display(HTML("1"))
subprocess.run([sys.executable, "-c", ${child}], capture_output=True)
display(HTML("3"))`;
  expect((await run({ code })).displays).toEqual(["1", "2", "3"].map(html));
});

test.each(["while True: pass", "sum(range(10**12))"])("they survive a timeout in %s", async (spin) => {
  await run({ code: `${IMPORT}display(HTML("a"))` });
  const result = await run({ code: `${IMPORT}display(HTML("a"))\n${spin}`, timeoutMs: 2000 });
  expect(result).toMatchObject({ error: { code: "timeout" }, displays: [html("a")] });
});

test("they count as output, and none is cut short", async () => {
  const result = await run({
    code: `${IMPORT}print("x" * 30_000, flush=True)\nwhile True: display(HTML("y" * 30_000))`,
  });
  expect(result).toMatchObject({ error: { limit: "outputBytes" }, displays: Array(2).fill(html("y".repeat(30_000))) });
});

describe("as bytes", () => {
  test("they come back the same", () => {
    const type = fc.constantFrom("text/plain", "image/png", "application/vnd.a+json");
    const display = fc.dictionary(type, fc.oneof(fc.string({ unit: "grapheme" }), fc.uint8Array()), { minKeys: 1 });
    const property = fc.property(fc.array(display), fc.nat(3), (displays, step) => {
      const shown = { displays, displayOffsets: displays.map((_, index) => index * step) };
      expect(decodeDisplays(encodeDisplays(shown))).toEqual(shown);
    });
    fc.assert(property, { seed: 1 });
  });

  test.each(["x", "\n", "{}\n", "[1]\n", '{"__proto__":0}\n', '{"a/b":-9}\n', '{"a/b":0.5}\nx', '{"a/b":[2]}\nx'])(
    "reading stops at %j",
    (forged) => {
      expect(decodeDisplays(Buffer.from(`{"a/b":[1]}\nx${forged}`)).displays).toEqual([{ "a/b": "x" }]);
    },
  );
});

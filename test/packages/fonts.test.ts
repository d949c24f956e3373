/** The fonts of a package folder and of its wheels. */

import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { PackageFolder } from "../../src/packages/folder.ts";
import { scratchFolder, useRunner, writeTree } from "../support.ts";
import { wheel } from "./support.ts";

const shipped = wheel("pretty", {
  files: {
    "pretty/data/DejaVuSans.ttf": "the wheel's",
    "pretty/DejaVuSerif.ttf": "serif",
    "pretty/Icons.otf": "icons",
  },
});

describe("/usr/share/fonts", () => {
  const packages = writeTree(scratchFolder(), {
    ...shipped,
    "fonts/DejaVuSans.ttf": "the folder's",
    "fonts/Brand.TTF": "brand",
    "fonts/truetype/tlwg/Loma.ttf": `${" ".repeat(3_000_000)}large`,
    "fonts/notes.txt": "no font",
  });
  const { run } = useRunner({ packages });
  const LIST = `import pathlib
for path in sorted(pathlib.Path("/usr/share/fonts").rglob("*.*")): print(str(path)[17:], path.read_text().strip())`;

  test("has them where Linux has, and the folder's own win", async () => {
    expect((await run({ code: LIST })).stdout.trim().split("\n")).toEqual([
      "Brand.TTF brand",
      "truetype/dejavu/DejaVuSans.ttf the folder's",
      "truetype/dejavu/DejaVuSerif.ttf serif",
      "truetype/pretty/Icons.otf icons",
      "truetype/tlwg/Loma.ttf large",
    ]);
  });

  test("cannot be written", async () => {
    const { stderr } = await run({ code: "open('/usr/share/fonts/Brand.TTF', 'w')" });
    expect(stderr).toContain("Read-only file system");
  });

  test("follows a change to the folder", async () => {
    writeTree(packages, { "fonts/Brand.TTF": "new brand" });
    await expect.poll(async () => (await run({ code: LIST })).stdout).toContain("new brand");
  });
});

const pinned = scratchFolder();
test("the digest covers the fonts' names and bytes, and is as it was without any", async () => {
  const digestWith = async (files) => {
    rmSync(join(pinned, "fonts"), { recursive: true, force: true });
    return (await new PackageFolder(writeTree(pinned, files)).current()).digest;
  };
  const plain = await digestWith(shipped);
  const others = [];
  for (const files of [{ "fonts/a.ttf": "1" }, { "fonts/a.ttf": "22" }, { "fonts/b.ttf": "1" }]) {
    others.push(await digestWith(files));
  }
  expect(new Set([plain, ...others]).size).toBe(4);
  expect(await digestWith({ "fonts/README": "none" })).toBe(plain);
});

const wheels = process.env.SKILLCELL_TEST_WHEELS;
const files = wheels ? readdirSync(wheels).filter((file) => file.endsWith(".whl")) : [];

/** Fonts whose one glyph, for 中, is a square: a full one in the plain face, and half of one in the bold. */
const MAKE_FONTS = `from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
for style, weight, height in (("Regular", 400, 1000), ("Bold", 700, 500)):
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0)), pen.lineTo((0, height)), pen.lineTo((1000, height)), pen.lineTo((1000, 0)), pen.closePath()
    font = FontBuilder(1000)
    font.setupGlyphOrder([".notdef", "square"])
    font.setupCharacterMap({ord("中"): "square"})
    font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "square": pen.glyph()})
    font.setupHorizontalMetrics({".notdef": (1000, 0), "square": (1000, 0)})
    font.setupHorizontalHeader(ascent=1000, descent=0)
    font.setupNameTable({"familyName": "Squares", "styleName": style, "psName": f"Squares-{style}"})
    font.setupOS2(usWeightClass=weight)
    font.setupPost()
    font.save(f"Squares-{style}.ttf")`;
const PLOT = "import matplotlib.pyplot as plt\n";

describe.skipIf(!files.some((file) => file.startsWith("matplotlib-")))("drawing", { timeout: 600_000 }, () => {
  const packages = scratchFolder();
  for (const file of files) symlinkSync(join(wheels, file), join(packages, file));
  const { run } = useRunner({ packages, limits: { timeoutMs: 600_000, maxTimeoutMs: 600_000 } });

  test("Pillow finds a font by its file name and by its path on Debian", async () => {
    const code = `from PIL import ImageFont
for name in ("DejaVuSans.ttf", "/usr/share/fonts/truetype/dejavu/DejaVuSans-Bold.ttf"): print(*ImageFont.truetype(name, 9).getname())`;
    expect(await run({ code })).toMatchObject({ stdout: "DejaVu Sans Book\nDejaVu Sans Bold\n" });
  });

  test.for(["中中", "$x$ 中"])("a chart that lacks a glyph of %s says so once, with warnings off", async (title) => {
    const code = `${PLOT}import warnings\nwarnings.simplefilter("ignore")\nplt.title("${title}")\nplt.savefig("a.png")`;
    const { stderr } = await run({ code });
    expect(stderr.match(/lack 中 \(U\+4E2D\).*"fonts" in the package folder/g)).toHaveLength(1);
  });

  test("matplotlib's own warning still names the script's line", async () => {
    expect((await run({ code: `${PLOT}plt.title("中")\nplt.savefig("a.png")` })).stderr).toMatch(
      /:3: UserWarning: Glyph/,
    );
  });

  test("the remedy works, in every format, in bold and beside a formula", async () => {
    const made = await run({ code: MAKE_FONTS });
    writeTree(join(packages, "fonts"), { ...made.files, "Broken.ttf": "no font" });
    const code = `${PLOT}from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath
for weight in ("normal", "bold"):
    print(round(TextPath((0, 0), "中", 10, FontProperties(weight=weight)).get_extents().height))
plt.title("a 中 é"), plt.xlabel("$x^2$ 中"), plt.plot([-1, 1])
for kind in ("png", "pdf", "svg", "ps"): plt.savefig(f"a.{kind}")
print(b"Squares" in open("a.pdf", "rb").read())`;
    expect(await run({ code })).toMatchObject({ ok: true, stdout: "10\n5\nTrue\n", stderr: "" });
  });
});

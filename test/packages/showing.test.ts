/** What packages show. */

import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import type { Display } from "../../src/index.ts";
import { scratchFolder, useRunner, writeTree } from "../support.ts";
import { wheel } from "./support.ts";

const packages = process.env.SKILLCELL_TEST_WHEELS;
const lacks = (name: string) => !packages || !readdirSync(packages).some((file) => file.startsWith(`${name}-`));
const { run } = useRunner({ packages, limits: { timeoutMs: 600_000, maxTimeoutMs: 600_000 } });
const slow = { timeout: 600_000 };

const CELL = "from _skillcell.display import display, show_last_value, show_pending_figures as end\n";
const sidesOf = (png: Display[string] | undefined) => [16, 20].map((at) => Buffer.from(png).readUInt32BE(at));

describe.skipIf(lacks("matplotlib"))("matplotlib", slow, () => {
  const PLOT = `import matplotlib.pyplot as plt\n${CELL}fig = plt.figure(figsize=(2, 1))\nplt.plot([1, 2])\n`;

  test.for([
    ["nothing in a script that only saves", "plt.savefig('a.png')", 0, [1]],
    ["show", "plt.show()\nplt.show()\nend()", 1, []],
    ["show with Agg chosen", "plt.close()\nplt.matplotlib.use('Agg')\nplt.plot([1])\nplt.show()", 1, []],
    ["show with PDF chosen", "plt.close()\nplt.switch_backend('pdf')\nplt.plot([1])\nplt.show()", 1, []],
    ["two figures", "plt.figure()\nplt.plot([3])\nplt.show()", 2, []],
    ["a figure's own show", "fig.show()\nfig.savefig('a.png', dpi=50)\nplt.show()", 1, []],
    ["a change after it", "fig.show()\nplt.title('t')\nfig.canvas.draw()\nend()", 2, []],
    ["show without blocking", "plt.show(block=False)", 1, [1]],
    ["a cell's end", "end()\nend()", 1, []],
    ["a closed figure", "plt.close()\nend()", 0, []],
    ["an empty figure", "plt.clf()\nend()", 0, []],
    ["an empty figure as a last value", "plt.clf()\nshow_last_value(fig)\nend()", 0, []],
    ["a last value", "show_last_value(fig)\nend()", 1, []],
    ["a last value after show", "plt.show()\nshow_last_value(fig)\nend()", 1, []],
    ["a later cell's last value", "end()\nshow_last_value(fig)\nend()", 2, []],
    ["display", "display(fig)\nend()", 1, []],
  ] as const)("%s", async ([, code, count, open]) => {
    const result = await run({ code: `${PLOT}${code}\nprint(plt.get_fignums())` });
    expect(result).toMatchObject({ ok: true, stdout: `[${open}]\n`, stderr: "", refused: [] });
    expect(result.displays.map(Object.keys)).toEqual(Array(count).fill(["text/plain", "image/png"]));
  });

  test("savefig after show saves the chart, and after close does not", async () => {
    const code = `${PLOT}plt.savefig('a.png')\nplt.show()\nplt.savefig('b.png')
plt.plot([5])\nplt.close()\nplt.savefig('c.png')`;
    const { files } = await run({ code });
    expect(files["b.png"]).toEqual(files["a.png"]);
    expect([sidesOf(files["b.png"]), sidesOf(files["c.png"])].join(" ")).toBe("200,100 640,480");
  });

  test("a failed save shows none of our frames", async () => {
    const { stderr } = await run({ code: `${PLOT}plt.savefig('no/a.png')` });
    expect(stderr).toMatch("FileNotFoundError");
    expect(stderr).not.toMatch(/_skillcell|bootstrap/);
  });

  test("a huge figure is drawn smaller", async () => {
    const { displays } = await run({ code: `${PLOT}fig.set_size_inches(200, 10)\nplt.show()` });
    expect(sidesOf(displays[0]["image/png"])[0]).toSatisfy((width) => width > 1500 && width <= 2000);
  });

  test("one that cannot be drawn says why, and is closed", async () => {
    const result = await run({ code: `${PLOT}plt.title('$\\\\nonesuch$')\nend()\nprint(plt.get_fignums())` });
    expect(result).toMatchObject({ ok: true, stdout: "[]\n", stderr: expect.stringContaining("nonesuch") });
  });
});

describe.skipIf(lacks("pillow"))("Pillow", slow, () => {
  test("every mode is shown, and a large picture is made to fit", async () => {
    const code = `import os
from PIL import Image
for mode in "1 L LA P RGB RGBA CMYK HSV YCbCr I I;16 F".split():
    Image.new(mode, (3, 2)).show()
Image.new("L", (6000, 30)).show()
Image.frombytes("RGBA", (1000, 1000), os.urandom(4_000_000)).show()`;
    const { displays, stderr, refused } = await run({ code });
    expect([stderr, refused]).toEqual(["", []]);
    expect(displays.pop()["image/jpeg"].length).toBeLessThanOrEqual(700_000);
    expect(displays.map((one) => sidesOf(one["image/png"]))).toEqual([...Array(12).fill([3, 2]), [2000, 10]]);
  });
});

test.skipIf(lacks("pandas"))("a table has its text and its HTML", slow, async () => {
  const code = `${CELL}import pandas\nprint(show_last_value(pandas.DataFrame({"a": [7]})), show_last_value([1]))`;
  expect(await run({ code })).toMatchObject({
    stdout: "   a\n0  7 [1]\n",
    displays: [{ "text/plain": "   a\n0  7", "text/html": expect.stringContaining("<td>7</td>") }],
  });
});

test.skipIf(lacks("plotly"))("plotly says what to do instead, and that works", slow, async () => {
  const code =
    "import plotly.graph_objects as go\nfig = go.Figure(go.Bar(y=[1]))\nfig.write_html('chart.html')\nfig.show()";
  const { error, files } = await run({ code });
  expect([error?.exception?.message, Object.keys(files)]).toEqual([
    expect.stringMatching("write_html"),
    ["chart.html"],
  ]);
});

test.skipIf(lacks("tqdm") || lacks("rich"))("no library takes the sandbox for a notebook", slow, async () => {
  const code = `import IPython.display, rich.console, tqdm.auto
print(rich.console.Console().is_jupyter, [one.__module__ for one in tqdm.auto.tqdm.__mro__ if "notebook" in one.__module__])`;
  expect(await run({ code })).toMatchObject({ stdout: "False []\n", stderr: "" });
});

describe("beside other wheels", () => {
  const library = "try:\n    import IPython\nexcept ImportError:\n    IPython = None";
  const real = {
    "IPython/__init__.py": "real = True\ndef get_ipython(): pass",
    "IPython/core/display_functions.py": "display = clear_output = publish_display_data = print",
  };
  const without = useRunner({ packages: writeTree(scratchFolder(), wheel("lib", { files: { "lib.py": library } })) });
  const withReal = useRunner({ packages: writeTree(scratchFolder(), wheel("ipython", { files: real })) });

  test("a library does not get the stand-in for IPython", async () => {
    expect((await without.run({ code: "import lib\nprint(lib.IPython)" })).stdout).toBe("None\n");
  });

  test("an installed IPython comes first, and what it displays comes out", async () => {
    const code = `import IPython.core.display_functions as functions, IPython
functions.display({"text/html": str(IPython.real)}, raw=True)`;
    expect((await withReal.run({ code })).displays).toEqual([{ "text/html": "True" }]);
  });
});

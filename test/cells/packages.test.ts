/** Cells that show things, and cells with packages. */

import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { createRunner, type RunResult } from "../../src/index.ts";
import { wheel } from "../packages/support.ts";
import { scratchFolder, useRunner, writeTree } from "../support.ts";
import { notebook, seen } from "./support.ts";

const packages = process.env.SKILLCELL_TEST_WHEELS;
const lacks = (name: string) => !packages || !readdirSync(packages).some((file) => file.startsWith(`${name}-`));
const { run } = useRunner({ packages, limits: { timeoutMs: 600_000, maxTimeoutMs: 600_000 } });
const slow = { timeout: 600_000 };
const growing = writeTree(scratchFolder(), wheel("first"));
const forms = ({ displays }: RunResult) => displays.map((display) => Object.keys(display).at(-1));

test("display needs no import, and a last value with a richer form is shown too", async () => {
  const results = await notebook(run, [
    "display(1, 'a')",
    "from IPython.display import HTML, Markdown, display\ndisplay(Markdown('*a*'))\nHTML('<b>b</b>')",
    "HTML('<b>b</b>');",
  ]);
  expect(results[0].displays).toEqual([{ "text/plain": "1" }, { "text/plain": "'a'" }]);
  expect(results.slice(1).map(forms)).toEqual([["text/markdown", "text/html"], []]);
});

test("a wheel that is added between cells can be imported", async () => {
  const runner = await createRunner({ packages: growing, workers: 1 });
  const look =
    "import first, importlib.metadata as m\nprint(sorted(one.name for one in m.distributions()))\nimport second";
  const before = await runner.run({ cell: look });
  writeTree(growing, wheel("second"));
  const after = await runner.run({ cell: look, state: before.state });
  await runner.close();
  expect([before.stdout, before.ok, after.stdout, after.ok]).toEqual([
    "['first']\n",
    false,
    "['first', 'second']\n",
    true,
  ]);
});

describe.skipIf(lacks("numpy"))("numpy's global generator", slow, () => {
  test.for([
    ["import numpy.random, numpy as np", false],
    ["import numpy as np; np.random.randn()", false],
    ["import numpy as np; np.random.seed(1); np.random.seed()", false],
    ["import numpy as np; np.random.seed(seed=0)", true],
    ["from numpy.random import seed; import numpy as np; seed(0)", true],
    ["import numpy as np; np.random.set_state(np.random.get_state())", true],
  ] as const)("after %s, two forks draw the same: %s", async ([cell, isSame]) => {
    const { state } = await run({ cell });
    const [a, b] = [await run({ state, cell: "np.random.randn()" }), await run({ state, cell: "np.random.randn()" })];
    expect([a.ok, a.value === b.value]).toEqual([true, isSame]);
  });

  test("has functions that can be pickled", async () => {
    const code =
      "import pickle\nfrom numpy.random import seed, set_state\nassert pickle.loads(pickle.dumps([seed, set_state])) == [seed, set_state]";
    expect((await run({ code })).stderr).toBe("");
  });

  test("goes on from the code's seed, as natively", async () => {
    const list = ["import numpy as np; np.random.seed(0); np.random.rand()", "np.random.rand()"];
    expect(await seen(run, list)).toEqual(["0.5488135039273248", "0.7151893663724195"]);
  });
});

test.skipIf(lacks("pandas"))("a table has all of its columns, as in Jupyter, and a form in HTML", slow, async () => {
  const result = await run({ cell: "import pandas as pd\npd.DataFrame({f'column_{n}': [n] for n in range(15)})" });
  expect([result.value?.match(/column_/g)?.length, forms(result)]).toEqual([15, ["text/html"]]);
});

test.skipIf(lacks("matplotlib"))(
  "each figure comes out once, and one that cannot be drawn says why",
  slow,
  async () => {
    const results = await notebook(run, [
      "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.rc('figure', figsize=(1, 1))\nplt.plot([1])",
      "fig, ax = plt.subplots()\nfig",
      "ax.plot([2]);",
      "fig",
      "plt.plot([1]); plt.show(); plt.plot([2]); 1 / 0",
      "plt.title('$\\\\none$');",
      "plt.get_fignums()",
    ]);
    const pictures = results.map((result) => forms(result).filter((form) => form === "image/png").length);
    expect(pictures).toEqual([1, 1, 0, 1, 2, 0, 0]);
    expect(results[5].stderr).toContain("Unknown symbol: \\none");
    expect([results[5].stderr.includes("_skillcell"), results[6].value]).toEqual([false, "[]"]);
  },
);

/** matplotlib's backend. It means most with a build that defaults to webagg, as Pyodide's and ours do. */

import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { useRunner } from "../support.ts";

const packages = process.env.SKILLCELL_TEST_WHEELS;
const present = packages && readdirSync(packages).some((file) => file.startsWith("matplotlib-"));
const { run } = useRunner({ packages, limits: { timeoutMs: 600_000, maxTimeoutMs: 600_000 } });

const IMPORT = "import matplotlib\nimport matplotlib.pyplot as plt\n";
const DRAW = "plt.plot([1, 2])\nplt.savefig('chart.png')\nprint(plt.get_backend())";
const RESET = "matplotlib.rcParams.update(matplotlib.rcParamsDefault)\n";

describe.skipIf(!present)("the backend", { timeout: 600_000 }, () => {
  test.for([
    ["is Agg by default", "agg", "", {}],
    ["is Agg after a reset of every setting", "agg", RESET, {}],
    [
      "is Agg with a matplotlibrc that names none",
      "agg",
      "",
      { files: { matplotlibrc: "#backend: pdf\nfont.size: 9" } },
    ],
    ["is Agg with a folder of the script's own for settings", "agg", "", { env: { MPLCONFIGDIR: "/tmp/settings" } }],
    ["is the script's choice", "pdf", "matplotlib.use('pdf')\n", {}],
    ["is that of a matplotlibrc", "pdf", "", { files: { matplotlibrc: "backend: pdf" } }],
    ["is MPLBACKEND before that", "svg", "", { files: { matplotlibrc: "backend: pdf" }, env: { MPLBACKEND: "svg" } }],
  ] as const)("%s", async ([, backend, setup, request]) => {
    const result = await run({ code: IMPORT + setup + DRAW, ...request });
    expect(result).toMatchObject({ ok: true, stdout: `${backend}\n`, stderr: "", refused: [] });
    expect(Object.keys(result.files)).toEqual(["chart.png"]);
  });
});

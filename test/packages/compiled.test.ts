/** Real compiled wheels, from the folder that `SKILLCELL_TEST_WHEELS` names. */

import { copyFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createRunner } from "../../src/index.ts";
import { scratchFolder, useRunner } from "../support.ts";
import { wheel } from "./support.ts";

const packages = process.env.SKILLCELL_TEST_WHEELS;
const present = packages ? readdirSync(packages).map((file) => file.split("-")[0].toLowerCase()) : [];
const scratch = scratchFolder();
const { run } = useRunner({ packages, limits: { timeoutMs: 120_000 } });

const using = (needed: string, name: string, check: () => Promise<void>) =>
  test(`${needed}: ${name}`, { timeout: 300_000 }, async ({ skip }) => {
    skip(!present.includes(needed), `SKILLCELL_TEST_WHEELS lacks ${needed}`);
    await check();
  });

async function printed(code: string, request = {}) {
  const result = await run({ code, ...request });
  expect(result).toMatchObject({ ok: true, stderr: "", refused: [] });
  return result.stdout.trim();
}

using("numpy", "computes, and lends its arrays to ctypes", async () => {
  const code = `import ctypes, numpy as np
a = np.array([[3.0, 1.0], [1.0, 2.0]])
print(np.linalg.solve(a, [9, 8]).round(9), np.fft.fft([1, 0, 0]).real, a.ctypes.data_as(ctypes.POINTER(ctypes.c_double))[3])`;
  expect(await printed(code)).toBe("[2. 3.] [1. 1. 1.] 2.0");
});

using("numpy", "generators are fresh in each run, replay exactly, and follow a seed", async () => {
  const code = `import numpy as np
print(np.random.rand(), np.random.randn(), np.random.default_rng().random())
np.random.seed(0)
print(np.random.rand())`;
  const results = [];
  for (let count = 0; count < 12; count++) results.push(await run({ code }));
  const numbers = results.map(({ stdout }) => stdout.trim().split(/\s/));
  expect(new Set(numbers.flatMap((four) => four.slice(0, 3))).size).toBe(36);
  expect(new Set(numbers.map((four) => four[3]))).toEqual(new Set(["0.5488135039273248"]));
  expect(await printed(code, results[0].replay)).toBe(results[0].stdout.trim());
});

using("numpy", "a run that outgrows its layer leaves nothing, and one past the limit says so", async () => {
  const code = "import numpy as np\nprint(hasattr(np, 'mark'), np.ones(10**7).sum())\nnp.mark = 1";
  expect([await printed(code), await printed(code)]).toEqual(["False 10000000.0", "False 10000000.0"]);
  expect((await run({ code: "import numpy as np\nnp.ones(2 * 10**8)" })).error?.code).toBe("memory_limit");
});

using("numpy", "an object that acts in its deallocator is freed at exit", async () => {
  const code = `import mmap, numpy as np, warnings
warnings.simplefilter("ignore")
file = open("a", "w+b", buffering=0)
file.truncate(2)
mapped = np.frombuffer(mmap.mmap(file.fileno(), 2), "u1")
copy = np.nditer(mapped, op_flags=[["readwrite", "updateifcopy"]], casting="unsafe", op_dtypes=["f4"])
copy.operands[0][:] = 7`;
  expect([...(await run({ code })).files.a]).toEqual([7, 7]);
});

using("numpy", "what C code has buffered is written at exit", async () => {
  const code = `import ctypes
c = ctypes.CDLL(None)
c.fopen.restype = ctypes.c_void_p
c.fputs(b"kept", ctypes.c_void_p(c.fopen(b"a", b"w")))
c.putchar(ord("!"))`;
  const { stdout, files } = await run({ code });
  expect([stdout, `${Buffer.from(files.a)}`]).toEqual(["!", "kept"]);
});

using("pandas", "sorts a CSV of 39 MB under the default limits", async () => {
  const code = `import os, pandas as pd
with open("a.csv", "w") as file:
    file.writelines(f"{n},shop{n % 97},item-{n:07d},{n % 9},{n % 1000}.25\\n" for n in range(1_100_000))
table = pd.read_csv("a.csv", names=["id", "shop", "item", "qty", "price"])
os.remove("a.csv")
print(table.sort_values(["shop", "price"]).groupby("shop").qty.sum().max())`;
  expect(await printed(code)).toBe("45368");
});

using("msgspec", "encodes", async () => {
  expect(await printed("import msgspec\nprint(msgspec.json.encode({'a': [1]}))")).toBe(`b'{"a":[1]}'`);
});

using("pymupdf", "writes, reads and draws a PDF, through shared libraries", async () => {
  const code = `import pymupdf
made = pymupdf.open()
made.new_page().insert_text((50, 50), "Hello")
page = pymupdf.open(stream=made.tobytes())[0]
try: pymupdf.open(stream=b"junk")
except pymupdf.FileDataError: print(page.get_text().strip(), page.get_pixmap().tobytes("png")[1:4])`;
  expect(await printed(code)).toBe("Hello b'PNG'");
});

using("pydantic", "validates in Rust", async () => {
  const code = "from pydantic import TypeAdapter\nprint(TypeAdapter(list[int]).validate_json('[1, \"2\"]'))";
  expect(await printed(code)).toBe("[1, 2]");
});

using("kiwisolver", "throws and catches in C++", async () => {
  const code = `import kiwisolver as k
x, solver = k.Variable(), k.Solver()
solver.addConstraint(x == 1)
try: solver.addConstraint(x == 2)
except k.UnsatisfiableConstraint: print("caught")`;
  expect(await printed(code)).toBe("caught");
});

using("python_dateutil", "reads two digits as a year near the run's own", async () => {
  const code = "from dateutil.parser import parse\nprint(parse('1/2/90').year)";
  expect([await printed(code, { now: "2026-01-01" }), await printed(code, { now: "2080-01-01" })]).toEqual([
    "1990",
    "2090",
  ]);
});

using("matplotlib", "its probes refuse nothing and leave no file", async () => {
  const code = "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.savefig('chart.png')\nprint(plt.get_backend())";
  const result = await run({ code, env: { MPLBACKEND: "svg" } });
  expect(result).toMatchObject({ ok: true, stdout: "svg\n", stderr: "", refused: [] });
  expect([Object.keys(result.files), Object.keys(result.tmpFiles)]).toEqual([["chart.png"], []]);
});

using("numpy", "a package that draws from its generator, or seeds it, on import does so in each run", async () => {
  for (const file of readdirSync(packages).filter((name) => name.startsWith("numpy-")))
    copyFileSync(join(packages, file), join(scratch, file));
  const files = {
    "drawer.py": "import numpy\nvalue = numpy.random.rand()",
    "seeder.py": "import numpy\nnumpy.random.seed(0)",
  };
  for (const [file, bytes] of Object.entries(wheel("dice", { files }))) writeFileSync(join(scratch, file), bytes);
  const runner = await createRunner({ packages: scratch, workers: 1, limits: { timeoutMs: 120_000 } });
  onTestFinished(() => runner.close());
  const output = async (code: string) => (await runner.run({ code })).stdout;
  const code = "import drawer\nprint(drawer.value)";
  expect(await output(code)).not.toBe(await output(code));
  expect(await output("import seeder, numpy\nprint(numpy.random.rand())")).toBe("0.5488135039273248\n");
});

/** A script's own integers have 64 bits. The wheels come from the folder that `SKILLCELL_TEST_WHEELS` names. */

import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { useRunner } from "../support.ts";

const packages = process.env.SKILLCELL_TEST_WHEELS;
const present = ["python", ...(packages ? readdirSync(packages).map((file) => file.split("-")[0].toLowerCase()) : [])];
const { run, python } = useRunner({ packages, limits: { timeoutMs: 120_000 } });
const read = (name: string) => readFileSync(new URL(`integers/${name}`, import.meta.url), "utf8");
const slow = { timeout: 300_000 };

async function printed(code: string, request = {}) {
  const result = await run({ code, ...request });
  expect(result).toMatchObject({ ok: true, stderr: "" });
  return result.stdout.trim();
}

test.for(["python", "numpy", "pandas"])("%s gives what it does on a 64-bit machine", slow, async (name, { skip }) => {
  skip(!present.includes(name), `SKILLCELL_TEST_WHEELS lacks ${name}`);
  const stdin = read(`${name}.txt`);
  const expressions = stdin.split("\n").filter((line) => !line.startsWith("#"));
  const labelled = (text: string) => text.split("\n").map((value, at) => `${expressions[at]} → ${value}`);
  const values = await printed(read("evaluate.py"), { argv: [name], stdin });
  expect(labelled(values)).toEqual(labelled(read(`${name}.expected`).trim()));
});

test.for([
  ["'a,b'.split(',', sys.maxsize)", "['a', 'b']"],
  ["'a,b'.split(',', (lambda: sys.maxsize)())", "['a', 'b']"],
  ["list(islice('ab', sys.maxsize))", "['a', 'b']"],
  ["(lambda cut=islice: list(cut('ab', sys.maxsize)))()", "['a', 'b']"],
  ["sys.stdin.read(sys.maxsize)", "text"],
])("%s works as the first use of sys.maxsize", async ([expression, value]) => {
  expect(await printed(`import sys\nfrom itertools import islice\nprint(${expression})`, { stdin: "text" })).toBe(
    value,
  );
});

test("a script's modules see the 64-bit sys.maxsize, and a library the real one", async () => {
  const { stdout } = await python({
    "scripts/main.py": "import mine, theirs\nprint(mine.maxsize, theirs.maxsize)",
    "scripts/mine.py": "from sys import *",
    "venv/lib/python3.14/site-packages/theirs.py": "from sys import maxsize",
  });
  expect(stdout).toBe(`${2n ** 63n - 1n} ${2 ** 31 - 1}\n`);
});

test("a locale that the environment names is refused too, if the sandbox lacks it", async () => {
  const code = "import locale\nlocale.setlocale(locale.LC_ALL, '')";
  expect((await run({ code })).ok).toBe(true);
  expect((await run({ code, env: { LC_TIME: "de_DE.UTF-8" } })).stderr).toContain("unsupported locale setting");
});

describe.skipIf(!present.includes("numpy"))("numpy", slow, () => {
  test("random chains of operations agree with Python's integers", async () => {
    expect(Number(await printed(read("chains.py")))).toBeGreaterThan(1000);
  });

  test("a library keeps the integers that its compiled code expects", async () => {
    const { stdout } = await python({
      "scripts/main.py": "import numpy as np, theirs\nprint(np.arange(1).dtype, *theirs.types)",
      "venv/lib/python3.14/site-packages/theirs.py": `import numpy as np
types = [made.dtype for made in (np.arange(1), np.zeros(1, np.intp), np.ones(1).argsort(), np.ones(1, bool) * 2)]`,
    });
    expect(stdout).toBe("int64 int32 int32 int32 int32\n");
  });

  test("a function can be patched, and comes back as it was", async () => {
    const code = `import numpy as np
from unittest import mock
with mock.patch("numpy.arange", len): print(np.arange("ab"))
saved, np.array = np.array, None
np.array = saved
print(np.arange(1).dtype, np.array([1]).dtype, np.sum.__module__)`;
    expect(await printed(code)).toBe("2\nint64 int64 numpy");
  });

  test.for(["np.errstate(all='raise')", "np.seterr(divide='raise')", "np.seterr('call')"])(
    "%s fails, since no error would ever be reported",
    async (call) => {
      const { stderr } = await run({ code: `import numpy as np\nnp.seterr(**np.seterr(all='ignore'))\n${call}` });
      expect(stderr).toMatch(/line 3.*NotImplementedError: numpy cannot honour .* floating-point errors/s);
    },
  );

  test("NaN does not become an integer without a warning", async () => {
    const { stderr } = await run({
      code: "import numpy as np\nnp.ones(1).astype(int)\nnp.array([np.nan]).astype(int)",
    });
    expect(stderr).toMatch(/^<code>:3: RuntimeWarning: invalid value encountered in cast/);
  });

  test("a count that 32 bits cannot hold is an error, and is never cut short", async () => {
    const { stderr } = await run({ code: "import numpy as np\nnp.bincount(np.array([2**32 + 1]))" });
    expect(stderr).toContain("OverflowError: 4294967297 is too large");
  });

  test("sys.maxsize serves as a threshold for printing", async () => {
    const code =
      "import sys, numpy as np\nnp.set_printoptions(threshold=sys.maxsize)\nprint('...' in str(np.ones(2000)))";
    expect(await printed(code)).toBe("False");
  });
});

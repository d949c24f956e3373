/** scipy, scikit-learn and statsmodels, where `SKILLCELL_TEST_WHEELS` has them. Each answer can be worked out by hand. */

import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { useRunner } from "../support.ts";

const packages = process.env.SKILLCELL_TEST_WHEELS;
const present = packages ? readdirSync(packages).map((file) => file.split("-")[0]) : [];
const timeout = 600_000;
const { run } = useRunner({ packages, limits: { timeoutMs: timeout, maxTimeoutMs: timeout } });

async function printed(code: string) {
  const result = await run({ code });
  expect(result).toMatchObject({ ok: true, stderr: "", refused: [] });
  return result.stdout.trim().split("\n");
}

describe.skipIf(!present.includes("scipy"))("scipy", { timeout }, () => {
  test("reaches LAPACK from C++, f2py, Cython and a callback", async () => {
    const code = `from scipy import linalg, optimize, sparse
print(linalg.solve([[3, 1], [1, 2]], [9, 8]).round(9))
print(linalg.blas.zdotc([1j, 2], [3, 4j]))
print(linalg.qr_update([[1.0]], [[2.0]], [1.0], [3.0])[1])
print(linalg.schur([[1, 0], [0, -2]], sort="lhp")[2])
print(sparse.linalg.spsolve(sparse.csc_array([[2.0, 0], [0, 4]]), [2, 2]))
print(optimize.linprog([-1, -2], [[1, 1]], [4]).fun)`;
    expect(await printed(code)).toEqual(["[2. 3.]", "5j", "[[5.]]", "1", "[1.  0.5]", "-8.0"]);
  });

  test("is imported once for all runs, as the random samples in its docstrings show", async () => {
    const code = "from scipy import stats\nprint(stats.Normal.__doc__.partition('X.sample(')[2][:99])";
    const first = await printed(code);
    expect(first.join()).toMatch(/\d\.\d{4}/);
    expect(await printed(code)).toEqual(first);
  });
});

describe.skipIf(!present.includes("scikit_learn"))("scikit-learn", { timeout }, () => {
  test("fits models whose loops are parallel elsewhere", async () => {
    const code = `from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
x = [[0], [1], [10], [11]]
print(LogisticRegression().fit(x, [0, 0, 1, 1]).predict([[2], [9]]))
print(sorted(KMeans(2).fit(x).cluster_centers_.ravel().tolist()))`;
    expect(await printed(code)).toEqual(["[0 1]", "[0.5, 10.5]"]);
  });

  test("is imported once for all runs, and each still gets its own key and the variables", async () => {
    const code = `import sklearn.ensemble
import inspect, multiprocessing, os
print(inspect.signature(sklearn.ensemble._hist_gradient_boosting.grower.TreeGrower).parameters["rng"].default.random())
print(multiprocessing.current_process().authkey.hex())
print(os.environ["KMP_INIT_AT_FORK"])`;
    const [first, second] = [await printed(code), await printed(code)];
    expect(second[0]).toBe(first[0]);
    expect(second[1]).not.toBe(first[1]);
    expect(second[2]).toBe("FALSE");
  });
});

describe.skipIf(!present.includes("statsmodels"))("statsmodels", { timeout }, () => {
  test("fits a formula", async () => {
    const code = `import statsmodels.formula.api as smf
print(smf.ols("y ~ x", {"x": [0, 1, 2, 3], "y": [1, 4, 4, 7]}).fit().params.round(9).tolist())`;
    expect(await printed(code)).toEqual(["[1.3, 1.8]"]);
  });
});

/** What a cell may have besides Python. */

import { expect, test } from "vitest";
import { wheel } from "../packages/support.ts";
import { scratchFolder, text, useRunner, writeTree } from "../support.ts";
import { notebook, seen } from "./support.ts";

const packages = writeTree(scratchFolder(), wheel("present", { version: "2.5" }));
const { run } = useRunner({ packages });
const files = { "a.txt": "one\ntwo\n", "sub/b.txt": "", "job.py": "import sys\nword = sys.argv[1] + __name__" };
const TIMES = /^CPU times: total: .*s\nWall time: 2 s, on the sandbox's virtual clock.*\n/;

test.for([
  ["%matplotlib inline\n%config InlineBackend.figure_format = 'retina'\n1", "1"],
  ["!cat a.txt | head -1", "one\n"],
  ["for name in ['a']:\n    !wc -l {name}.txt\n    !echo $name '$name'", "2 a.txt\na $name\n"],
  ["def f(folder):\n    names = !ls $folder\n    return names, names.s\nf('sub')", "(['b.txt'], 'b.txt')"],
  ["a, b = !cat \\\n  a.txt\nb", "'two'"],
  ["cat a.txt", "one\ntwo\n"],
  ["ls sub\n", "b.txt\n"],
  ["!false\n_exit_code", "1"],
  ["!python job.py x && echo done", "done\n"],
  ["%cd sub\nhere = %pwd\n%cd -q -\nhere", "/work/sub\n'/work/sub'"],
  ["%%writefile m.py\nit's 100% text\n!ls", "Writing m.py\n"],
  ["%%bash\n# Count.\nwc -l a.txt\n\nls sub", "2 a.txt\nb.txt\n"],
  ["%env A=b c\n%env A", "env: A=b c\n'b c'"],
  ["%run job.py a\nword", "'a__main__'"],
  ["%pip install -q present\n!pip install 'present>=2'", "Requirement already satisfied: present>=2 (2.5)\n"],
  ["pip install present\nimport present", "Requirement already satisfied: present (2.5)\n"],
  ["!uv pip install -q present\n!", ""],
  ["%%capture\n!pip install present\nprint(1)", ""],
  ["def f(x):\n    'Doc.'\nf?", "Signature: f(x)\nType: function\nDocstring: Doc.\n"],
  ["x = 1\n%who\n%reset -f\n'x' in dir()", "x\nFalse"],
  ["get_ipython().run_line_magic('pwd', '')", "'/work'"],
  ["from IPython import get_ipython\nget_ipython().system('ls sub')", "b.txt\n"],
  ["```python\nx = 1\nx\n```\n", "1"],
  ["\ufeff\r\n```\r\n  %matplotlib inline\r\n  '''\r\n  ```\r\n  '''\r\n```", "'\\n```\\n'"],
  [">>> for n in 1, 2:\n...     print(n)\n>>> n", "1\n2\n2"],
  ["# Divide.\n\n>>> 3 / 2", "1.5"],
  ["%%python3\nprint(__name__, 'get_ipython' in dir())", "__main__ False\n"],
])("%j", async ([cell, expected]) => expect(await seen(run, [{ cell, files }])).toEqual([expected]));

test.for([
  ["x = (7\n% 4)\nx", "3"],
  ["n = 4\nx = 7 \\\n%n\nx", "3"],
  ["[1\n!= 2,  # it's (\n3]", "[True, 3]"],
  ["s = '''\n!ls\n%time x\nwhy?\n'''\ns", "'\\n!ls\\n%time x\\nwhy?\\n'"],
  ["s = 'a\\\n!b'\ns + 'x = %d' % 1", "'a!bx = 1'"],
  ["pip = 1\npip if pip else 0  # why?", "1"],
])("Python is left as it is, beside a magic too: %j", async ([cell, value]) => {
  expect(await seen(run, [cell, `%matplotlib inline\n${cell}`])).toEqual([value, value]);
});

test("%time and %%time keep the value and the variables, and %timeit keeps neither", async () => {
  const [, ...shown] = await seen(run, [
    "import asyncio, time",
    "%time x = time.sleep(2) or 1\nx",
    "def f(n):\n    y = %time time.sleep(2) or [n for _ in 'a']\n    return y\nf(2)",
    "%%time\nawait asyncio.sleep(2)\n3",
    "%timeit -n 5 -r2 x = 9\nx",
  ]);
  expect(shown.slice(0, 3).map((text) => text.replace(TIMES, "timed "))).toEqual(["timed 1", "timed [2]", "timed 3"]);
  expect(shown[3]).toMatch(/per loop \(1 run, 1 loop\).*\n1$/);
});

test("a cell magic's text is kept exactly, and so is what %%capture takes", async () => {
  const results = await notebook(run, [
    "%%writefile a\n  it's {x}\n\n!ls",
    "%%writefile -a a\nmore\n",
    "%%capture taken\n!cat a\nprint(1)",
    "taken.stdout",
    "%%html\n<b>!</b>",
  ]);
  expect(text(results[1].files.a)).toBe("  it's {x}\n\n!ls\nmore\n");
  expect([results[2].stdout, results[3].value]).toEqual(["", `"  it's {x}\\n\\n!ls\\nmore\\n1\\n"`]);
  expect(results[4].displays).toEqual([{ "text/html": "<b>!</b>\n" }]);
});

test("%%capture takes displays and the value too, until they are asked for", async () => {
  const cells = ["%%capture taken\ndisplay(1)\n2", "taken.show()\nlen(taken.outputs)", "%%capture --no-display\n3"];
  expect((await notebook(run, cells)).map(({ displays, value }) => [displays, value])).toEqual([
    [[], undefined],
    [[{ "text/plain": "1" }, { "text/plain": "2" }], "2"],
    [[], "3"],
  ]);
});

test("a variable comes before a magic that has no %", async () => {
  expect(await seen(run, ["pwd", "pwd, ls = 'mine', 3", "pwd", "ls -1"])).toEqual(["'/work'", "", "'mine'", "2"]);
});

test("a string that never ends is a syntax error, however many escapes it has", async () => {
  const results = await notebook(
    run,
    ["'", "'''"].map((quote) => `%pwd\n${quote}${"\\n".repeat(9999)}`),
  );
  expect(results.map(({ error }) => error?.exception?.type)).toEqual(["SyntaxError", "SyntaxError"]);
});

test("lines keep their numbers", async () => {
  const [failed, timed, wrong] = await notebook(run, [
    "```python\n!echo a \\\n b\n1 / 0\n```",
    "x = 0\n%time 1 / x",
    "%pwd\n\nif x",
  ]);
  expect(failed.stderr).toContain('File "<cell 1>", line 4, in <module>\n    1 / 0\n');
  expect(timed.stderr.match(/File .*\n.*/g)?.at(-1)).toBe('File "<cell 2>", line 2, in <module>\n    %time 1 / x');
  expect(wrong.error?.exception).toMatchObject({ type: "SyntaxError", line: 3 });
});

test("what cannot be done says what to do instead", async () => {
  const [absent, reload, known, unknown, program] = await notebook(run, [
    "%pip install present absent",
    "%load_ext autoreload\n%autoreload 2\n1",
    "%pylab inline",
    "%%cython\ncdef int n",
    "!git status\n1",
  ]);
  expect(absent.stdout).toContain("skillcell packages add absent\n");
  expect([reload.stdout, reload.value]).toEqual([expect.stringContaining("importlib.reload"), "1"]);
  expect(known.stderr).toContain("    %pylab inline\nUsageError: %pylab is not available here. Import numpy");
  expect(unknown.error?.exception?.message).toMatch(/^%%cython is not available here\. Write it in Python/);
  expect(program).toMatchObject({ value: "1", denied: ["subprocess"], error: { code: "needs_process" } });
});

test.for(["", "%matplotlib inline\n", "!pip install present\n", "```python\n", "%%time\n%load_ext autoreload\n"])(
  "a first cell that opens with %j has its packages imported ahead",
  async (opening) => {
    const cell = `${opening}import present\nfrom _skillcell import preloaded\n'present' in preloaded.brings`;
    expect((await run({ cell })).value).toBe("True");
  },
);

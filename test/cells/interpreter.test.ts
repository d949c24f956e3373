/** What lasts in the interpreter from cell to cell, and what does not. */

import { expect, test } from "vitest";
import { useRunner } from "../support.ts";
import { type Cell, notebook, seen } from "./support.ts";

const { run, add } = useRunner();

const cases: Record<string, [Cell, string][]> = {
  "the last values": [
    ["1 + 1", "2"],
    ["'a';", ""],
    ["_ * 3", "6"],
    ["_, __", "(6, 2)"],
    ["import doctest; doctest.run_docstring_examples('>>> 1\\n1', {}); 7", "7"],
    ["_", "7"],
    ["import gettext; gettext.install('none'); 5", "5"],
    ["_('text')", "'text'"],
  ],
  "only a last expression has a value": [
    ["if True:\n    1", ""],
    ["1; 'é'  # ;", "'é'"],
    ["'é' ;", ""],
    ["[name for name in dir() if '<' in name]", "[]"],
  ],
  "a failing repr": [
    ["class A:\n    def __repr__(self): raise KeyError(1)\nx = 1\nA()", "KeyError: 1"],
    ["x", "1"],
  ],
  "future imports": [
    ["from __future__ import annotations", ""],
    ["def f(x: Missing): pass\nf.__annotations__", "{'x': 'Missing'}"],
  ],
  "source, pickle and dataclasses": [
    ["import dataclasses, inspect, pickle\n@dataclasses.dataclass\nclass P:\n    x: int\ndef f():\n    return 1", ""],
    ["pickle.loads(pickle.dumps([P(1), f]))[0], inspect.getsource(f)", "(P(x=1), 'def f():\\n    return 1\\n')"],
  ],
  "exit leaves stdin open, and runs no exit handler": [
    ["import atexit; atexit.register(print, 'bye'); print('a'); exit(0); print('b')", "a\n"],
    [{ cell: "input('? ')", stdin: "one\ntwo\n" }, "? 'one'"],
    ["input()", "EOFError: EOF when reading a line"],
    [{ cell: "with open(0) as file: print(file.read())", stdin: "three" }, "three\n"],
    [{ cell: "import sys; sys.stdin.buffer.read(2)", stdin: "four" }, "b'fo'"],
    [{ cell: "sys.stdin.read()", stdin: "five" }, "'five'"],
  ],
  "stdout that is closed, wrapped or replaced": [
    ["import io, os, sys; sys.stdout.close()", ""],
    ["sys.stdout = io.TextIOWrapper(sys.stdout.buffer); print(1)", "1\n"],
    ["sys.stdout = io.TextIOWrapper(sys.stdout.buffer); print(2)", "2\n"],
    ["sys.stdout = io.TextIOWrapper(sys.stdout.detach()); print(3)", "3\n"],
    ["with open('log', 'w') as sys.stdout: print(4)", ""],
    ["print(5, flush=True); os.close(1)", "5\n"],
    ["print(6); sys.stdout = kept = io.StringIO()", "6\n"],
    ["print(7); kept.getvalue()", "'7\\n'"],
  ],
  arguments: [
    ["import argparse, sys\np = argparse.ArgumentParser()\np.add_argument('-n')\np.parse_args().n", ""],
    [{ cell: "p.parse_args().n", argv: ["-n", "1"] }, "'1'"],
    ["print(p.parse_args().n); sys.argv = ['x', '-n', '2']", "None\n"],
    ["p.parse_args().n", "'2'"],
  ],
  "a request's variables are for its cell, and the code's last": [
    [{ cell: "import os; os.environ['B'] = 'own'; os.getenv('A')", env: { A: "1", B: "2", HOME: "/tmp" } }, "'1'"],
    ["[os.getenv(name) for name in ('A', 'B', 'HOME')]", "[None, 'own', '/work']"],
    [{ cell: "import sys; sys.path.count('/tmp')", env: { PYTHONPATH: "/tmp" } }, "1"],
    [{ cell: "sys.path.count('/tmp')", env: { PYTHONPATH: "/tmp" } }, "1"],
    ["sys.path.count('/tmp')", "0"],
    [{ cell: "1", env: { PYTHONOPTIMIZE: "1" } }, "script_failed"],
    [{ cell: "1", env: { PYTHONOPTIMIZE: "1" } }, "script_failed"],
    ["os.getenv('PYTHONOPTIMIZE')", ""],
  ],
  "time zones": [
    [{ cell: "import time; time.localtime(0).tm_hour", timeZone: "Asia/Tokyo" }, "9"],
    [{ cell: "time.localtime(0).tm_hour, time.tzname[0]", timeZone: "Europe/Berlin" }, "(1, 'CET')"],
    [{ cell: "time.localtime(0).tm_hour", env: { TZ: "Africa/Cairo" } }, "2"],
    [{ cell: "time.localtime(0).tm_hour", timeZone: "UTC" }, "0"],
  ],
  "the current folder": [
    [{ cell: "1", cwd: "/work/none" }, "FileNotFoundError: [Errno 2] No such file or directory: '/work/none'"],
    [{ cell: "import os", cwd: "/tmp" }, ""],
    ["os.getcwd()", "'/tmp'"],
  ],
  "a helper that is rewritten": [
    [{ cell: "import helper, importlib; helper.X", files: { "helper.py": "X = 1" } }, "1"],
    [{ cell: "helper.X, importlib.reload(helper).X", files: { "helper.py": "X = 2" } }, "(1, 2)"],
    ["open('helper.py', 'w').write('X = 3'); importlib.reload(helper).X", "3"],
  ],
  "an alarm": [
    ["import signal, time\nsignal.signal(signal.SIGALRM, lambda *_: print('rang'))\nsignal.alarm(500);", ""],
    ["time.sleep(400); print('a'); time.sleep(200); signal.alarm(5);", "a\nrang\n"],
    [
      {
        cell: "print('b'); signal.signal(signal.SIGALRM, signal.SIG_DFL); signal.alarm(5)",
        now: "2090-01-01T00:00:00Z",
      },
      "rang\nb\n0",
    ],
    [{ cell: "sum(n for n in range(9999))", now: "2091-01-01T00:00:00Z" }, "49985001"],
  ],
  "threads and their pools": [
    [
      `import queue, threading, time
from concurrent.futures import ThreadPoolExecutor
jobs, done, pool = queue.Queue(), [], ThreadPoolExecutor(2)
def serve():
    while True: done.append(jobs.get())
threading.Thread(target=serve, daemon=True).start()
threading.Timer(600, done.append, ['late']).start()
slow = pool.submit(lambda: time.sleep(100) or 'slow')`,
      "",
    ],
    ["jobs.put(1)", ""],
    ["done, slow.result(), list(pool.map(abs, [-1, -2]))", "([1], 'slow', [1, 2])"],
    [{ cell: "done", now: "2090-01-01T00:00:00Z" }, "[1, 'late']"],
  ],
  "pools of processes": [
    ["import math, multiprocessing\npool = multiprocessing.Pool(2)", ""],
    ["pool.map(math.isqrt, [4, 9])", "[2, 3]"],
    [
      "from multiprocessing import Pool\ndef f(n): return -n\nif __name__ == '__main__':\n    with Pool(2) as p: print(p.map(f, [1, 2]))",
      "[-1, -2]\n",
    ],
  ],
};

test.for(Object.entries(cases))("%s", async ([, steps]) => {
  const cells = steps.map(([cell]) => cell);
  expect(await seen(run, cells)).toEqual(steps.map(([, expected]) => expected));
});

test("a daemon thread that cannot last says so, once", async () => {
  const start = `import queue, threading
jobs = queue.Queue()
threading.Thread(target=lambda: [*iter(jobs.get, None)], daemon=True).start()`;
  expect(await seen(run, [start, "1"])).toEqual([expect.stringContaining("cannot go on in later cells"), "1"]);
});

test("processes say where their functions must be, and one cell's writing does not stop the next's", async () => {
  const pool = "with multiprocessing.Pool(1) as pool: print(pool.map(f, [-1]))";
  const define = "import multiprocessing\nopen('a', 'w').close()\ndef f(n): return -n\n";
  const results = await notebook(run, [
    define,
    pool,
    ...Array(2).fill(`${define}if __name__ == '__main__':\n  ${pool}`),
  ]);
  expect(results[1].error?.message).toContain("neither in a module nor in this cell");
  expect(results.slice(2).map(({ stdout }) => stdout)).toEqual(["[1]\n", "[1]\n"]);
});

test("a warning shows once in each cell", async () => {
  const warn = "import warnings\nfor _ in 1, 2: warnings.warn('careful')";
  const results = await notebook(run, [warn, warn]);
  expect(results.map(({ stderr }) => stderr.match(/^.*UserWarning/gm))).toEqual([
    ["<cell 1>:2: UserWarning"],
    ["<cell 2>:2: UserWarning"],
  ]);
});

test("a traceback has only the notebook's frames, and is seen though stderr is replaced", async () => {
  const results = await notebook(run, [
    "import io, sys, traceback\nsys.stderr = io.StringIO()\nopen('none')",
    "x = 1\nif x\n",
    "[frame.filename for frame in traceback.extract_stack()]",
  ]);
  expect(results[0].stderr.match(/File ".*"/g)).toEqual(['File "<cell 1>"']);
  expect(results[1].stderr).toBe(`  File "<cell 2>", line 2\n    if x\n        ^\nSyntaxError: expected ':'\n`);
  expect(results[2].value).toBe("['<cell 3>']");
});

test("a failure can be printed later, but keeps no variable alive, and the next frees it", async () => {
  const list = [
    "import sys, weakref\nclass Big(Exception): pass\nlive = weakref.WeakSet()\ndef f(big): live.add(big); 1 / 0\nf(Big())",
    "len(live), sys.last_exc.__traceback__.tb_next.tb_lineno",
    "def g(big): live.add(big); raise KeyError(big)\ng(Big())",
    "len(live)",
    "1 / 0",
    "len(live)",
  ];
  const values = (await notebook(run, list)).map(({ value }) => value);
  expect([values[1], values[3], values[5]]).toEqual(["(0, 4)", "1", "0"]);
});

test("a skill's modules last, but give way to those of another skill", async () => {
  const [a, b] = ["a", "b"].map((name) => add({ "scripts/utils.py": `name = '${name}'\nmarks = []` }).skill);
  const cell = "import utils; utils.marks.append(1); utils.name * len(utils.marks)";
  expect(await seen(run, [{ cell, skill: a }, { cell, skill: b }, cell, "utils.name", { cell, skill: a }])).toEqual([
    "'a'",
    "'b'",
    "'bb'",
    "'b'",
    "'aa'",
  ]);
});

test.for([
  ["random.random()", false],
  ["random.gauss()", false],
  ["random.seed(1); random.seed()", false],
  ["random.Random(1).seed(2)", false],
  ["random.seed(0)", true],
  ["random.setstate(random.getstate())", true],
] as const)("after %s, two forks draw the same: %s", async ([first, isSame]) => {
  const { state } = await run({ cell: `import random\n${first}` });
  const [a, b] = [await run({ state, cell: "random.gauss()" }), await run({ state, cell: "random.gauss()" })];
  expect([a.ok, a.value === b.value]).toEqual([true, isSame]);
});

test("a request's seed pins a cell's draws, and gives way to the code's", async () => {
  const draw = { cell: "import random; random.random()", seed: 0 };
  const list = [draw, draw, "random.seed(1)", draw];
  const [first, again] = [await seen(run, list), await seen(run, list)];
  expect(again).toEqual(first);
  // Native Python's first draws for the seeds 0 and 1.
  expect([first[0], first[1] === first[0], first[3]]).toEqual(["0.8444218515250481", false, "0.13436424411240122"]);
});

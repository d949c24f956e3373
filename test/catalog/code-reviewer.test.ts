import { expect, test } from "vitest";
import { expectRefusal, sandboxed } from "./harness.ts";

const review = sandboxed("code-reviewer", "review.py");
async function rules(source: string | Uint8Array, ...flags: string[]) {
  const { json } = await review([".", "--json", ...flags], { "a.py": source, "venv/b.py": "eval(x)" });
  return json.findings.map((finding: { rule: string }) => finding.rule);
}
// The star import stands for the names that a snippet does not define.
const inSnippet = (source: string) => rules(`from rest import *\n${source}`);

test.each([
  ["syntax-error", "def f(:", "# def f(:"],
  ["dynamic-code", "eval(x)", "model.eval(); 'eval(x)'"],
  ["shell-command", "run(x, shell=True)", "run(x, shell=False)"],
  ["built-sql", "db.execute('SELECT ' + name)", "db.execute('SELECT ' + '?', [name])"],
  ["hardcoded-secret", "DB_PASSWORD = 'sample'", "password = ''; password_label = 'Password'"],
  ["tls-unverified", "get(url, verify=False)", "get(url, verify=path)"],
  ["mutable-default", "async def f(*, a={}): pass", "def f(a=(), *, b): pass"],
  ["bare-except", "try: f()\nexcept: g()", "try: f()\nexcept: g(); raise"],
  ["swallowed-error", "try: f()\nexcept Exception: pass", "try: f()\nexcept KeyError: pass"],
  ["is-literal", "x is 1", "x is True"],
  ["assert-tuple", "assert (x, 'why')", "assert x, 'why'"],
  ["equals-none", "None != x", "y = x == 0"],
  ["unsafe-load", "yaml.load(x)", "yaml.load(x, Loader=SafeLoader)"],
  ["unassigned-local", "n = 0\ndef f(): n += 1", "n = 0\ndef f():\n global n\n n += 1"],
  ["unassigned-local", "def f():\n n = n + 1", "def f():\n for x in y:\n  if x: g(n)\n  n = x"],
  ["wrong-arguments", "def f(a, b): pass\nf(1)", "def f(a, b=2, *, c): pass\nf(1, c=3); f(*x)"],
  ["wrong-arguments", "class A:\n def f(self): self.f(1)", "class A:\n def f(self, a): self.f(1)"],
  ["missing-self", "class A:\n def f(a): self.a = a", "class A:\n @staticmethod\n def f(): pass"],
  ["missing-await", "async def f(): f()", "async def f(): await f(); create_task(f())"],
  ["shadowed-builtin", "list = [1]\nlist(x)", "id = 1\nprint(id)"],
  ["format-mismatch", "x = '%s %s' % (a,)", "x = '%s %5.1f%%' % (a, b)"],
  ["text-plus-number", "x = 'n: ' + len(a)", "x = 'n: ' + str(len(a))"],
  ["raise-non-exception", "raise NotImplemented", "raise NotImplementedError"],
  ["constant-condition", "x = a == 'paid' or 'refunded'", "x = a or 'refunded'"],
  ["constant-condition", "x = a != 1 or a != 2", "x = a != 1 or b != 2"],
  ["constant-condition", "x = a == ('b' or 'c')", "x = a == (b or 'c')"],
  ["changed-in-loop", "for a in b:\n if a: b.remove(a)", "for a in b:\n if a: b.remove(a); break"],
  ["changed-in-loop", "for k, v in d.items(): del d[k]", "for k in list(d): del d[k]"],
  ["none-result", "a = b.sort(key=len)", "a = numpy.sort(b)"],
  ["result-unused", "name.strip()", "path.replace(other)"],
  ["missing-raise", "ValueError('no')", "raise ValueError('no')"],
  ["late-binding", "for r in b: c.append(lambda x: x * r)", "for r in b: c.append(lambda x, r=r: x * r)"],
  ["late-binding", "a = [lambda: n for n in b]", "for n in b: c.sort(key=lambda x: x[n])"],
  ["missing-f", "def f(a): return 'Hi {a}'", "def f(a):\n t = 'Hi {a}'\n route('/{a}')\n return t.format(a=a)"],
  ["repeated-key", "x = {'a': 1, 'a': 2}", "x = {'a': 1, **b, **c}"],
  ["redefined", "def f(): pass\ndef f(): pass", "@overload\ndef f(): pass\ndef f(): pass"],
  ["unreachable", "def f():\n return\n g()", "def f():\n return\n yield"],
  ["loop-runs-once", "def f():\n for a in b:\n  g(a)\n  return 1", "def f():\n for a in b: return a"],
  ["off-by-one", "for i in range(len(a) + 1): f(a[i])", "for i in range(len(a) + 1): f(a[:i])"],
  ["off-by-one", "for i in range(len(a)): f(a[i + 1])", "for i in range(len(a)):\n if i < n: f(a[i + 1])"],
  ["shared-state", "grid = [[0] * 3] * 3", "row = [0] * 3"],
  ["shared-state", "class A:\n b = []\n def f(self): self.b.append(1)", "class A:\n b = []"],
  ["handler-never-runs", "try: f()\nexcept OSError: g()\nexcept TimeoutError: g()", "try: f()\nexcept (A, B): g()"],
  ["return-in-finally", "def f():\n try: g()\n finally: return", "def f():\n try: return\n finally: g()"],
  ["float-equality", "x = a + b == 0.3", "x = a == 0.5"],
  ["unclosed-file", "def f():\n a = open(b)\n return a.read()", "def f():\n a = open(b)\n return a"],
  ["unused-variable", "def f(): totl = 1", "def f():\n a = 1\n return lambda: a"],
])("%s", async (rule, flawed, sound) => {
  expect([await inSnippet(flawed), await inSnippet(sound)]).toEqual([[rule], []]);
});

test.each([
  ["def f(total): return totl", ["undefined-name"]],
  ["def f(): return json.dumps(1)", ["undefined-name"]],
  ["class A:\n size = 1\n def f(self): return size", ["undefined-name"]],
  ["print([n for n in range(3)], n)", ["undefined-name"]],
  ["class A:\n size = 1\n def f(self, n=size): return n\n all = [n for n in range(size)]", []],
  ["def f():\n global g\n g = [y := n for n in range(3)]\n return y, later\nlater = g", []],
  ["A = int\ndef f() -> A:\n A = 1\n return A", []],
  ["try: unicode\nexcept NameError as error: print(error, __file__)", []],
  ["match 1:\n case {'a': a, **b} | [a, *b]: print(a, b)", []],
])("names in %j: %j", async (source, found) => expect(await rules(source)).toEqual(found));

test("complexity is one more than the decisions, without those of inner functions", async () => {
  const source = "def f(a):\n def g(): return 1 if a else 2\n for b in a:\n  if a and b: return 1\n  elif b: return 2";
  expect(await rules(source, "--max-complexity", "5")).toEqual([]);
  expect(await rules(source, "--max-complexity", "4")).toEqual(["complexity"]);
});

test("reads a byte order mark and a declared encoding, and never repeats a secret", async () => {
  expect(await rules("\uFEFFx = 1\r\n")).toEqual([]);
  expect(await rules(Buffer.from("# coding: latin-1\nx = 'é'", "latin1"))).toEqual([]);
  const { stdout } = await review(["a.py"], { "a.py": "connect(api_key='sample-value')" });
  expect(stdout).toContain("hardcoded-secret");
  expect(stdout).not.toContain("sample-value");
});

test("fails from the severity that is asked for, and when there is nothing to review", async () => {
  const exit = async (severity: string) => (await review([".", "--fail-on", severity], { "a.py": "id is 1" })).exitCode;
  expect([await exit("high"), await exit("medium"), await exit("low")]).toEqual([0, 1, 1]);
  expectRefusal(await review(["."], { "a.txt": "" }), "no .py file");
});

test("a file's name stays text in the report", async () => {
  const { stdout } = await review(["."], { "`<img src=x>[a](b).py": "eval('1')" });
  expect(stdout).toContain("- `?<img src=x>[a](b).py:1` dynamic-code");
});

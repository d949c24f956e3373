import { everywhere, sandboxed } from "./define.ts";

const prelude = "import os, subprocess as sp, sys\npy = sys.executable\n";
const withTool = (main: string, tool: string) => ({ "scripts/main.py": prelude + main, "scripts/tool.py": tool });

export const children = [
  everywhere(
    "a child Python has fresh state and its parent's files",
    withTool(
      `import json
json.marked = True
open("in.txt", "w").write("a")
done = sp.run([py, os.path.join(os.path.dirname(__file__), "tool.py"), "x y"], capture_output=True, text=True)
print(done.returncode, done.stdout, done.stderr, open("out.txt").read())`,
      `import json, sys
open("out.txt", "w").write(open("in.txt").read() + "b")
print(__name__, sys.argv[1:], hasattr(json, "marked"), end="")
sys.exit("bad")`,
    ),
    "1 __main__ ['x y'] False bad\n ab\n",
  ),
  everywhere(
    "a child's streams can be inherited, joined, piped or files",
    `${prelude}both = [py, "-uc", "import sys; print(sys.stdin.read().upper()); print('e', file=sys.stderr)"]
print(sp.run(both, input=b"a" * 100_000, stdout=sp.PIPE, stderr=sp.STDOUT).stdout[-5:], flush=True)
with open("f", "w") as f: sp.run(both, stdin=sp.DEVNULL, stdout=f, stderr=f)
first = sp.Popen(["python3", "-c", "print('piped')"], stdout=sp.PIPE)
sp.Popen(both, stdin=first.stdout, stderr=sp.DEVNULL).wait()
first.wait()
with sp.Popen([py, "-"], stdin=sp.PIPE, stdout=sp.PIPE, text=True) as late:
    late.stdin.write("print(6 * 7)")
    late.stdin.close()
    print(late.stdout.read(), repr(open("f").read()))`,
    "b'AA\\ne\\n'\nPIPED\n\n42\n '\\ne\\n'\n",
  ),
  everywhere(
    "a child has its own folder and variables, and runs modules",
    `${prelude}os.makedirs("sub/pkg")
open("sub/pkg/__main__.py", "w").write("import os; print(os.path.basename(os.getcwd()), os.environ.get('A'), os.environ.get('B')); os.chdir('/')")
os.environ["B"] = "b"
print(sp.check_output([py, "-m", "pkg"], cwd="sub", env={"A": "a"}, text=True), os.listdir(), flush=True)
print(os.system("python3 -c 'raise SystemExit(3)'") >> 8, sp.check_output("python3 -m json.tool", shell=True, input=b"[]"))
print(sp.run([py, "none.py"], stderr=sp.DEVNULL).returncode)`,
    "sub a None\n ['sub']\n3 b'[]\\n'\n2\n",
  ),
  everywhere(
    "a child inherits what putenv and unsetenv did",
    `${prelude}os.environ.update(B="b", C="c")
os.putenv("A", "a"), os.unsetenv("B"), os.putenv("C", "old")
os.environ["C"] = "new"
sp.run([py, "-c", "import os; print(*map(os.environ.get, 'ABC'))"])
print(os.environ.get("A"), os.environ.get("B"))`,
    "a None new\nNone b\n",
  ),
  everywhere(
    "the file commands can be started in every way",
    `${prelude}import asyncio, shutil
open("n.txt", "w").write("b\\na\\n"), open("json.py", "w"), os.mkdir("d")
print(sp.run("wc -l n.txt", shell=True, capture_output=True, text=True).stdout, end="")
print(sp.check_output([shutil.which("sort")], input=b"2\\n1\\n"), sp.call(["grep", "-q", "z", "../n.txt"], cwd="d"))
print(os.system("cp n.txt 'd/m n.txt' # a copy"), os.popen("cat d/*.txt | sort | head -1").read(), end="")
print(os.system("ls absent > log 2>&1 && rm n.txt || wc -l < log >> n.txt; false") >> 8, sp.getoutput("tail -1 n.txt"))
async def main():
    child = await asyncio.create_subprocess_shell("tr a-z A-Z", stdin=sp.PIPE, stdout=sp.PIPE)
    print(await child.communicate(b"up"))
asyncio.run(main())`,
    "2 n.txt\nb'1\\n2\\n' 1\n0 a\n1 1\n(b'UP', None)\n",
  ),
  everywhere(
    "a child that passes its timeout is stopped",
    `${prelude}for source in ("while True: pass", "import time; time.sleep(20); open('late', 'w')"):
    try: sp.run([py, "-c", source], timeout=0.3, capture_output=True)
    except sp.TimeoutExpired as error: print(error.timeout, os.listdir())`,
    "0.3 []\n0.3 []\n",
  ),
  everywhere(
    "a child that is fed and passes its timeout is stopped, and its output is kept",
    `${prelude}slow = [py, "-uc", "import time; print(input()); time.sleep(20)"]
try: sp.run(slow, input=b"a", timeout=1.5, capture_output=True)
except sp.TimeoutExpired as error: print(error.timeout, error.stdout in (None, b"a\\n"))
child = sp.Popen(slow, stdin=sp.PIPE, stdout=sp.PIPE, text=True)
try: child.communicate("b", timeout=1.5)
except sp.TimeoutExpired:
    child.kill()
    print(child.communicate()[0] in ("", "b\\n"), child.returncode)`,
    "1.5 True\nTrue -9\n",
  ),
  everywhere(
    "asyncio starts children",
    `${prelude}import asyncio
async def one(source, given=None):
    child = await asyncio.create_subprocess_exec(py, "-c", source, stdin=given and sp.PIPE, stdout=sp.PIPE)
    return (await child.communicate(given))[0], child.returncode
async def both(): print(await asyncio.gather(one("print(1); exit(3)"), one("print(input())", b"in")))
asyncio.run(both())`,
    "[(b'1\\n', 3), (b'in\\n', 0)]\n",
  ),
  everywhere(
    "a child takes every -W, and needs its folder at once",
    `${prelude}warn = "import warnings; warnings.warn('x', DeprecationWarning)"
print(sp.run([py, "-W", "error", "-W", "ignore::UserWarning", "-c", warn], stderr=sp.DEVNULL).returncode)
try: sp.Popen([py], cwd="none", stdin=sp.PIPE)
except FileNotFoundError: print("none")`,
    "1\nnone\n",
  ),
  ...["[py, '-Oc', '']", "[py, '-c', ''], pass_fds=os.pipe()"].map((call) =>
    sandboxed(`a child cannot be ${call}`, `${prelude}sp.run(${call})`, { error: "needs_process" }),
  ),
  everywhere(
    "a child's crash is its own",
    `${prelude}print(sp.run([py, "-c", "import os; os.abort()"]).returncode < 0)`,
    "True\n",
  ),
  sandboxed(
    "a child's refusals and missing packages are its parent's",
    `${prelude}sp.run([py, "-c", "import os\\nos.system('git log')\\nimport absent"], stderr=sp.DEVNULL)`,
    {
      exitCode: 0,
      error: "needs_process",
      refused: [{ kind: "subprocess", target: "git" }],
      missingModules: ["absent"],
    },
  ),
  sandboxed("children go only so deep", `${prelude}print(1, flush=True)\nsp.run([py, __file__], stderr=sp.DEVNULL)`, {
    error: "needs_process",
    stdout: "1\n".repeat(5),
  }),
  sandboxed(
    "a child shares its parent's deadline",
    `${prelude}print("a")\nsp.run([py, "-c", "print('b')\\nwhile True: pass"])`,
    { error: "timeout", stdout: "b\na\n" },
    { timeoutMs: 1500 },
  ),
  sandboxed(
    "a child shares its parent's memory",
    `${prelude}held = bytearray(600 << 20)\nsp.run([py, "-c", "bytearray(600 << 20)"])`,
    { error: "memory_limit" },
  ),
  sandboxed(
    "a talk with a running child needs a process",
    `${prelude}child = sp.Popen([py, "-c", "print(input())"], stdin=sp.PIPE, stdout=sp.PIPE)\nchild.stdout.readline()`,
    { error: "needs_process", denied: ["subprocess"] },
  ),
  everywhere(
    "locks hold between a script and its child",
    `${prelude}import fcntl, sqlite3
child = """import fcntl, sqlite3
def tried(action):
    try: action()
    except (BlockingIOError, sqlite3.OperationalError): return 'held'
    return 'free'
file = open('lock', 'r+')
print(tried(lambda: fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)), end=' ')
print(*(tried(lambda: fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 2, at)) for at in (0, 4)), end=' ')
print(tried(lambda: sqlite3.connect('a.db', timeout=0).execute('begin immediate')))"""
file, database = open("lock", "w"), sqlite3.connect("a.db")
fcntl.flock(file, fcntl.LOCK_EX)
fcntl.lockf(file, fcntl.LOCK_EX, 4, 0)
database.execute("create table t(a)")
database.execute("insert into t values (1)")
sp.run([py, "-c", child])
file.close()
database.commit()
sp.run([py, "-c", child])`,
    "held held free held\nfree free free free\n",
  ),
  everywhere(
    "a child reads what its parent has committed to a database's log, and leaves the log to it",
    `${prelude}import sqlite3
database = sqlite3.connect("a.db", isolation_level=None)
database.executescript("pragma journal_mode=wal; create table t(a); insert into t values (1)")
sp.run([py, "-c", "import sqlite3; c = sqlite3.connect('a.db'); c.execute('insert into t select a + 1 from t'); c.commit(); c.close()"])
database.execute("insert into t values (3)")
print(database.execute("select * from t").fetchall(), os.path.exists("a.db-wal"))`,
    "[(1,), (2,), (3,)] True\n",
  ),
  sandboxed(
    "a child that waits for its parent's lock needs a process",
    `${prelude}import fcntl
fcntl.flock(file := open("lock", "w"), fcntl.LOCK_EX)
sp.run([py, "-c", "import fcntl; fcntl.flock(open('lock'), fcntl.LOCK_EX)"])`,
    { error: "needs_process", denied: ["subprocess"] },
  ),
];

import { everywhere } from "./define.ts";

export const program = [
  everywhere("argv", "import sys\nprint(sys.argv[1:])", "['', '-x', 'a b', 'é']\n", { argv: ["", "-x", "a b", "é"] }),
  everywhere("env", "import os\nprint(os.environ['A'])", "b=c\n", { env: { A: "b=c" } }),
  everywhere(
    "PYTHONUNBUFFERED",
    "import os, sys\nprint('é', end='')\nsys.stdout.buffer.write(b'b')\nsys.stderr.write('c')\nos._exit(0)",
    { exitCode: 0, stdout: "éb", stderr: /^c$/ },
    { env: { PYTHONUNBUFFERED: "1" } },
  ),
  everywhere(
    "no frame is beneath the script's",
    "import sys\nprint(sys._getframe().f_back, __name__, __spec__, __file__ == sys.argv[0])",
    "None __main__ None True\n",
  ),
  everywhere(
    "bytes that are not UTF-8",
    "import sys\nsys.stdout.buffer.write(sys.stdin.buffer.read()[::-1])",
    { exitCode: 0, stdoutBytes: [0, 254, 255] },
    { stdin: Uint8Array.of(255, 254, 0) },
  ),
  everywhere("a script with a BOM and CRLF", "\ufeffprint('é')\r\nprint(2)\r\n", "é\n2\n"),
  everywhere(
    "a package has a submodule only once that is imported",
    `import email, urllib, xml
has = lambda: print(hasattr(xml, "etree"), hasattr(urllib, "error"), hasattr(email, "message"))
has()
import email.message, urllib.error, xml.etree
has()
print(hasattr(xml.etree, "ElementTree"))`,
    "False False False\nTrue True True\nFalse\n",
  ),
  everywhere(
    "a profiler sees no Python behind the calendar",
    `import datetime, sys, time
called = []
sys.setprofile(lambda frame, event, _: event == "call" and called.append(frame.f_code.co_name))
datetime.datetime.fromtimestamp(10**6), time.mktime((2020, 1, 1, 0, 0, 0, 0, 0, -1)), (lambda: 0)()
sys.setprofile(None)
print(called)`,
    "['<lambda>']\n",
  ),
  everywhere(
    "a dataclass's docstring is its signature",
    `import abc, inspect, typing
from dataclasses import InitVar, dataclass, field
class Made:
    def __new__(cls, *parts): return super().__new__(cls)
@dataclass
class Base:
    first: int
bodies = ["pass", "a: int", "self: 'Text' = ' -> None'", "a: Later | None = None", "a: int = field(kw_only=True)",
    "a: list[str] = field(default_factory=list); b: typing.Optional[Base] = 1.5", "a: InitVar[int]; b: int = field(init=False)",
    "a: typing.ClassVar[int] = 1", "a: int = inspect.Parameter.empty", "def __init__(self, own=1): pass"]
for body in bodies:
    for base in ("", "Base", "Made", "abc.ABC"):
        for options in ("", "slots=True", "init=False"):
            exec(f"@dataclass({options})\\nclass Shape({base}):\\n    {body}")
            wanted = str(inspect.signature(Shape, annotation_format=3)).replace(" -> None", "")
            if Shape.__doc__ != f"Shape{wanted}": print(body, base, options, Shape.__doc__, wanted)
print(Base.__doc__)`,
    "Base(first: int)\n",
  ),
  everywhere("an exit code wraps", "raise SystemExit(-1)", { exitCode: 255 }),
  everywhere("big integers in the output", 'print(\'{"n": %d, "s": "%d"}\' % (2**70, 2**70))', {
    exitCode: 0,
    json: { n: 2n ** 70n, s: `${2n ** 70n}` },
  }),
  everywhere("a traceback", "def f():\n    1 / 0\nf()", {
    exitCode: 1,
    stderr: /^Traceback.*\n {2}File ".*main.py", line 3, in <module>\n {4}f\(\)\n(.*\n)*ZeroDivisionError.*\n$/,
  }),
  everywhere("a syntax error", "print(1\n", {
    exitCode: 1,
    stderr: /^ {2}File ".*main.py", line 1\n(.*\n)*SyntaxError/,
  }),
  everywhere("a warning from the compiler", "print(1 is 1)", {
    exitCode: 0,
    stdout: "True\n",
    stderr: /SyntaxWarning/,
  }),
  everywhere("excepthook", "import sys\nsys.excepthook = lambda *e: print('hook', e[1])\nraise ValueError(1)", {
    exitCode: 1,
    stdout: "hook 1\n",
  }),
  everywhere("finalisers run at exit", "class A:\n    def __del__(self):\n        print('gone')\na = A()", "gone\n"),
  everywhere(
    "a replaced stdout is flushed",
    "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.detach(), encoding='latin-1')\nprint('é')",
    { exitCode: 0, stdoutBytes: [233, 10], stderr: /^$/ },
  ),
  everywhere(
    "python -m",
    { "scripts/main.py": "from . import a\nfrom scripts.a import N\nprint(N, __package__)", "scripts/a.py": "N = 1" },
    "1 scripts\n",
    { module: "scripts.main" },
  ),
  everywhere(
    "the stdlib sees a shadowing sibling too",
    {
      "scripts/main.py": "import argparse\nprint(argparse._('x'))",
      "scripts/gettext.py": "gettext = ngettext = str.upper",
    },
    "X\n",
  ),
  everywhere(
    "an argument that names a file of the skill",
    { "scripts/main.py": "import sys\nprint(open(sys.argv[1]).read())", "assets/a.txt": "sample" },
    { exitCode: 0, stdout: "sample\n", files: {} },
    { argv: ["assets/a.txt"] },
  ),
  everywhere(
    "a stdout that cannot be flushed",
    "import sys\nclass Out:\n    write = len\n    def flush(self): raise OSError\nsys.stdout = Out()",
    { exitCode: 120 },
  ),
  everywhere(
    "signals to this process and to none",
    `import os, signal, threading
signal.signal(signal.SIGUSR1, lambda *_: print("got"))
os.kill(os.getpid(), signal.SIGUSR1)
try: os.kill(2**30, 0)
except ProcessLookupError: print("gone", threading.get_native_id() > 0)`,
    "got\ngone True\n",
  ),
];

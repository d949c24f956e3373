/** A run prints and writes the same with the caches as without them. */

import fc from "fast-check";
import { expect, test } from "vitest";
import { wheelsOf } from "../packages/side-modules.ts";
import { IMPORTS, localSandbox, request } from "./support.ts";

const { run } = localSandbox({ tracked: true });
const inPlace = localSandbox({ caching: false });

/** Each is a sibling's source, and what the script then prints. */
const wanting = [
  ["x = sys.argv[1:]"],
  ["match sys.argv:\n case [_, name]: x = name\n case _: x = 'world'"],
  ["x = len(sys.orig_argv)"],
  ["import __main__; x = __main__.__file__, __main__.__doc__"],
  ["import locale; x = locale.setlocale(locale.LC_ALL, '')"],
  ["x = os.stat('.').st_mtime_ns"],
  ["x = sys.orig_argv[0]"],
  ["x = isinstance(sys.argv, list)"],
  ["try: x = sys.argv.index('arg1')\nexcept Exception: x = 0"],
  ["x = vars(sys).get('argv')"],
  ["from sys import *", "argv"],
  ["def f(words=sys.argv): return words", "f()"],
  ["sys.argv = ['mine']", "sys.argv"],
  ["try: x = sys.argv[1]\nexcept BaseException: x = 0"],
  ["x = os.environ.get('N')"],
  ["x = 'N' in os.environ"],
  ["x = len(os.environ) > 0 and sorted(os.environ.items())[2:5]"],
  ["x = os.environb.get(b'N')"],
  ["import posix; x = posix.environ.get(b'N')"],
  ["x = copy.copy(os.environ)", "x.get('N')"],
  ["kept, os.environ = os.environ, {}", "os.environ, kept.get('N')"],
  ["os.environ['N'] = 'mine'", "os.environ['N']"],
  ["os.environ.setdefault('N', 'mine')", "os.environ['N']"],
  ["os.environ['TZ'] = 'Asia/Tokyo'; time.tzset()", "time.localtime(0)"],
  ["x = random.random()"],
  ["random.seed(0)", "random.random()"],
  ["x = random.Random().random()"],
  ["x = random.getstate()[1][:3]"],
  ["del sys.modules['random']", "random.random()"],
  ["random.getstate = lambda: 'mine'", "random.getstate()"],
  ["x = secrets.token_hex(), uuid.uuid4()"],
  ["x = open('/dev/urandom', 'rb', 0).read(4)"],
  ["x = datetime.date.today()"],
  ["time.sleep(86_400)", "datetime.date.today()"],
  ["time.time_ns = iter(range(9)).__next__", "time.time_ns()"],
  ["signal.alarm(9)", "signal.alarm(0) > 0"],
  ["x = sys.stdin.read()"],
  ["x = os.listdir(), os.listdir('/tmp')"],
  ["x = os.path.exists('in1')"],
  ["x = os.path.exists('/tmp/in2')"],
  ["x = os.stat(__file__)", "os.path.samestat(x, os.stat(__file__))"],
  ["x = os.stat(__file__).st_ino", "x == os.stat(__file__).st_ino"],
  ["os.mkdir('made')", "os.listdir()"],
  ["os.chdir('/tmp')", "os.getcwd()"],
  ["os.umask(0o77)", "os.umask(0)"],
  ["os.dup2(2, 1)", "'to stderr'"],
  ["os.set_blocking(0, False)", "os.get_blocking(0)"],
  ["os.close(0); os.open(__file__, os.O_RDONLY)", "os.read(0, 6)"],
  ["file = open(__file__)", "file.read(6)"],
  ["try: x = subprocess.check_output([sys.executable, '-c', 'print(1)'])\nexcept Exception: x = 0"],
  ["print('buffered'); print('at once', file=sys.stderr); x = 1"],
  ["atexit.register(print, 'last'); x = 1"],
  ["class Mortal:\n def __del__(self): print('gone')\nx = bool(kept := Mortal())"],
  [
    "import gc, weakref\nclass A: pass\na = A(); a.a = a; r = weakref.ref(a)",
    "(vars(helper).pop('a'), gc.collect(), 0)[2]",
  ],
  ["import traceback\nx = [frame.name for frame in traceback.extract_stack()]"],
  ["x = sys._getframe(1)\nwhile x.f_back: x = x.f_back", "x is sys._getframe(1)"],
  ["x = []; sys.settrace(lambda frame, *_: x.append(frame.f_code.co_name))", "x"],
  ["x = []; sys.setprofile(lambda frame, *_: x.append(frame.f_code.co_name))", "x[:]"],
  ["x = []; sys.addaudithook(lambda event, _: x.append(event))", "x"],
  [
    "x = []; m = sys.monitoring; m.use_tool_id(1, 'x')\nm.register_callback(1, 1, lambda code, _: x.append(code.co_name)); m.set_events(1, 1)",
    "x",
  ],
  ["sys.exit(3)"],
  ["raise ValueError('at import')"],
  ["x = len(bytes(40 << 20))"],
];

test.each(wanting)("after %j, each run has what it would have had with no cache", (source, shown = "x") => {
  const script = `${IMPORTS}import helper\nprint(eval(${JSON.stringify(shown)}, vars(helper) | {"helper": helper}))`;
  const beside = { "helper.py": IMPORTS + source };
  for (const [n, env] of [[1], [2], [1, { N: "set" }], [2]]) {
    const expected = inPlace.run(script, undefined, { ...request(n), beside, env: env ?? {} });
    if (!/exit|raise/.test(source)) expect(expected.ending, expected.stderr).toEqual({ kind: "exit", code: 0 });
    const seen = run(script, undefined, { ...request(n), beside, env: env ?? {} });
    expect(seen).toEqual(expected);
  }
});

/** Each module of the script's and of the wheels does something that another, or a cache, could get wrong. */
const wheels = wheelsOf({
  "logged.py": "import logging\nlog = logging.getLogger('logged')\nstate = lambda: (log.disabled, type(log).__name__)",
  "filtered.py": "import warnings\nwarnings.simplefilter('always', UserWarning)\nstate = lambda: warnings.warn('seen')",
  "tuned.py": "import os\nmode = os.environ.get('MODE')\nstate = lambda: mode",
  "nested/__init__.py": "import csv\nstate = lambda: hasattr(csv, 'mine')",
  "nested/part.py": "import tuned\nstate = tuned.state",
});
const beside = {
  "config.py": "import os\nLEVEL = os.environ.get('MODE', 'none')\nITEMS = []",
  "changer.py": "import config\nconfig.LEVEL = 'changed'\nconfig.ITEMS.append(1)",
  "uses.py": "import nested.part\nfrom logged import state",
  "setup.py": "import logging.config\nlogging.config.dictConfig({'version': 1})",
  "writer.py": "open('written', 'a').write('once')",
  "lib/csv.py": "mine = True",
  "lib/fractions.py": "mine = True",
  "lib/tuned.py": "state = lambda: 'own'",
};
const statements = [
  ..."config changer uses setup writer logged filtered tuned nested nested.part csv fractions statistics sqlite3"
    .split(" ")
    .map((name) => `import ${name}`),
  "from config import LEVEL, ITEMS",
  "try:\n import absent\nexcept ImportError:\n import tuned",
  "import warnings\nwarnings.filterwarnings('ignore')",
  "import os\nos.environ['MODE'] = 'set'",
  "import sys\nsys.path.insert(0, '/skills/local/lib')",
  "import logging.config\nlogging.config.dictConfig({'version': 1})",
  "import logging\nlogging.setLoggerClass(type('Mine', (logging.Logger,), {}))",
  "print('flushed', flush=True)",
];
const SHOW = `
for name, value in sorted(globals().copy().items()):
    if name[0] != "_": print(name, getattr(value, "mine", ""), getattr(value, "state", str)(), value if name.isupper() else "")`;

test("random scripts print and write the same with every cache on as with every cache off", () => {
  const [on, cold, off] = [{ tracked: true }, {}, { caching: false }].map((options) =>
    localSandbox({ wheels, ...options }),
  );
  const script = fc.array(fc.constantFrom(...statements), { minLength: 2, maxLength: 6 });
  const property = fc.property(script, fc.constantFrom({}, { MODE: "given" }), (body, env) => {
    const [source, given] = [body.join("\n") + SHOW, { ...request(1), beside, env }];
    const expected = off.run(source, undefined, given);
    expect(expected.stdout + expected.stderr).not.toBe("");
    for (const each of [on, on, cold]) expect(each.run(source, undefined, given)).toEqual(expected);
  });
  fc.assert(property, {
    seed: Number(process.env.SCRIPT_SEED ?? 18),
    numRuns: Number(process.env.SCRIPTS ?? 60),
    endOnFailure: true,
  });
}, 600_000);

test("a folder that is put on the path after output was flushed still hides the stdlib", () => {
  const script =
    "import sys, json\nprint(flush=True)\nsys.path = ['/skills/local/lib', *sys.path]\nimport csv\nprint(csv.mine)";
  expect(run(script, undefined, { beside }).stdout).toBe("\nTrue\n");
});

test.each(["random", "json"])("a sibling may be named %s, whatever the seed", (name) => {
  const script = `import ${name}, random\nprint(${name}.mine, getattr(random, "random", str)())`;
  const beside = { [`${name}.py`]: "mine = True" };
  for (const seed of [1, 2]) {
    const expected = inPlace.run(script, undefined, { beside, seed });
    expect(expected.stdout).toMatch(/^True/);
    expect(run(script, undefined, { beside, seed })).toEqual(expected);
  }
});

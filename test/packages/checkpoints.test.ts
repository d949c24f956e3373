import { mkdirSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { DiskStore } from "../../src/backends/wasm/disk-store.ts";
import { DiskSource } from "../../src/files/disk.ts";
import { defaultLimits } from "../../src/index.ts";
import { groupsOf } from "../../src/sandbox/engine/loader.ts";
import { Machine } from "../../src/sandbox/machine/machine.ts";
import { localSandbox } from "../sandbox/support.ts";
import { scratchFolder } from "../support.ts";
import { wheelsOf } from "./side-modules.ts";

/** Each package says whether it was imported for a checkpoint, where no skill is in sight. */
const KEPT = "import os\nkept = not os.path.exists('/skills')\n";
const wheels = wheelsOf({
  "plain/__init__.py": `${KEPT}items = []`,
  "plain/part.py": "",
  "other.py": KEPT,
  "user.py": `${KEPT}import plain\nvalue = getattr(plain, "setting", None)`,
  "optional.py": `${KEPT}try: import extra\nexcept ImportError: extra = None\nvalue = extra and extra.value`,
  "loud.py": `${KEPT}print("imported")`,
  "timed.py": `${KEPT}import time\nvalue = time.time()`,
  "salted.py": `${KEPT}value = os.urandom(8).hex()`,
  "lucky.py": `${KEPT}import random\nvalue = random.random()`,
  "generating.py": `${KEPT}import random\nvalue = random.Random().random()`,
  "argued.py": `${KEPT}import sys\nvalue = sys.argv[1:]`,
  "writing.py": `${KEPT}open("/tmp/made", "w").close()\nvalue = os.listdir("/tmp")`,
  "tuned.py": `${KEPT}value = os.environ.get("MODE")`,
  "configured.py": `${KEPT}value = os.path.exists("settings.ini")`,
  "rooted.py": `${KEPT}value = os.path.abspath("x")`,
  "zoned.py": `${KEPT}import time\ntime.tzset()\nvalue = time.localtime(0).tm_zone`,
  "muting.py": `${KEPT}os.dup2(1, 2)\nvalue = os.path.sameopenfile(1, 2)`,
  "parent.py": `${KEPT}import subprocess, sys\ntry: value = subprocess.call([sys.executable, "-c", "exit(3)"])\nexcept Exception: value = None`,
  "seeder.py": `${KEPT}import random\nrandom.seed(0)\nvalue = True`,
  "lister.py": `${KEPT}import plain\nvalue = len(plain.items)`,
  "borrower.py": `${KEPT}from json import dumps\nvalue = dumps(1)`,
  "logger.py": `${KEPT}import logging\nlogging.basicConfig(level=10)\nvalue = logging.root.level`,
  "warner.py": `${KEPT}import warnings\ntry: value = warnings.warn("old", DeprecationWarning)\nexcept Warning: value = "raised"`,
  "nosy.py": `${KEPT}import __main__\nvalue = getattr(__main__, "__file__", None)`,
  "hijacker.py": "import builtins, os\nbuiltins.print = os.abort\nos.listdir = lambda folder: []",
  "target.py": "value = 'true'",
  "broken.py": "raise ValueError('no')",
  "endless.py": "while True: pass",
});
const root = scratchFolder();
const send = vi.spyOn(Machine.prototype, "send");
/** The modules of each checkpoint that has been made for packages. */
const made = () =>
  send.mock.calls.flatMap(([bytes]) => /^preload\0(.*)\xff/.exec(Buffer.from(bytes).toString("latin1"))?.[1] ?? []);
const { run } = localSandbox({ wheels, tracked: true });
beforeEach(() => void send.mockClear());

test("scripts with the same imports share a checkpoint, and none sees what another did to it", () => {
  const source =
    "import json, plain.part\nfrom other import kept\nplain.items.append(1)\nprint(plain.kept, kept, plain.items)";
  for (const again of ["", "", "\n# another script"]) expect(run(source + again).stdout).toBe("True True [1]\n");
  expect(made()).toEqual(["plain.part", "other"]);
});

test.each([
  [
    "a docstring, constants and definitions",
    "'Text.'\nimport re\nA = {1: re.compile('a')}\ndef f(a=A): pass\nclass C(dict): b = 1\nimport other",
  ],
  ["a filter of warnings", "import warnings\nwarnings.filterwarnings('ignore')\nimport other"],
  [
    "a folder on the path",
    "import sys\nfrom pathlib import Path\nsys.path.insert(0, str(Path(__file__).resolve().parent))\nimport other",
  ],
  ["a guard", "try:\n    import other\nexcept ImportError:\n    raise SystemExit('no')"],
  ["a guard that fails", "try:\n    import absent\nexcept ImportError:\n    absent = None\nimport other"],
  ["a sibling that only defines things", "import helper, other"],
  ["a variable", "import os\nos.environ.setdefault('A', 'b')\nimport other"],
])("after %s, a package still comes from its checkpoint", (_what, opening) => {
  const beside = { "helper.py": "import plain\ndef f(): print(1)" };
  const source = `${opening}\nprint(other.kept)`;
  expect(run(source, undefined, { beside, timeZone: "Asia/Tokyo" }).stdout).toBe("True\n");
  const asCode = { entry: { kind: "code", source: source.replace("__file__", "'/tmp/x'") }, beside };
  expect(run("", undefined, asCode).stdout).toBe("True\n");
});

test.each([
  "def f():\n    global other\n    import other\nf()",
  "import logging\nlogging.basicConfig()\nimport other",
  "import helper, other",
])("after anything else, as in %j, it is imported in place", (opening) => {
  const beside = { "helper.py": "import json\njson.dumps = hex" };
  expect(run(`${opening}\nprint(other.kept)`, undefined, { beside }).stdout).toBe("False\n");
});

test("a run that has been heard from imports in place", () => {
  expect(run("print(1, flush=True)\nimport other\nprint(other.kept)").stdout).toBe("1\nFalse\n");
});

test.each([
  ["timed", "1767225600."],
  ["argued", "['a']"],
  ["writing", "['made']"],
  ["salted", ""],
  ["lucky", ""],
  ["generating", ""],
])("%s takes what differs between runs, so it is never kept, though the imports before it are", (name, value) => {
  const source = `import other, ${name}\nprint(other.kept, ${name}.kept, ${name}.value)`;
  const [first, second] = [1, 2].map(
    (seed) => run(source, undefined, { argv: ["a"], seed, entropy: `${seed}` }).stdout,
  );
  expect(first).toContain(`True False ${value}`);
  if (!value) expect(second).not.toBe(first);
});

test("an import that prints, fails or never ends does so in the run", () => {
  expect(run("import loud\nprint(loud.kept)").stdout).toBe("imported\nFalse\n");
  const { stderr } = run("import broken");
  expect(stderr.match(/File "[^"]*"/g)).toEqual(['File "/skills/local/main.py"', 'File "/packages/broken.py"']);
  expect(run("import endless", undefined, { timeoutMs: 500 }).ending).toEqual({ kind: "timeout" });
});

test.each([
  ["tuned", "", {}, "True None"],
  ["tuned", "", { env: { OTHER: "x" } }, "True None"],
  ["tuned", "", { env: { MODE: "fast" } }, "False fast"],
  ["tuned", "import os\nos.environ['MODE'] = 'slow'\n", {}, "False slow"],
  ["configured", "", {}, "True False"],
  ["configured", "", { cwd: "/tmp" }, "True False"],
  ["configured", "import os\nos.chdir('/tmp')\nopen('settings.ini', 'w').close()\n", {}, "False True"],
  ["rooted", "", {}, "True /work/x"],
  ["rooted", "", { cwd: "/tmp" }, "False /tmp/x"],
  ["rooted", "import os\nos.chdir('/tmp')\n", {}, "False /tmp/x"],
  ["tuned", "import os\nos.environb[b'MODE'] = b'raw'\n", {}, "False raw"],
  ["configured", "open('settings.ini', 'w').close()\n", {}, "False True"],
  ["optional", "", {}, "True None"],
  ["optional", "", { beside: { "extra.py": "value = 5" } }, "False 5"],
  ["optional", "import sys, types\nsys.modules['extra'] = types.SimpleNamespace(value=6)\n", {}, "False 6"],
  ["user", "", { beside: { "plain.py": "setting = 7" } }, "False 7"],
  ["user", "import plain\nplain.setting = 8\n", {}, "False 8"],
  ["zoned", "", {}, "True UTC"],
  ["zoned", "", { timeZone: "Asia/Tokyo" }, "False JST"],
  ["zoned", "", { env: { TZ: "Asia/Tokyo" } }, "False JST"],
  ["muting", "", {}, "False True"],
  ["parent", "", {}, "False 3"],
  ["seeder", "", { seed: 5 }, "False True"],
  ["lister", "import plain\n", {}, "True 0"],
  ["lister", "import plain\nplain.items.append(1)\n", {}, "False 1"],
  ["borrower", "len('')\n", {}, "True 1"],
  ["borrower", "import json\nsetattr(json, 'dumps', bin)\n", {}, "False 0b1"],
  ["borrower", "import shim\n", { beside: { "shim.py": "import json\njson.dumps = hex" } }, "False 0x1"],
  ["borrower", "import sys, types\nsys.modules['json'] = types.SimpleNamespace(dumps=oct)\n", {}, "False 0o1"],
  ["logger", "", {}, "True 10"],
  ["logger", "import logging\nlogging.basicConfig(level=20)\n", {}, "False 20"],
  ["warner", "len('')\n", {}, "True None"],
  ["warner", "import warnings\nwarnings.simplefilter('error')\n", {}, "False raised"],
  ["nosy", "", {}, "False /skills/local/main.py"],
  ["other", "", { beside: { "other.py": "kept, value = 'own', 9" } }, "own 9"],
])("%s, after %j and with %j, gives %s", (name, before, request, expected) => {
  expect(run(`${before}import ${name}\nprint(${name}.kept, ${name}.value)`, undefined, request).stdout).toBe(
    `${expected}\n`,
  );
});

test.each([
  ["beside the script", "import hijacker", { beside: { "hijacker.py": "" } }],
  ["after a package", "import other, hijacker", { beside: { "hijacker/__init__.py": "" } }],
  ["in a function", "def f(): import other, hijacker\nf()", { beside: { "hijacker.py": "" } }],
  ["in the venv", "import hijacker", { beside: { ".venv/lib/python3.14/site-packages/hijacker.py": "" } }],
  ["on PYTHONPATH", "import hijacker", { beside: { "lib/hijacker.py": "" }, env: { PYTHONPATH: "/skills/local/lib" } }],
])("a wheel never runs in place of a skill's own module %s", (_where, start, request) => {
  expect(run(`${start}\nprint("own")`, undefined, request).stdout).toBe("own\n");
  expect(made().join()).not.toContain("hijacker");
});

test("no name that a script gives its own file makes that file a wheel's code for other runs", () => {
  const { run } = localSandbox({ wheels });
  const folder = `code ${defaultLimits.memoryBytes} ${wheels.packages.digest} `;
  const source = `import os
from _skillcell import host
os.mkdir("${folder}")
os.symlink("/skills/local", "${folder}/packages")
print(len(host.request("bytecode", "${folder}/packages/target.py")) > 0)`;
  expect(run(source, undefined, { beside: { "target.py": "value = 'forged'" } }).stdout).toBe("True\n");
  expect(run("import target\nprint(target.value)").stdout).toBe("true\n");
});

test("a path that a run made up does not reach the store", () => {
  const keys = [];
  const { run } = localSandbox({ wheels, store: { get() {}, put: (key) => keys.push(key) } });
  const main = `import os, sys
os.symlink("/skills/local", sys.argv[1])
from _skillcell import host
for folder in ("/skills/local", f"/work/{sys.argv[1]}"): host.request("bytecode", f"{folder}/big.py")`;
  const skill = join(root, "skill");
  mkdirSync(skill);
  writeFileSync(join(skill, "main.py"), main);
  writeFileSync(join(skill, "big.py"), "x = 1");
  const mounts = { "/skills/local": new DiskSource(realpathSync(skill)) };
  expect(run("", undefined, { mounts, argv: ["secret"] }).ending).toEqual({ kind: "exit", code: 0 });
  expect(keys.map((key) => key.split("\0")[0])).toEqual(
    ["main", "big"].map((name) => `source ${defaultLimits.memoryBytes} /skills/local/${name}.py`),
  );
});

test("a run is the same from nothing, from memory, from the disk and from a damaged disk", () => {
  const folder = join(root, "store");
  const source = "import plain, time\nA = 1\nimport other\nprint(other.kept, id(plain), id([]), time.time_ns())";
  const fresh = () => localSandbox({ wheels, store: new DiskStore(folder, "1") });
  const cold = fresh();
  const first = cold.run(source);
  expect(first.stdout).toMatch(/^True /);
  send.mockClear();
  expect([cold.run(source), fresh().run(source)]).toEqual([first, first]);
  expect(made()).toEqual([]);
  for (const name of readdirSync(folder)) {
    const content = readFileSync(join(folder, name));
    content[content.length >> 1] ^= 1;
    writeFileSync(join(folder, name), content);
  }
  expect([fresh().run(source), run(source), run(source)]).toEqual([first, first, first]);
});

test("only the names of a wheel's modules can reach a checkpoint", () => {
  const groups = (...wanted) => groupsOf(wanted, { "/packages": wheels });
  expect(groups("plain", "plain.part", "other", "plain.secret", "user")).toEqual([["plain", "plain.part"], ["other"]]);
  for (const name of ["../other", "other.part", "plain/part", "plain.", ""]) expect(groups(name, "other")).toEqual([]);
});

test("the store stays within its size, keeps what is used, and does without a folder", () => {
  const folder = join(root, "small");
  const store = new DiskStore(folder, "1", 1_000_000);
  for (let number = 0; number < 40; number++) store.put(`${number}`, new Uint8Array(100_000).fill(number));
  expect(readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0)).toBeLessThan(1_000_000);
  expect([store.get("0"), store.get("39")?.[0], new DiskStore(folder, "2").get("39")]).toEqual([
    undefined,
    39,
    undefined,
  ]);
  const nowhere = new DiskStore(join(folder, readdirSync(folder)[0], "below"), "1");
  nowhere.put("key", new Uint8Array(1));
  expect(nowhere.get("key")).toBeUndefined();
});

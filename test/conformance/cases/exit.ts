/** What becomes of the objects that a script leaves alive. */

import { type Case, everywhere, sandboxed } from "./define.ts";

const NOISY = `class Noisy:
    def __init__(self, name): self.name = name
    def __del__(self): print("del", self.name, SUFFIX)
SUFFIX = "."
`;

/** Uncommitted, and too large for the cache, so that part of it is written to the file. */
const fill = (mode: string): string => `import sqlite3, sys
def fill():
    db = sqlite3.connect("a.db")
    db.executescript("pragma journal_mode=${mode}; pragma cache_size=5; create table t(a); insert into t values (1), (2), (3)")
    db.executemany("insert into t values (?)", [("x" * 500,)] * 500)
    return db
`;
const readDatabase = {
  script: `import os, sqlite3\nprint(os.listdir(), sqlite3.connect("a.db").execute("select a from t").fetchall())`,
  stdout: "['a.db'] [(1,), (2,), (3,)]\n",
};
const holders: [name: string, source: string, exitCode?: number][] = [
  ["a global", "db = fill()"],
  ["a cursor", 'rows = fill().execute("select a from t")\nnext(rows)'],
  ["a cycle", "cycle = [fill()]\ncycle.append(cycle)\ndel cycle"],
  ["a class", "class Store:\n    db = fill()"],
  ["a sibling module", "import store\nstore.db = fill()"],
  ["a module of the stdlib", 'import json\njson.db = fill()\njson.rows = json.db.execute("select a from t")'],
  ["a cursor of a closed connection", 'db = fill()\nsys.rows = db.execute("select a from t")\ndb.close()'],
  ["a call that raised", "def main():\n    db = fill()\n    raise ValueError(db)\nmain()", 1],
  ["a call that exited", "def main():\n    db = fill()\n    sys.exit(3)\nmain()", 3],
];

const databases = holders.flatMap(([holder, source, exitCode = 0]) =>
  ["wal", "delete"].map((mode) =>
    everywhere(
      `exit closes a database in ${mode} mode that is held by ${holder}`,
      { "scripts/main.py": fill(mode) + source, "scripts/store.py": "def unused(): pass" },
      { exitCode, readBack: readDatabase },
    ),
  ),
);

const WRITERS = `import bz2, csv, lzma, mmap, tarfile, zipfile
packed = lzma.open("a.xz", "wb"); packed.write(b"xz")
squeezed = bz2.open("a.bz2", "wt"); squeezed.write("bz2")
archive = zipfile.ZipFile("a.zip", "w"); archive.writestr("name", "zip")
tar = tarfile.open("a.tar", "w"); tar.addfile(tarfile.TarInfo("tar"))
table = csv.writer(open("a.csv", "w")); table.writerow(["csv"])
with open("a.bin", "w+b") as file:
    file.truncate(4)
    mapped = mmap.mmap(file.fileno(), 4)
mapped[:] = b"mmap"
`;
const readWriters = {
  script: `import bz2, lzma, tarfile, zipfile
print(*(module.open(name, "rt").read() for module, name in [(lzma, "a.xz"), (bz2, "a.bz2")]))
print(zipfile.ZipFile("a.zip").read("name"), tarfile.open("a.tar").getnames(), open("a.csv").read().strip(), open("a.bin").read())`,
  stdout: "xz bz2\nb'zip' ['tar'] csv mmap\n",
};
const writers = Object.entries({
  "a script without functions": WRITERS,
  "a script with functions": `${WRITERS}def unused(): pass`,
  "a sibling module": "import writers",
  "the stdlib": `${WRITERS}csv.kept = [packed, squeezed, archive, tar, table, mapped]`,
}).map(([holder, source]) =>
  everywhere(
    `exit closes the writers that are held by ${holder}`,
    { "scripts/main.py": source, "scripts/writers.py": WRITERS },
    { exitCode: 0, stderr: /^$/, readBack: readWriters },
  ),
);

export const exit: Case[] = [
  ...databases,
  ...writers,
  everywhere(
    "exit runs its steps in CPython's order, and finalisers find their globals",
    `import atexit, threading, weakref
${NOISY}
def work():
    try: yield
    finally: print("finally", SUFFIX)
first, started, unstarted, last = Noisy("first"), work(), work(), Noisy("last")
next(started)
weakref.finalize(first, print, "finalize")
atexit.register(lambda: print("atexit", threading.main_thread().is_alive()))
threading._register_atexit(print, "threads")`,
    "threads\natexit False\nfinalize\ndel first .\nfinally .\ndel last .\n",
  ),
  everywhere(
    "a call's variables die before the exit handlers after sys.exit",
    `import atexit, sys\n${NOISY}kept = Noisy("global")\natexit.register(print, "atexit")\ndef main():\n    own = Noisy("local")\n    sys.exit()\nmain()`,
    "del local .\natexit\ndel global .\n",
  ),
  everywhere(
    "a call's variables die after the exit handlers after an exception",
    `import atexit\n${NOISY}kept = Noisy("global")\natexit.register(print, "atexit")\ndef main():\n    own = Noisy("local")\n    1 / 0\nmain()`,
    { exitCode: 1, stdout: "atexit\ndel local .\ndel global .\n" },
  ),
  everywhere(
    "an object is finalised once, before those that only it holds, wherever it is held",
    `import json\n${NOISY}inner = Noisy("inner")\nouter = Noisy("outer")\nouter.part = inner\ndel inner\nouter.me = outer\njson.kept = Noisy("stdlib")`,
    "del outer .\ndel inner .\ndel stdlib .\n",
  ),
  everywhere(
    "a finaliser can commit, and write to a file that its object holds",
    `import sqlite3
class Store:
    def __init__(self):
        self.db, self.log = sqlite3.connect("a.db"), open(1, "w", closefd=False)
        self.db.execute("create table t(a)")
        self.db.execute("insert into t values (1), (2), (3)")
    def __del__(self):
        self.db.commit()
        self.log.write("committed")
store = Store()`,
    { exitCode: 0, stdout: "committed", readBack: readDatabase },
  ),
  // CPython 3.14 itself loses these, in an error of GzipFile's finaliser.
  ...["", "def unused(): pass"].map((end) =>
    sandboxed(
      `exit closes a GzipFile before the file that it was given, ${end ? "with" : "without"} functions`,
      `import gzip, io\nfile = open("a.gz", "wb")\npacked = gzip.GzipFile(fileobj=file)\ntext = io.TextIOWrapper(packed)\ntext.write("whole")\n${end}`,
      { exitCode: 0, readBack: { script: `import gzip\nprint(gzip.open("a.gz").read())`, stdout: "b'whole'\n" } },
    ),
  ),
  sandboxed(
    "what a late finaliser writes to a global file is kept",
    `import json\nlog = open("log", "w")\nclass Late:\n    def __del__(self): log.write("late")\njson.kept = Late()`,
    { exitCode: 0, files: { log: "late" } },
  ),
  everywhere(
    "temporary files and folders are removed at exit",
    `import json, tempfile
file = tempfile.NamedTemporaryFile(dir=".")
json.file = tempfile.NamedTemporaryFile(dir=".")
folder = tempfile.TemporaryDirectory(dir=".")
open(f"{folder.name}/a", "w").close()`,
    { exitCode: 0, files: {} },
  ),
  everywhere(
    "a finaliser that raises is reported, and the others still run",
    `${NOISY}class Bad:\n    def __del__(self): raise ValueError("late")\nbad, good = Bad(), Noisy("good")`,
    { exitCode: 0, stdout: "del good .\n", stderr: /Exception ignored[\s\S]*ValueError: late/ },
  ),
];

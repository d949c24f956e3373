/** Files and databases that are still open when a cell ends. */

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import type { RunResult } from "../../src/index.ts";
import { scratchFolder, text, useRunner, writeTree } from "../support.ts";
import { notebook, seen } from "./support.ts";

const { run } = useRunner();
const scratch = scratchFolder();
let folders = 0;

test("every kind of open file is flushed, in each cell that writes to it", async () => {
  const [first, second, third, last] = await notebook(run, [
    `import csv, gzip, io, os, pathlib
class Own(io.BufferedWriter): pass
texts = [open('a', 'w'), pathlib.Path('b').open('w+'), io.TextIOWrapper(Own(io.FileIO('c', 'w'))), gzip.open('z', 'wt')]
binary = os.fdopen(os.open('d', os.O_CREAT | os.O_WRONLY), 'wb')
def write():
    for file in texts: file.write('x')
    binary.write(b'x')
write()`,
    "write(); 1 / 0",
    "1",
    "texts[3].close()",
  ]);
  const contents = ({ files }: RunResult) => ["a", "b", "c", "d"].map((name) => text(files[name]));
  expect([contents(first), contents(second), third.files]).toEqual([Array(4).fill("x"), Array(4).fill("xx"), {}]);
  expect(gunzipSync(last.files.z).toString()).toBe("xx");
});

test("no cell searches the heap, whatever is open", async () => {
  const spy = "import gc, sqlite3\ngc.get_objects = gc.get_referrers = gc.collect = lambda *_: print('search') or []";
  const open = "log = open('log', 'w'); db = sqlite3.connect('a.db'); db.execute('create table t (n)');";
  expect(await seen(run, [spy, open, "1"])).toEqual(["", "", "1"]);
});

/** What native SQLite finds in the files that a result gives, with no others beside them. */
function rowsOf({ files }: RunResult, name = "a.db") {
  if (!files[name]) return undefined;
  const folder = writeTree(join(scratch, `${++folders}`), files);
  const code = `import sqlite3; db = sqlite3.connect('${name}')
print(*db.execute('pragma integrity_check').fetchone(), *db.execute('select count(*) from t').fetchone())`;
  return execFileSync("python3", ["-c", code], { cwd: folder, encoding: "utf8" }).trim();
}
const outcomes = (results: RunResult[], name?: string) =>
  results.map((result) => [result.stderr, Object.keys(result.files), rowsOf(result, name), result.unsaved]);

const INSERT = "db.executemany('insert into t values (zeroblob(999))', [()] * 100);";

test.for([
  "journal_mode = delete",
  "journal_mode = persist",
  "journal_mode = memory",
  "journal_mode = wal",
  "locking_mode = exclusive; pragma journal_mode = wal",
])("with %s, a database comes out whole, or else is named", async (mode) => {
  const results = await notebook(run, [
    `import sqlite3; db = sqlite3.connect('a.db')
db.executescript('pragma ${mode}; pragma cache_size = 1; create table t (n)');`,
    INSERT,
    "1",
    "db.commit()",
    "1",
    `${INSERT} db.commit()`,
  ]);
  expect(outcomes(results)).toEqual([
    ["", ["a.db"], "ok 0", undefined],
    ["", [], undefined, ["a.db"]],
    ["", [], undefined, ["a.db"]],
    ["", ["a.db"], "ok 100", undefined],
    ["", [], undefined, undefined],
    ["", ["a.db"], "ok 200", undefined],
  ]);
});

test.for(["delete", "wal"])("a transaction that has not written withholds nothing, in the mode %s", async (mode) => {
  const results = await notebook(run, [
    `import sqlite3; db = sqlite3.connect('a.db'); db.executescript('pragma journal_mode = ${mode}; create table t (n)')
db.autocommit = False; ${INSERT} db.commit(); db.execute('select * from t').fetchall();`,
    INSERT,
    "db.close()",
  ]);
  expect(outcomes(results)).toEqual([
    ["", ["a.db"], "ok 100", undefined],
    ["", [], undefined, ["a.db"]],
    ["", ["a.db"], "ok 100", undefined],
  ]);
});

test("what is committed to a WAL beside an unfinished query comes out once that has ended", async () => {
  const results = await notebook(run, [
    `import sqlite3; db = sqlite3.connect('a.db'); db.executescript('pragma journal_mode = wal; create table t (n)')
${INSERT} db.commit(); rows = db.execute('select * from t'); ${INSERT} db.commit()`,
    "rows.close()",
  ]);
  expect(outcomes(results)).toEqual([
    ["", [], undefined, ["a.db"]],
    ["", ["a.db"], "ok 200", undefined],
  ]);
});

test("an attached database counts, and the notebook's callbacks and factories notice nothing", async () => {
  const results = await notebook(run, [
    `import sqlite3; db = sqlite3.connect(':memory:')
db.executescript("attach 'é ?.db' as 'o\\"ther'; pragma 'o\\"ther'.journal_mode = wal; create table 'o\\"ther'.t (n)")
db.row_factory = db.text_factory = print
db.set_trace_callback(lambda statement: 'pragma' in statement and print(statement))
db.set_authorizer(lambda action, *_: int(action == sqlite3.SQLITE_PRAGMA))`,
    INSERT,
    "db.commit()",
  ]);
  expect(results.map(({ stdout }) => stdout).join("")).toBe("");
  expect(outcomes(results, "é ?.db")).toEqual([
    ["", ["é ?.db"], "ok 0", undefined],
    ["", [], undefined, ["é ?.db"]],
    ["", ["é ?.db"], "ok 100", undefined],
  ]);
});

test("a function that failed does not keep its database locked", async () => {
  const load = `import sqlite3
def load(n):
    db = sqlite3.connect('a.db'); db.execute('create table if not exists t (n)'); ${INSERT}
    1 / n; db.commit(); db.close()`;
  const results = await notebook(run, [load, "load(0)", "load(1)"]);
  expect(outcomes(results)[2]).toEqual(["", ["a.db"], "ok 100", undefined]);
});

test("an open file whose name has become a link gives an error, and the cell goes on", async () => {
  const read = "try: os.read(fd, 1)\nexcept OSError as error: print(error.strerror)";
  const cells = [
    { cell: "import os\nfd = os.open('data', os.O_RDONLY)", files: { data: "1", other: "2" } },
    { cell: read, files: { data: { link: "other" } } },
  ];
  expect(await seen(run, cells)).toEqual(["", "Bad file descriptor\n"]);
});

import { afterAll, expect, test } from "vitest";
import { createRunner } from "../../src/index.ts";

const runner = await createRunner({ workers: 1, limits: { fileBytes: 2_000_000 } });
afterAll(() => runner.close());

const NUMBERS = "with recursive n(i) as (select 1 union all select i + 1 from n)";
const endings = {
  "a timeout in Python": ["timeout", "while True: pass"],
  "a timeout in SQLite": ["timeout", `db.execute("${NUMBERS} select count(*) from n").fetchall()`],
  "the limit on files": ["output_limit", `db.execute("${NUMBERS} insert into t select zeroblob(500) from n")`],
};
const cases = ["wal", "delete"].flatMap((mode) => Object.keys(endings).map((ending) => [ending, mode]));

test.for(cases)("after %s, a database in %s mode is one file with what was committed", async ([ending, mode]) => {
  const [code, last] = endings[ending];
  const source = `import sqlite3
db = sqlite3.connect("a b?.db")
db.executescript("pragma journal_mode=${mode}; pragma cache_size=5; create table t(a); insert into t values (1), (2)")
db.execute("update t set a = 0")
db.executemany("insert into t values (?)", [("x" * 500,)] * 500)
open("notes", "w").close(); open("notes-journal", "w").close()
${last}`;
  const { error, files } = await runner.run({ code: source, timeoutMs: code === "timeout" ? 1500 : 20_000 });
  expect(error.code).toBe(code);
  expect(Object.keys(files)).toEqual(["a b?.db", "notes", "notes-journal"]);
  const read = `import sqlite3\nprint(sqlite3.connect("a b?.db").execute("select a from t").fetchall())`;
  expect((await runner.run({ code: read, files })).stdout).toBe("[(1,), (2,)]\n");
});

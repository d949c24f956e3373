/** Modes, times, databases and links, on their way from the user's disk and back. */

import { spawnSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  linkSync,
  mkdtempSync,
  readdirSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, type TestContext, test } from "vitest";
import { needPython } from "../backends/process/support.ts";
import { cli, type Files, scratchFolder, windows, writeSkill, writeTree } from "../support.ts";

const scratch = scratchFolder();
const folder = (files: Files = {}) => writeTree(mkdtempSync(join(scratch, "f")), files);
const exec = (cwd: string, code: string, flags: string, env = {}) =>
  cli(["exec", "-c", code, ...flags.split(" ").filter(Boolean)], { cwd, env });
const modeOf = (...path: string[]) => statSync(join(...path)).mode & 0o7777;
const outputOf = (cwd: string) =>
  join(
    cwd,
    readdirSync(cwd).find((name) => name.startsWith("skillcell-output")),
  );

test.skipIf(windows)("inputs keep their modes and times, a replay keeps those times, and a fixed run has none", () => {
  const cwd = folder({ "d/a": "" });
  chmodSync(join(cwd, "d/a"), 0o640);
  utimesSync(join(cwd, "d/a"), 1e9, 1e9);
  const code = "import os, time; s = os.stat('d/a'); print(oct(s.st_mode), int(s.st_mtime), time.strftime('%z'))";
  const saved = exec(cwd, code, "--input d --json", { TZ: "Asia/Tokyo" }).stdout;
  const { stdout, replay } = JSON.parse(saved);
  expect(stdout).toBe("0o100640 1000000000 +0900\n");
  const { now, seed, entropy } = replay;
  writeTree(cwd, { "d/a": "", "new.json": saved, "old.json": JSON.stringify({ replay: { now, seed, entropy } }) });
  const env = { TZ: "America/Lima" };
  expect(exec(cwd, code, "--input d --replay new.json", env).stdout).toBe(stdout);
  for (const flag of ["--replay old.json", "--deterministic"]) {
    expect(exec(cwd, code, `--input d ${flag}`, env).stdout).toBe("0o100640 1735689600 +0000\n");
  }
  writeTree(cwd, { lines: `${JSON.stringify(replay)}\n${JSON.stringify({ now, seed, entropy })}\n{}\n` });
  const lines = exec(cwd, code, "--input d --batch lines", env).stdout.trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).stdout)).toEqual([
    stdout,
    "0o100640 1735689600 +0000\n",
    `0o100640 ${Math.floor(Math.round(statSync(join(cwd, "d/a")).mtimeMs) / 1000)} -0500\n`,
  ]);
});

test.skipIf(windows).each([[[]], [["--allow-process", "s"]]])(
  "modes come out within the umask, with chosen times: %j",
  (flags) => {
    const source = `import os, time
os.mkdir("keys", 0o700)
for name, mode in [("keys/k", 0o600), ("tool", 0o6777), ("plain", 0o644)]:
    open(name, "w").close()
    os.chmod(name, mode)
os.utime("tool", (1e9, 1e9))
print(time.strftime("%z"))`;
    const [cwd, skill] = [folder(), writeSkill(folder(), "s", { "scripts/main.py": source })];
    const before = process.umask(0o027);
    const args = ["run", "--skill-dir", skill, "s", "main.py", "--output", ".", "--now", "2020-01-01", ...flags];
    const { stdout } = cli(args, { cwd, env: { TZ: "JST-9" } });
    process.umask(before);
    expect(stdout).toBe("+0900\n");
    expect(["keys", "keys/k", "tool", "plain"].map((name) => modeOf(cwd, name))).toEqual([0o700, 0o600, 0o750, 0o640]);
    expect(statSync(join(cwd, "tool")).mtimeMs).toBe(1e12);
    expect(statSync(join(cwd, "plain")).mtime.getFullYear()).toBeGreaterThan(2020);
  },
);

test.skipIf(windows)("replacing a file can narrow its mode, and never widens it", () => {
  const modes = { wide: 0o600, narrow: 0o644, linked: 0o644, same: 0o644, unseen: 0o775 };
  const cwd = folder(Object.fromEntries(Object.keys(modes).map((name) => [name, "old"])));
  for (const [name, mode] of Object.entries(modes)) chmodSync(join(cwd, name), mode);
  linkSync(join(cwd, "linked"), join(cwd, "twin"));
  const code = `import os
for name in ["wide", "narrow", "linked", "unseen"]: open(name, "w").write("new")
os.chmod("wide", 0o777)
for name in ["narrow", "linked", "same"]: os.chmod(name, 0o600)`;
  const { stderr } = exec(cwd, code, "--input wide --input narrow --input linked --input same --output . --overwrite");
  expect(Object.keys(modes).map((name) => modeOf(cwd, name))).toEqual([0o600, 0o600, 0o600, 0o600, 0o775]);
  expect(stderr).toContain('made "wide" executable');
});

test("links that are left out of a folder are named, and can be named in turn", () => {
  const cwd = folder({ "d/a": "", "d/sub/b": "", outside: "far" });
  for (const [name, target] of Object.entries({ near: "a", far: "../outside", round: "sub", broken: "none" })) {
    symlinkSync(target, join(cwd, "d", name));
  }
  expect(exec(cwd, "", "--input d").stderr).toContain('"d/broken", "d/far", "d/round" is a link, and was left out');
  const named = exec(cwd, "print(open('d/far').read())", "--input d --input d/far --input d/round");
  expect([named.stdout, named.stderr]).toEqual(["far\n", expect.stringMatching(/^skillcell: "d\/broken" is a link/)]);
});

/** Native SQLite, which stops dead so that it leaves its journal. */
function native(context: TestContext, cwd: string, statements: string) {
  const code = `import os, sqlite3
db = sqlite3.connect("a.db", isolation_level=None)
for statement in """${statements}""".split(";"): rows = db.execute(statement).fetchall()
print(rows, flush=True)
os._exit(0)`;
  const { stdout, stderr } = spawnSync(needPython(context), ["-c", code], { cwd, encoding: "utf8" });
  return stdout.trim() + stderr;
}
function withWal(context: TestContext) {
  const cwd = folder();
  native(context, cwd, "pragma journal_mode=wal; create table t(x); insert into t values (1)");
  return cwd;
}
const OPEN = "import os, sqlite3; db = sqlite3.connect('a.db', isolation_level=None)";
const INSERT = `${OPEN}; db.execute('insert into t values (2)')`;

test("a database brings its -wal, which goes when the database is replaced", (context) => {
  const cwd = withWal(context);
  expect(exec(cwd, `${INSERT}; db.close()`, "--input a.db --output .")).toMatchObject({ code: 0, stderr: "" });
  expect(readdirSync(cwd)).toEqual(["a.db"]);
  expect(native(context, cwd, "select x from t")).toBe("[(1,), (2,)]");
});

test("a database brings its -journal, so what was never committed is rolled back", (context) => {
  const cwd = folder();
  const many = "with recursive n(x) as (select 1 union all select x + 1 from n limit 20000) select x from n";
  native(context, cwd, `create table t as ${many}; pragma cache_size=1; begin; update t set x = -x`);
  expect(existsSync(join(cwd, "a.db-journal"))).toBe(true);
  const code = `${OPEN}; print(db.execute('select min(x) from t').fetchone())`;
  expect(exec(cwd, code, "--input a.db --json").stdout).toContain("(1,)");
});

test("a -wal that alone changed is saved with its database", (context) => {
  const cwd = withWal(context);
  exec(cwd, `${INSERT}; os._exit(0)`, "--input a.db");
  expect(readdirSync(outputOf(cwd))).toEqual(["a.db", "a.db-wal"]);
  expect(native(context, outputOf(cwd), "select x from t")).toBe("[(1,), (2,)]");
});

test("a -wal that the run never got is not lost, and with --overwrite is not left beside another database", (context) => {
  const cwd = withWal(context);
  const fresh = `${OPEN}; db.execute('create table u as select 7 as x'); db.close()`;
  const alone = folder();
  writeFileSync(join(alone, "a.db-wal"), "rows");
  expect(exec(alone, fresh, "--output .").stderr).toContain('"a.db-wal" exists');
  expect(existsSync(join(alone, "a.db"))).toBe(false);
  exec(cwd, fresh, "--output . --overwrite");
  expect(readdirSync(cwd)).toEqual(["a.db"]);
  expect(native(context, cwd, "select x from u")).toBe("[(7,)]");
});

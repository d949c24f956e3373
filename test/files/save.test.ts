import {
  chmodSync,
  chownSync,
  existsSync,
  linkSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { save } from "../../src/files/save.ts";
import { namedInTmp } from "../../src/files/tmp-names.ts";
import { protectedPaths } from "../../src/run/protected-paths.ts";
import { type Files, scratchFolder, windows, writeSkill, writeTree } from "../support.ts";

const scratch = scratchFolder();
const folder = (files: Files = {}) => writeTree(mkdtempSync(join(scratch, "f")), files);
const read = (...path: string[]) => readFileSync(join(...path), "utf8");

/** Saves "new" at each path, and may replace anything. */
const put = (into: string, paths: string[], protect = []) =>
  save(
    Object.fromEntries(paths.map((path) => [path, Buffer.from("new")])),
    { folder: into, direct: true, rescue: false },
    { protect, keep: async () => undefined },
  );

test.skipIf(windows).each([0o777, 0o600, 0o664, 0o444])(
  "a replaced file keeps the mode %o, and its owner",
  async (mode) => {
    const into = folder({ a: "older" });
    chmodSync(join(into, "a"), mode);
    if (process.getuid?.() === 0) chownSync(join(into, "a"), 1234, 4321);
    const { uid, gid } = statSync(join(into, "a"));
    await put(into, ["a"]);
    expect(statSync(join(into, "a"))).toMatchObject({ mode: 0o100000 | mode, uid, gid });
    expect([readdirSync(into), read(into, "a")]).toEqual([["a"], "new"]);
  },
);

test("a replaced file keeps its other names", async () => {
  const into = folder({ a: "older" });
  linkSync(join(into, "a"), join(into, "b"));
  await put(into, ["a"]);
  expect([readdirSync(into), read(into, "b")]).toEqual([["a", "b"], "new"]);
});

test.each([
  ...[".git/hooks/pre-commit", "sub/.GIT/config", ".envrc", ".github/workflows/a.yml", "node_modules/a/index.js"],
  ...["AGENTS.md", "sub/CLAUDE.md", "claude.local.md", "tests/conftest.py", "package.json", "Makefile", "GNUmakefile"],
  ...["pyproject.toml", "sitecustomize.py", "vite.config.ts"],
])("%s, which other programs pick up, goes to a new folder with the rest", async (path) => {
  const into = folder();
  const saved = await put(into, ["plain.txt", path]);
  expect(saved.because).toContain("other programs");
  expect([readdirSync(into).length, read(saved.folder, path), read(saved.folder, "plain.txt")]).toEqual([
    1,
    "new",
    "new",
  ]);
});

test("an unpacked document and ordinary files go to their own paths, and a new folder takes a whole project", async () => {
  const into = folder();
  const paths = ["doc/_rels/.rels", "doc/[Content_Types].xml", "out/.gitkeep", "main.py", "README.md", "config.json"];
  expect(await put(into, paths)).toEqual({ folder: into });
  expect(await put(join(into, "new"), ["package.json", ".gitignore"])).toEqual({ folder: join(into, "new") });
});

test("nothing is written to a skill or the log, by any of their names", async () => {
  const into = folder({ "runs.log": "log" });
  const skills = folder();
  symlinkSync(writeSkill(into, "linked", {}), join(skills, "linked"));
  writeSkill(join(into, "own"), "one", {});
  symlinkSync(join(into, "runs.log"), join(skills, "log"));
  linkSync(join(into, "runs.log"), join(into, "hard.log"));
  const protect = await protectedPaths({ skillDirs: [skills, join(into, "own")], log: join(skills, "log") }, into);
  for (const path of ["linked/a.py", "own/one/a.py", "own/two/a.py", "OWN/a.py", "runs.log", "hard.log"]) {
    expect((await put(into, [path], protect)).because).toContain("would be part of");
    expect(existsSync(join(into, path)) && read(into, path)).not.toBe("new");
  }
  expect(await put(join(into, "linked"), ["a.py"], protect)).not.toHaveProperty("folder");
});

test("a project that is searched for skills takes files, but no skill", async () => {
  const into = folder();
  writeSkill(into, "one", {});
  const protect = await protectedPaths({ skillDirs: [into] }, into);
  expect(await put(into, ["out.txt"], protect)).toEqual({ folder: into });
  expect((await put(into, ["one/a.py"], protect)).folder).not.toBe(into);
  expect(await put(into, ["two/SKILL.md"], protect)).not.toHaveProperty("folder");
});

test("a save that fails half way leaves the folder as it was", async () => {
  const into = folder({ a: "old" });
  const saved = await put(into, ["a", "new/b", `${"x".repeat(250)}/`.repeat(17).concat("c")]);
  expect(saved.failure).toMatch(windows ? /./ : "too long");
  expect([readdirSync(into), read(into, "a")]).toEqual([["a"], "old"]);
});

test("names that differ only in case are all kept", async () => {
  const saved = await put(folder(), ["a", "A", "d/x", "D/x"]);
  expect(readdirSync(saved.folder)).toHaveLength(4);
});

test.each([
  ["Saved to /tmp/out.txt.", ["out.txt"]],
  ['{"path": "/tmp/r\\u00e9 1"}', ["ré 1"]],
  ["--out=/tmp/d/one", ["d/one", "d/two"]],
  ["/tmp/", ["out", "out.txt", "ré 1", "d/one", "d/two"]],
  ["/var/tmp/out /tmp/output /tmp/out.txt2 in /tmp", []],
])("%j names %j in /tmp", async (text, named) => {
  expect(await namedInTmp(["out", "out.txt", "ré 1", "d/one", "d/two"], [text])).toEqual(named);
});

test("output that is all mentions of /tmp costs no look-up for each length of name", async () => {
  const names = Array.from({ length: 255 }, (_, n) => "a".repeat(n + 1));
  const slice = vi.spyOn(String.prototype, "slice");
  const named = await namedInTmp(names, [`${" /tmp/".repeat(1000)}aa`]);
  const looks = slice.mock.calls.length;
  slice.mockRestore();
  expect(named).toEqual(["aa"]);
  expect(looks).toBeLessThan(5000);
});

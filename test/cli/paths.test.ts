/** Paths as the users of Windows and macOS have them. */

import { existsSync, mkdtempSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, type Files, scratchFolder, windows, writeTree } from "../support.ts";

const scratch = scratchFolder();
const folder = (files: Files = {}) => writeTree(mkdtempSync(join(scratch, "f")), files);
const SHOW = "import json, os, sys\nprint(json.dumps([(arg, os.path.isfile(arg)) for arg in sys.argv[1:]]))";
/** Each argument as the script gets it, and whether it finds a file there. */
const seen = (cwd: string, input: string, ...argv: string[]) =>
  JSON.parse(cli(["exec", "-c", SHOW, "--input", input, "--", ...argv], { cwd }).stdout);

test("an input keeps its place when the current folder is named through a link", () => {
  const [real, link] = [folder({ "data/o.csv": "" }), join(folder(), "tmp")];
  symlinkSync(real, link);
  const found = ["data/o.csv", true];
  expect(seen(link, join(link, "data/o.csv"), "data/o.csv", join(real, "data/o.csv"))).toEqual([found, found]);
  expect(seen(link, link, "data/o.csv")).toEqual([found]);
  expect(seen(link, "data", join(link, "data/o.csv"), join(link, "data/new"))).toEqual([found, ["data/new", false]]);
});

test("a decomposed name in an input folder is found as it was typed", () => {
  const cwd = folder({ "data/cafe\u0301.csv": "" });
  expect(seen(cwd, "data", "data/café.csv")).toEqual([["data/café.csv", true]]);
});

test("a path in other case names an input only where the disk ignores case, and a word never does", () => {
  const cwd = folder({ "data/o.csv": "" });
  const path = existsSync(join(cwd, "DATA")) ? ["data/o.csv", true] : ["Data/O.csv", false];
  expect(seen(cwd, "data", "Data/O.csv", "Data")).toEqual([path, ["Data", false]]);
});

test("backslashes separate the names of a path on Windows, and stay in other text", () => {
  const paths = ["data\\o.csv", ".\\data\\o.csv", "--out=data\\new.csv"];
  const texts = ["a\\.b", "\\d+", '{"a": "b\\n"}'];
  const argv = seen(folder({ "data/o.csv": "" }), windows ? paths[0] : ".", ...paths, ...texts).map(([arg]) => arg);
  expect(argv).toEqual([...(windows ? ["data/o.csv", "./data/o.csv", "--out=data/new.csv"] : paths), ...texts]);
});

test.runIf(windows)("names that Windows cannot keep are changed, and listed", () => {
  const cwd = folder({ "o/other": "" });
  const code = "for name in ['nul', 'A.txt', 'a.txt']: open(name, 'w').write(name)";
  const { stderr } = cli(["exec", "-c", code, "--output", "o"], { cwd });
  expect(stderr).toMatch(/^skillcell: saved "a.txt", "nul" as "a_2.txt", "nul_": .*\n$/);
  expect(readdirSync(join(cwd, "o")).sort()).toEqual(["A.txt", "a_2.txt", "nul_", "other"]);
  expect(readFileSync(join(cwd, "o/nul_"), "utf8")).toBe("nul");
});

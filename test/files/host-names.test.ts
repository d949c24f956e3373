/** Names that the host's disk cannot take, or spells in another way. */

import { existsSync, mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { defaultLimits } from "../../src/contract/limits.ts";
import { save } from "../../src/files/save.ts";
import { openWorkspace } from "../../src/mcp/workspace.ts";
import { readSkillFile } from "../../src/skills/files.ts";
import { type Files, scratchFolder, text, windows, writeTree } from "../support.ts";

const scratch = scratchFolder();
const folder = (files: Files = {}) => writeTree(mkdtempSync(join(scratch, "f")), files);
const ignoresCase = existsSync(join(folder({ a: "" }), "A"));

const contentsOf = (top: string, prefix = ""): Record<string, string> =>
  Object.fromEntries(
    readdirSync(join(top, prefix), { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory()
        ? Object.entries(contentsOf(top, `${prefix}${entry.name}/`))
        : [[prefix + entry.name, readFileSync(join(top, prefix, entry.name), "utf8")]],
    ),
  );

/** Each file holds the path that the run gave it. */
const put = (into: string, paths: string[]) =>
  save(
    Object.fromEntries(paths.map((path) => [path, Buffer.from(path)])),
    { folder: into, direct: true, rescue: false },
    { protect: [], keep: async () => undefined },
  );

test.skipIf(ignoresCase)("a disk that tells case apart takes names that differ only in that", async () => {
  const into = folder();
  expect(await put(into, ["A.txt", "D/x", "a.txt", "d/x"])).toEqual({ folder: into });
  expect(contentsOf(into)).toEqual({ "A.txt": "A.txt", "D/x": "D/x", "a.txt": "a.txt", "d/x": "d/x" });
});

test.runIf(ignoresCase).each([
  [{}, ["A.txt", "a.txt"], { "A.txt": "A.txt", "a_2.txt": "a.txt" }],
  [{ "a.txt": "old" }, ["A.txt", "a.txt"], { "A_2.txt": "A.txt", "a.txt": "a.txt" }],
  [{}, ["D/x", "d/x", "d/y"], { "D/x": "D/x", "d_2/x": "d/x", "d_2/y": "d/y" }],
  [{}, ["A.db", "a.db", "a.db-wal"], { "A.db": "A.db", "a_2.db": "a.db", "a_2.db-wal": "a.db-wal" }],
])("with %j there, %j are all kept", async (before, paths, after) => {
  const into = folder(before);
  expect(await put(into, paths)).toMatchObject({ folder: into, renamed: expect.any(Array) });
  expect(contentsOf(into)).toEqual(after);
});

test.runIf(windows).each([
  ["nul", "nul_"],
  ["CON.tar.gz", "CON_.tar.gz"],
  ["com1 .txt", "com1_ .txt"],
  ["a:b", "a_b"],
  ["..\\a", ".._a"],
  ["a\tb", "a_b"],
  ["a.", "a_"],
  ["PACKAG~1.JSO", "PACKAG_1.JSO"],
])("Windows gets %j as %j", async (path, name) => {
  const into = join(folder(), "new");
  expect(await put(into, [path, "console.txt"])).toEqual({ folder: into, renamed: [[path, name]] });
  expect(contentsOf(into)).toEqual({ [name]: path, "console.txt": "console.txt" });
});

test("whatever their names, all files are saved, each where it is said to be", async () => {
  const name = fc.constantFrom("a", "A", "a_2", "a_", "a?", "a*", "a.", "nul", "NUL", "nul_", "é", "e\u0301", "É");
  const path = fc.tuple(fc.option(name), name).map(([top, last]) => (top ? `d${top}/${last}` : last));
  const check = async (paths: string[]) => {
    const into = folder();
    const { folder: savedIn, renamed = [] } = await put(into, paths);
    const saved = contentsOf(into);
    expect([savedIn, Object.values(saved).sort()]).toEqual([into, paths.toSorted()]);
    const moved = new Map(renamed);
    for (const [at, given] of Object.entries(saved)) {
      const said = moved.get(given) ?? given.replace(/^[^/]*(?=\/)/, (top) => moved.get(top) ?? top);
      expect(at.normalize()).toBe(said.normalize());
    }
  };
  await fc.assert(fc.asyncProperty(fc.uniqueArray(path, { maxLength: 8 }), check), { seed: 1, numRuns: 60 });
});

const [composed, decomposed] = ["NFC", "NFD"].map((form) => "données/résumé.csv".normalize(form));
const workspaceIn = (path: string) => openWorkspace(path, { skillDirs: [] }, defaultLimits, false);
const inputsOf = ({ request }) =>
  Object.entries(request.files).flatMap(([path, { data }]) => (path.endsWith("/") ? [] : [[path, text(data)]]));

test.each([
  [{ argv: [composed] }, [], composed],
  [{ argv: [decomposed] }, [composed], decomposed],
  [{}, [composed], composed],
  [{ code: `open("${composed}")` }, ["."], composed],
  [{ args: JSON.stringify({ file: composed }) }, ["."], composed],
  [{}, ["."], decomposed],
])("%j with %j gets a decomposed file once, as it spells it", async (request, inputs, path) => {
  const workspace = workspaceIn(folder({ [decomposed]: "rows" }));
  expect(inputsOf(await workspace.prepare(request, inputs, false))).toEqual([[path, "rows"]]);
});

test("such a file is found by either spelling, and replaced under its own", async () => {
  const root = folder({ [decomposed]: "old" });
  expect(text(readSkillFile(root, composed))).toBe("old");
  const workspace = workspaceIn(root);
  expect(workspace.find(composed)?.path).toBe(decomposed);
  const { finish } = await workspace.prepare({ argv: [composed] }, [], true);
  const result = { ok: true, files: { [composed]: Buffer.from("new") }, fileInfo: {}, tmpFiles: {}, deleted: [] };
  expect(await finish({ ...result, stdout: "", stderr: "" })).toMatchObject({ savedIn: "." });
  expect(contentsOf(root)).toEqual({ [decomposed]: "new" });
});

test("where a disk has both spellings, each names its own file", async (context) => {
  const root = folder({ [composed]: "one", [decomposed]: "other" });
  context.skip(readdirSync(root).length === 1, "this disk takes them for one name");
  const prepared = await workspaceIn(root).prepare({ argv: [composed] }, ["."], false);
  expect(Object.fromEntries(inputsOf(prepared))).toEqual({ [composed]: "one", [decomposed]: "other" });
});

test.runIf(windows)("a model may name a file with backslashes", async () => {
  const prepared = await workspaceIn(folder({ "data/o.csv": "rows" })).prepare({ argv: ["data\\o.csv"] }, [], false);
  expect([prepared.request.argv, inputsOf(prepared)]).toEqual([["data/o.csv"], [["data/o.csv", "rows"]]]);
});

import { readdirSync } from "node:fs";
import { beforeEach, expect, test } from "vitest";
import { bytes, folder, need, run } from "./support.ts";

beforeEach((context) => void need(context, "python3"));

const inputs = (files: Record<string, string>) => new Map(Object.entries(files).map(([k, v]) => [k, bytes(v)]));

test("only changes come back", async () => {
  const source = `import os, pathlib, tempfile
for name, content in [("same.txt", "1"), ("a/changed.txt", "3"), ("a/né.txt", "new")]:
    pathlib.Path(name).write_text(content)
os.remove("b/gone.txt"); os.rmdir("dropped"); os.makedirs("new/empty"); tempfile.mkstemp()`;
  const files = inputs({ "same.txt": "1", "a/changed.txt": "2", "b/gone.txt": "", "kept/": "", "dropped/": "" });
  const outcome = await run(source, { files });
  expect(outcome.files).toEqual({ "a/changed.txt": "3", "a/né.txt": "new", "new/empty/": "" });
  expect(outcome.deleted).toEqual(["b/gone.txt", "dropped/"]);
});

test("a link to a file inside is a copy; other links and special files are left out", async () => {
  const outside = folder({ "other.txt": "outside" });
  const source = `import os, sys
os.symlink(sys.argv[1], "folder"); os.symlink(sys.argv[1] + "/other.txt", "file"); os.symlink("loop", "loop")
os.mkfifo("pipe"); open("plain", "w").write("ok")
os.symlink("plain", "copy"); os.symlink("pipe", "to-pipe"); os.mkdir("d"); os.symlink("../d", "d/again")`;
  const outcome = await run(source, { argv: [outside] });
  expect([outcome.ending, outcome.files]).toEqual([
    { kind: "exit", code: 0 },
    { plain: "ok", copy: "ok" },
  ]);
  expect(outcome.missing).toEqual(["d/again", "file", "folder", "loop", "pipe", "to-pipe"]);
  expect(readdirSync(outside)).toEqual(["other.txt"]);
});

test("a link in place of the working directory is not followed", async () => {
  const outside = folder({ "other.txt": "outside" });
  const source = "import os, sys; work = os.getcwd(); os.rename(work, work + '2'); os.symlink(sys.argv[1], work)";
  const outcome = await run(source, { argv: [outside], files: inputs({ "in.txt": "" }) });
  expect([outcome.files, outcome.deleted]).toEqual([{}, ["in.txt"]]);
  expect(readdirSync(outside)).toEqual(["other.txt"]);
});

test("files that the script locked still come back", async () => {
  const source = "import os; os.mkdir('d'); open('d/f', 'w').write('x'); os.chmod('d/f', 0); os.chmod('d', 0)";
  expect((await run(source)).files).toEqual({ "d/f": "x" });
});

test("the limits count what a run adds, not its inputs", async () => {
  const files = inputs({ "a/b/input": "x".repeat(100) });
  const limits = { fileBytes: 10, fileEntries: 2 };
  const write = (count: number, size: number) =>
    run(`for n in range(${count}): open(str(n), "w").truncate(${size})`, { files }, limits);
  expect((await write(2, 5)).ending).toEqual({ kind: "exit", code: 0 });
  expect((await write(3, 0)).ending).toEqual({ kind: "limit", limit: "fileEntries" });
  expect((await write(1, 11)).ending).toEqual({ kind: "limit", limit: "fileBytes" });
  expect((await write(1, 2 ** 40)).ending).toEqual({ kind: "limit", limit: "fileBytes" });
});

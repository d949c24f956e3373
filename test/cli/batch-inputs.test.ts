import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, scratchFolder, writeSkill, writeTree } from "../support.ts";

const top = scratchFolder();

test("a batch line that names a file of the user's never gets the skill's in its place", () => {
  const show = "import sys\nprint(open(sys.argv[1]).read(), end='')";
  writeSkill(join(top, "skills"), "show", { "scripts/main.py": show, "a.txt": "skill's", "b.txt": "sample" });
  const lines = [
    { argv: ["./a.txt"] },
    { argv: ["./a.txt"], files: { "./a.txt": "line's" } },
    { argv: ["./b.txt"] },
    { argv: 1 },
  ];
  const cwd = writeTree(join(top, "work"), {
    "a.txt": "user's",
    lines: lines.map((line) => JSON.stringify(line)).join("\n"),
  });
  const { stdout } = cli(["run", "--skill-dir", "../skills", "--batch", "lines", "show", "main.py"], { cwd });
  const results = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(results.map(({ stdout, error }) => error?.code ?? stdout)).toEqual([
    "invalid_request",
    "line's",
    "sample",
    "invalid_request",
  ]);
  expect(results[0].error.message).toContain("something of yours");
});

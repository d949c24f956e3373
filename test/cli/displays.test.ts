import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, scratchFolder, writeSkill, writeTree } from "../support.ts";

const cwd = scratchFolder();
const code = `from IPython.display import *
open("display-1.png", "w").write("own")
print("first")
display(Image(b"\\x89PNG"), Markdown("# m"), SVG("<svg/>"))`;

test("pictures are saved beside the written files, and text is printed", () => {
  const done = cli(["exec", "-c", code, "--output", "out"], { cwd });
  expect(done).toMatchObject({ code: 0, stdout: "first\n# m\n", stderr: expect.stringMatching('"display-2.png"') });
  const saved = readdirSync(join(cwd, "out")).map((name) => [name, readFileSync(join(cwd, "out", name), "latin1")]);
  expect(Object.fromEntries(saved)).toEqual({
    "display-1.png": "own",
    "display-2.png": "\x89PNG",
    "display-3.svg": "<svg/>",
  });
});

test("--json has them, with bytes as base64", () => {
  const { displays } = JSON.parse(cli(["exec", "-c", code, "--json"], { cwd }).stdout);
  expect(displays).toMatchObject([{ "image/png": { base64: "iVBORw==" } }, { "text/markdown": "# m" }, {}]);
});

test("skillcell test records them, and notices a change", () => {
  const examples = JSON.stringify([{ name: "one", script: "a.py" }]);
  const skill = writeSkill(cwd, "shows", { "scripts/a.py": code, "examples.json": examples });
  expect([cli(["test", skill, "--update"]).code, cli(["test", skill]).code]).toEqual([0, 0]);
  writeTree(skill, { "scripts/a.py": code.replace("# m", "# n") });
  expect(cli(["test", skill])).toMatchObject({ code: 1, stdout: expect.stringMatching("text/markdown of display 2") });
});

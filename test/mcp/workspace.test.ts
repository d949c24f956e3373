import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { defaultLimits } from "../../src/contract/limits.ts";
import { openWorkspace } from "../../src/mcp/workspace.ts";
import { hasLinks } from "../links.ts";
import { cli, scratchFolder, text, writeTree } from "../support.ts";
import { useServer, writeLab } from "./support.ts";

const top = writeTree(scratchFolder(), { "outside/secret.txt": "secret" });
const folder = writeTree(join(top, "work"), { "data/a.txt": "a", "data/b.txt": "b", "big/x": "x".repeat(200_000) });
const skills = join(folder, "skills");
writeLab(skills);
const alias = hasLinks ? join(top, "alias") : folder;
symlinkSync(folder, join(top, "alias"));
symlinkSync(join(top, "outside"), join(folder, "out"));
symlinkSync(join(top, "outside/secret.txt"), join(folder, "data/leak.txt"));
(hasLinks ? symlinkSync : copyFileSync)(join(folder, "data/a.txt"), join(folder, "near.txt"));
const server = useServer(["--skill-dir", skills, "--workspace", alias, "--limit", "inputBytes=100000"]);

const read = (...path: string[]) => readFileSync(join(folder, ...path), "utf8");
const TREE = "import glob\nprint(*sorted(glob.glob('**/*.*', recursive=True)))";
const write = (path: string, more = {}, rest = "") =>
  server.python(
    `import os\nos.makedirs(os.path.dirname("${path}") or ".", exist_ok=True)\nopen("${path}", "w").write("new")\n${rest}`,
    more,
  );

test("the tool says that it writes, and that its world is closed", async () => {
  const { annotations } = (await server.client.listTools()).tools[2];
  expect(annotations).toMatchObject({ readOnlyHint: false, destructiveHint: true, openWorldHint: false });
});

test.each([
  [{}, ""],
  [{ inputs: ["data"] }, "data/a.txt data/b.txt"],
  [{ inputs: [join(folder, "data/b.txt"), "near.txt"] }, "data/b.txt near.txt"],
  [{ argv: ["--in=./data/a.txt"] }, "data/a.txt"],
  [{ argv: ["data/"] }, "data/a.txt data/b.txt"],
  [{ argv: ["big"], inputs: ["near.txt"] }, "near.txt"],
  [{ argv: ["out", "out/secret.txt", "data/leak.txt", "../outside", join(top, "outside")] }, ""],
])("%j shows the script what it names", async (input, tree) => {
  expect((await server.python(TREE, input)).text).toBe(tree);
});

test("absolute paths work in argv, and outputs are saved where they point", async () => {
  const argv = [join(alias, "near.txt"), join(folder, "data/copy.out")];
  const { output } = await server.python("import shutil\nshutil.copy(*sys.argv[1:])", { argv });
  expect([output.savedIn, read("data/copy.out")]).toEqual([".", "a"]);
  rmSync(argv[1]);
});

test("content that comes with the call wins", async () => {
  const input = { inputs: ["data"], files: { "./data/a.txt": "mine" } };
  expect((await server.python("print(open('data/a.txt').read())", input)).text).toBe("mine");
});

test.each(["../outside/secret.txt", join(top, "outside"), "out/secret.txt", "data/leak.txt", "absent"])(
  "the input %s is refused",
  async (path) => {
    expect((await server.python(TREE, { inputs: [path] })).text).toContain("is not in the workspace");
  },
);

test("no spelling of a path reads outside", async () => {
  const workspace = openWorkspace(folder, { skillDirs: [skills] }, defaultLimits, false);
  const names = fc.constantFrom(
    "..",
    ".",
    "",
    top,
    "work",
    "alias",
    "outside",
    "out",
    "data",
    "leak.txt",
    "secret.txt",
  );
  const paths = fc.array(names, { minLength: 1, maxLength: 5 }).map((parts) => parts.join("/"));
  const check = async (path: string) => {
    const { request } = await workspace.prepare({ skill: "lab", argv: [path] }, [], false);
    expect(Object.values(request.files).map(({ data }) => text(data))).not.toContain("secret");
  };
  await fc.assert(fc.asyncProperty(paths, check), { seed: 1, numRuns: 500 });
});

test("input past the limit names the folder", async () => {
  expect((await server.python(TREE, { argv: ["big"] })).output.error.message).toMatch(/"big".*inputBytes/);
});

test("a file that the script missed is pointed out", async () => {
  expect((await server.python("open('data/a.txt')")).remark).toMatch(/data\/a\.txt.*"inputs"/);
});

test("a script that listed a folder of which it had a part is told so", async () => {
  const list = "import os\nprint(*os.listdir('data'))";
  expect(await server.python(list, { argv: ["data/a.txt"] })).toMatchObject({
    text: "a.txt",
    remark: expect.stringMatching(/listed "data".*"inputs"/),
  });
  expect((await server.python(list, { inputs: ["data"] })).remark).not.toContain("listed");
  expect((await server.python("import os\nos.listdir()")).remark).toContain('listed "."');
});

test("a removed input stays", async () => {
  const { remark } = await server.python("import os\nos.remove(sys.argv[1])", { argv: ["data/b.txt"] });
  expect([remark, read("data/b.txt")]).toEqual([expect.stringContaining("untouched"), "b"]);
});

test.each([
  ["named", { inputs: ["keep.txt"] }, ""],
  ["not named", { overwrite: true }, ""],
  ["written by a script that failed", { inputs: ["keep.txt"], overwrite: true }, "sys.exit(1)"],
])("a file that is only %s is not replaced, and the output is not lost", async (_, input, rest) => {
  writeTree(folder, { "keep.txt": "old" });
  const { output, remark } = await write("keep.txt", input, rest);
  expect([read("keep.txt"), read(output.savedIn, "keep.txt")]).toEqual(["old", "new"]);
  expect(remark).toContain(output.savedIn);
});

test("a named file is replaced on request", async () => {
  writeTree(folder, { "state.txt": "old" });
  await write("state.txt", { argv: ["state.txt"], overwrite: true });
  expect(read("state.txt")).toBe("new");
});

test("a file that changed during the run is not replaced", async () => {
  writeTree(folder, { "race.txt": "old" });
  const workspace = openWorkspace(folder, { skillDirs: [skills] }, defaultLimits, false);
  const { finish } = await workspace.prepare({ skill: "lab" }, ["race.txt"], true);
  writeTree(folder, { "race.txt": "edited" });
  const { savedIn } = await finish({
    ok: true,
    files: { "race.txt": Buffer.from("new") },
    fileInfo: {},
    tmpFiles: {},
    deleted: [],
    stdout: "",
    stderr: "",
  });
  expect([read("race.txt"), read(savedIn, "race.txt")]).toEqual(["edited", "new"]);
});

test.each([
  ...(hasLinks ? ["out/new.txt", "data/leak.txt"] : []),
  ".git/config",
  ".mcp.json",
  "node_modules/a.js",
  "Skills/lab/json.py",
])("%s is saved aside", async (path) => {
  const { output } = await write(path, { overwrite: true });
  expect(output.savedIn).toMatch(/^skillcell-output-/);
  expect(read(output.savedIn, path)).toBe("new");
  expect(existsSync(join(folder, path)) && read(path)).not.toBe("new");
  expect(readdirSync(join(top, "outside"))).toEqual(["secret.txt"]);
});

test("a workspace that is missing, or inside skills that have a grant, stops the start", () => {
  expect(cli(["mcp", "--workspace", join(top, "absent")]).stderr).toContain("is not a folder");
  const { code, stderr } = cli(["mcp", "--skill-dir", skills, "--workspace", skills, "--allow-process", "lab"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("Choose another folder")]);
});

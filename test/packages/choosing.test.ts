/** What `packages add` chooses, for a user and for skills, and what it says when it cannot. */

import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { folder } from "../backends/process/support.ts";
import { writeSkill } from "../support.ts";
import { setUp } from "./index-server.ts";
import { wheel } from "./support.ts";

test("what is there stays until it must change, and remove takes what only it needed", async (context) => {
  const { packages, held, requests } = await setUp(context, {
    ...wheel("a", { requires: ["lib", "own"] }),
    ...wheel("b", { requires: ["lib"] }),
    ...wheel("own"),
    ...wheel("lib"),
    ...wheel("lib", { version: "2.0" }),
  });
  await packages("add", "a", "lib==1.0");
  requests.length = 0;
  await packages("add", "b", "lib");
  expect([held(), requests]).toEqual([
    ["a-1.0", "b-1.0", "lib-1.0", "own-1.0"],
    ["/simple/b/", "/files/b-1.0-py3-none-any.whl"],
  ]);
  expect((await packages("add", "-U", "lib")).stdout).toContain("- lib 1.0\n+ lib 2.0\n");
  expect(await packages("remove", "lib")).toMatchObject({ code: 1, stderr: expect.stringContaining("a needs lib") });
  await packages("remove", "A");
  expect(held()).toEqual(["b-1.0", "lib-2.0"]);
});

test("two skills that conflict are both named, and nothing changes", async (context) => {
  const { packages, content } = await setUp(context, {
    ...wheel("front", { requires: ["lib>=2"] }),
    ...wheel("lib"),
    ...wheel("lib", { version: "2.0" }),
  });
  const root = folder();
  await packages("add", "--for", writeSkill(root, "old", { "requirements.txt": "lib<2" }));
  const before = content();
  const { code, stderr } = await packages(
    "add",
    "--for",
    writeSkill(root, "new", { "pyproject.toml": '[project]\ndependencies = ["front"]' }),
  );
  expect(stderr).toContain("lib<2, for the skill old");
  expect(stderr).toContain("lib>=2, which front 1.0 needs, for the skill new");
  expect([code, content()]).toEqual([1, before]);
});

test("--for takes well-known imports, optional ones too, and guesses only when told to", async (context) => {
  const { packages, held, requests } = await setUp(context, {
    ...wheel("python_docx"),
    ...wheel("tqdm"),
    ...wheel("mystery"),
  });
  const source = "import json, docx, helper, mystery\ntry:\n import tqdm, seaborn\nexcept ImportError: pass";
  const skill = writeSkill(folder(), "demo", { "scripts/main.py": source, "scripts/helper.py": "" });
  const { code, stderr } = await packages("add", "--for", skill);
  expect([code, held()]).toEqual([1, ["python_docx-1.0", "tqdm-1.0"]]);
  expect(stderr).toMatch(/Left out: demo imports mystery.*\nLeft out \(optional\): .* seaborn/);
  expect(requests).not.toContain("/simple/mystery/");
  expect((await packages("add", "--for", skill, "--yes")).code).toBe(0);
  expect(held()).toContain("mystery-1.0");
});

test("a skill's package that cannot be had holds up none of its others", async (context) => {
  const { packages, held } = await setUp(context, wheel("a"));
  const { code, stderr } = await packages("add", "--for", writeSkill(folder(), "demo", { "requirements.txt": "a\nb" }));
  expect([code, held(), stderr]).toEqual([1, ["a-1.0"], expect.stringMatching(/Left out: .* b, for the skill demo/)]);
});

test("among several skills, one whose files cannot be used is left out", async (context) => {
  const { packages, held } = await setUp(context, wheel("a"));
  const root = folder();
  writeSkill(root, "good", { "requirements.txt": "a" });
  writeSkill(root, "typo", { "requirements.txt": "a=>1" });
  writeSkill(root, "twice", { "scripts/main.py": "# /// script\n# ///\n\n# /// script\n# ///\n" });
  const { code, stderr } = await packages("add", "--for", root);
  expect([code, held()]).toEqual([1, ["a-1.0"]]);
  expect(stderr).toMatch(/Left out: .*twice.*has two.*\nLeft out: "a=>1", of the skill typo/);
});

test.for([
  (url: string) => ({ "requirements.txt": `--extra-index-url ${url}/simple\nsecret` }),
  (url: string) => ({ "requirements.txt": `secret @ ${url}/files/secret-1.0-py3-none-any.whl` }),
  (url: string) => ({
    "pyproject.toml": `[project]\ndependencies = ["secret"]\n[tool.uv.sources]\nsecret = { index = "ours" }\n[[tool.uv.index]]\nname = "ours"\nurl = "${url}/simple"\nexplicit = true`,
  }),
])("a skill's own source is followed only when trusted, and its names go nowhere else (%#)", async (files, context) => {
  const theirs = await setUp(context, wheel("secret"));
  const { packages, held, requests } = await setUp(context, wheel("secret", { version: "9.0" }));
  const skill = writeSkill(folder(), "demo", files(theirs.url));
  expect(await packages("add", "--for", skill)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--trust-sources"),
  });
  expect(theirs.requests).toEqual([]);
  await packages("add", "--for", skill, "--trust-sources");
  expect([held(), requests]).toEqual([["secret-1.0"], []]);
});

test.for([
  ["absent", /no wheel for the sandbox of absent, for you/],
  ["a==7", /There are releases of a 1.0/],
  ["needy", /of absent, which needy 2.0 needs/],
  ["linked", /link to another is not followed/],
  ["a=>1", /"a=>1" is not a requirement/],
  ["./a.rar", /neither a wheel for the sandbox nor a source release/],
  ["shadow", /shadow-1.0-py3-none-any.whl would shadow os/],
  ["numpy", /pyodide\/numpy.* could not be fetched.*--pyodide-url/],
] as const)("add %s says why not, and makes nothing", async ([requirement, why], context) => {
  const { packages, dir } = await setUp(context, {
    ...wheel("a"),
    ...wheel("needy"),
    ...wheel("needy", { version: "2.0", requires: ["absent"] }),
    ...wheel("linked", { requires: ["a @ https://example.invalid/a-1.0-py3-none-any.whl"] }),
    ...wheel("shadow", { files: { "os.py": "" } }),
  });
  expect(await packages("add", requirement)).toMatchObject({ code: 1, stderr: expect.stringMatching(why) });
  expect(existsSync(dir)).toBe(false);
});

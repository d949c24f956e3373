import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder, writeSkill, writeTree } from "../../support.ts";
import { serve, useRunner } from "./support.ts";

const skills = scratchFolder();
const upper = "import sys\nopen(sys.argv[2], 'w').write(open(sys.argv[1]).read().upper())\nprint('done')";
writeSkill(skills, "shout", { "scripts/main.py": upper, ".env": "KEY=1" });
writeSkill(skills, "other", { "scripts/main.py": "print('other')" });
const records = [];
const runner = await useRunner({ skillDirs: [skills], limits: { fileEntries: 60 }, onRun: (one) => records.push(one) });
const connect = serve(runner);
const folder = writeTree(scratchFolder(), { "in/a.txt": "abc", ".env": "KEY" });
const { client, call, conversation } = await connect(folder, "ana");
const read = (path: string) => readFileSync(join(folder, path), "utf8");

test("the description says which shell it is", async () => {
  const { description } = (await client.listTools()).tools.find(({ name }) => name === "run_command");
  expect(description).toContain("There is no other program.");
  expect(Buffer.byteLength(description)).toBeLessThan(2000);
});

test("an activated skill's command runs as it stands, and cells have its files", async () => {
  await call("activate_skill", { skill: "shout" });
  const { shell, python } = conversation();
  expect(await shell("python scripts/main.py in/a.txt b.txt")).toMatchObject({
    text: "done",
    savedIn: ".",
    exitCode: 0,
  });
  expect(records.findLast(({ skill }) => skill === "shout")).toMatchObject({
    caller: "ana",
    sessionDigest: expect.any(String),
  });
  await python("x = open('b.txt').read()\nopen('b.txt', 'a').write('!')\nopen('/tmp/t', 'w').write('t')");
  expect([read("b.txt"), (await shell("cat b.txt /tmp/t; rm /tmp/t")).text]).toEqual(["ABC!", "ABC!t"]);
  expect((await python("import os\nx, os.listdir('/tmp')")).text).toBe("('ABC', [])");
  expect((await shell("python scripts/main.py", { skill: "other" })).text).toBe("other");
  expect((await shell("python scripts/main.py")).text).toBe("other");
});

test("the folder and variables last in their session alone", async () => {
  const { shell } = conversation();
  await shell("cd in && export A=1 && echo private > /tmp/p");
  expect((await shell("echo $PWD $A")).text).toBe("/work/in 1");
  expect((await conversation().shell("echo $PWD $A; ls /tmp")).text).toBe("/work");
});

test("a failure is plain text, and secrets stay out", async () => {
  const { shell } = conversation();
  expect(await shell("echo before; cat .env")).toMatchObject({
    text: expect.stringMatching(/^before\n.*\nExit code 1$/),
    isError: true,
    exitCode: 1,
  });
  expect((await shell("python scripts/main.py /skills/shout/.env x", { skill: "shout" })).text).toContain(
    "private file",
  );
  expect((await shell("pandoc a")).text).toContain("Nothing was run");
  expect((await shell("ls", { skill: "absent" })).isError).toBe(true);
});

test("the user's file is replaced only on request", async () => {
  const { shell } = conversation();
  writeTree(folder, { "keep.txt": "old\n" });
  await shell("echo new >> keep.txt");
  expect(read("keep.txt")).toBe("old\n");
  await shell("cat keep.txt", { overwrite: true });
  expect(read("keep.txt")).toBe("old\nnew\n");
});

test("a repository and a link last in the session, and keep no other file from its place", async () => {
  const { shell, python } = conversation();
  const made = await shell("mkdir -p r/.git && echo head > r/.git/HEAD && echo text > r/a.txt");
  expect(made).toMatchObject({ savedIn: ".", remark: expect.stringContaining('"r/.git/" lasts only') });
  await python("import os\nos.symlink('a.txt', 'r/link')");
  expect((await shell("cat r/.git/HEAD r/link")).text).toBe("head\ntext");
  expect(existsSync(join(folder, "r/.git"))).toBe(false);
});

test("in a large workspace a line gets what it names, and is told so", async () => {
  const many = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`many/${index}`, `${index}`]));
  const { shell } = (await connect(writeTree(scratchFolder(), { ...many, "few/a": "a" }), "bob")).conversation();
  expect(await shell("cat many/7")).toMatchObject({ text: "7", remark: expect.stringContaining("had only") });
  expect((await shell("cat few/*", { inputs: ["few"] })).text).toBe("a");
  expect((await shell("ls", { inputs: ["many"] })).text).toContain("at most 30 files");
});

test("without a workspace, files come with the call and back in the result", async () => {
  const { shell } = (await connect(undefined, "cy")).conversation();
  expect((await shell("sort a > b", { files: { a: "2\n1\n" } })).files).toEqual({ b: "1\n2\n" });
});

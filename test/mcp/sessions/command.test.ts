import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Mirror } from "../../../src/mcp/sessions/mirror.ts";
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

test("no name, time or mode that a cell gives a file keeps the shell from running", async () => {
  const { shell, python } = (await connect(undefined, "di")).conversation();
  await python(`import os
for folder in ("C:", "/tmp/a\\\\b", "/".join(["d" * 200] * 6)):
    os.makedirs(folder)
    open(folder + "/x", "w").close()
for name, time in (("early", -5), ("late", 1e13)):
    open(name, "w").close()
    os.utime(name, (time, time))
    os.chmod(name, 0o4755)`);
  expect(await shell("chmod 600 early late; ls early late")).toMatchObject({
    text: "early\nlate",
    isError: false,
    remark: expect.stringContaining('cannot have a file at a path such as "/work/C:/x"'),
  });
  expect((await python("os.listdir('C:'), oct(os.stat('late').st_mode)")).text).toBe("(['x'], '0o100600')");
});

test("a result has the id of its record in the log", async () => {
  const { shell, python } = conversation();
  for (const { runId } of [await python("1"), await shell("ls")]) {
    expect(records.filter((record) => record.runId === runId)).toHaveLength(1);
  }
});

test("only so many lines hold a copy of the workspace at once, and another caller's does not wait for them all", async () => {
  let [copies, most] = [0, 0];
  const { show, difference } = Mirror.prototype;
  vi.spyOn(Mirror.prototype, "show").mockImplementation(function (...given) {
    most = Math.max(most, ++copies);
    return show.apply(this, given);
  });
  vi.spyOn(Mirror.prototype, "difference").mockImplementation(function (field) {
    if (field === "files") copies--;
    return difference.call(this, field);
  });
  onTestFinished(() => void vi.restoreAllMocks());
  const other = await connect(undefined, "ed");
  const order = [];
  const list = (caller, name) => caller("run_command", { command: "ls; ls" }).then(() => order.push(name));
  await Promise.all([...Array.from({ length: 10 }, () => list(call, "ana")), list(other.call, "ed")]);
  expect(most).toBe(2);
  expect(order.indexOf("ed")).toBeLessThan(6);
});
